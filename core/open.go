package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Options configure a ConfigStoreManager. Only Dir is required.
type Options struct {
	// Dir is where engines keep their files. Each gets a folder of its own in it,
	// keelson-NAME, and nothing else there is touched.
	Dir string
	// URL, Copy and EngineOptions are handed to the engine.
	URL, Copy     string
	EngineOptions map[string]string
	// StandIn is a volatile engine for a replicated store to use if its own is unavailable at the start. The log can
	// then be replayed, and reads are served. Probe fails until Recover has opened the real engine.
	StandIn Provider
	// Plugins finds engines that are not linked in.
	Plugins PluginFinder
	// Log replicates the store. Without one the store is embedded:
	// it orders its own writes, and syncs the engine for each.
	Log Log
	// WriteDelay, if set, lets the engine of a replicated store lag behind the log by about that long during a burst,
	// and write many entries as one batch. A failed write is then reported by a later Apply or Probe.
	WriteDelay time.Duration
	Limits     Limits
	// Guard, if set, is asked about every write.
	Guard Guard
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// manager is the only implementation of ConfigStoreManager. It owns the engine and the state in memory.
type manager struct {
	keyValues

	provider Provider
	config   EngineConfig
	log      Log
	limits   Limits
	logger   *slog.Logger
	guard    Guard
	hub      hub
	parsed   parseCache
	checker  *writeChecker
	// embedded is set if there is no replicated log, so that the engine holds the only copy of the data.
	embedded bool
	// writeDelay is 0 if the engine takes each entry before Apply returns.
	writeDelay time.Duration

	// applyMu is held by whoever changes the engine or the working state, or needs them to hold still.
	// It also guards the three fields below. Take it before mu.
	applyMu sync.Mutex
	// failure is why the engine cannot be used, or nil.
	failure error
	// standIn is set while the stand-in engine is open in place of the real one.
	standIn *standIn
	// needsVetting is set from when the stand-in opens until the real engine has. The real one may
	// then turn out to be ahead of the log.
	needsVetting bool

	// mu guards the fields below for readers. To change them, hold applyMu too.
	mu     sync.RWMutex
	engine *openEngine
	// working is the state whose rows the engine holds or has queued, and served the one that readers see.
	// They are the same, except while a rebuilt engine is catching up.
	working, served *state
}

// Open returns a manager over the engine of that name, linked in or a plugin.
func Open(ctx context.Context, engine string, options Options) (ConfigStoreManager, error) {
	provider, err := Lookup(engine, options.Plugins)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("%w%s", err, openAdvice(engine, options.Plugins))
	}
	if err != nil {
		return nil, err
	}
	return OpenProvider(ctx, provider, options)
}

// openAdvice tells a programmer how to make an engine available. It is kept out of Lookup, whose
// errors are shown to operators.
func openAdvice(engine string, plugins PluginFinder) (advice string) {
	if !strings.HasPrefix(engine, PluginPrefix) {
		advice = fmt.Sprintf(". To link an engine in, import its package; "+
			`Keelson's own are like _ "github.com/keelson-config/keelson/engines/%s"`, engine)
	}
	if plugins == nil {
		advice += ". To run a plugin, set Options.Plugins to a *plugins.Host"
	}
	return advice
}

// OpenProvider returns a manager over an engine that need not be registered.
func OpenProvider(ctx context.Context, provider Provider, options Options) (ConfigStoreManager, error) {
	if options.Dir == "" {
		return nil, Errorf(ErrInvalid, "Options.Dir must name a folder for the engine's files")
	}
	if l := options.Limits; min(l.DocumentSize, l.WriteDocuments, l.WriteSize, l.History, l.Tombstones) < 0 {
		return nil, Errorf(ErrInvalid, "Options.Limits has a negative field, %+v; use 0 for the default", l)
	}
	m := newManager(provider, options)
	err := m.start(ctx)
	if errors.Is(err, ErrUnavailable) && options.StandIn.Open != nil && !m.embedded && ctx.Err() == nil {
		err = m.openStandIn(ctx, &standIn{options.StandIn, err})
	}
	if err != nil {
		if m.engine != nil {
			err = errors.Join(err, m.engine.release(Engine.Close))
		}
		return nil, err
	}
	return m, nil
}

func newManager(provider Provider, options Options) *manager {
	logger, limits := cmp.Or(options.Logger, slog.Default()), options.Limits.WithDefaults()
	m := &manager{
		provider: provider,
		config: EngineConfig{
			Dir: EngineDir(options.Dir, provider.Name), URL: options.URL, Copy: options.Copy,
			Options: options.EngineOptions, Logger: logger.With("engine", provider.Name),
		},
		log:    options.Log,
		limits: limits,
		logger: logger,
		guard:  options.Guard,
		parsed: newParseCache(limits.DocumentSize),
	}
	if m.log == nil {
		m.log = &embeddedLog{store: m}
	} else {
		m.writeDelay = options.WriteDelay
	}
	m.embedded = m.log.NodeID() == embeddedOwner
	m.keyValues = keyValues{store: m}
	m.checker = newWriteChecker(m, limits, m.embedded)
	return m
}

// EngineDir is the folder that an engine gets under Options.Dir.
func EngineDir(dir, engine string) string { return filepath.Join(dir, "keelson-"+engine) }

func (m *manager) Limits() Limits { return m.limits }

func (m *manager) Guarded() bool { return m.guard != nil }

func (m *manager) Engine() (string, Traits) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.provider.Name, m.engine.traits
}

func (m *manager) AppliedIndex() uint64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.working.head.Index
}

var errClosed = Errorf(ErrUnavailable, "the store is closed")

func (m *manager) Close() error {
	return m.end(func() error { return m.engine.release(Engine.Close) })
}

func (m *manager) Destroy() error { return m.end(m.destroyEngine) }

func (m *manager) end(release func() error) error {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if m.closed() {
		return nil
	}
	m.failure = errClosed
	m.hub.closeAll()
	if err := release(); err != nil {
		return fmt.Errorf("close the %s engine: %w", m.provider.Name, err)
	}
	return nil
}

func (m *manager) closed() bool { return errors.Is(m.failure, errClosed) }

func (m *manager) destroyEngine() error {
	if err := m.engine.release(Engine.Destroy); err != nil {
		return err
	}
	return os.RemoveAll(m.config.Dir)
}
