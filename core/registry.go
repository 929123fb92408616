package core

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Provider opens engines of one kind.
type Provider struct {
	// Name is what operators write as config.raft.db.type.
	Name string
	// Open may be called again after the engine it returned was closed, which is
	// how a failed engine is restarted. It returns ErrInvalid for a wrong option,
	// ErrUnavailable for a lock that is held, and ErrCorrupt for damaged files.
	Open func(ctx context.Context, config EngineConfig) (Engine, error)
}

// PluginFinder finds engines that run as programs of their own.
type PluginFinder interface {
	// Find returns ErrNotFound, saying where it looked, if there is no such program.
	Find(name string) (Provider, error)
	// Names lists the engines that Find would find.
	Names() []string
}

// PluginPrefix before an engine's name asks for its program, even if it is linked in too.
const PluginPrefix = "plugin:"

var registry = struct {
	sync.RWMutex
	providers map[string]Provider
	absent    map[string]string
}{providers: map[string]Provider{}, absent: map[string]string{}}

// Register links an engine in, usually from its package's init function.
// It panics if the name is taken.
func Register(provider Provider) {
	registry.Lock()
	defer registry.Unlock()
	if _, taken := registry.providers[provider.Name]; taken {
		panic("core: engine registered twice: " + provider.Name)
	}
	registry.providers[provider.Name] = provider
}

// RegisterAbsent records how to get an engine that this build leaves out.
// Lookup says so when it finds no plugin of that name either.
func RegisterAbsent(name, advice string) {
	registry.Lock()
	defer registry.Unlock()
	registry.absent[name] = advice
}

// AbsentEngines maps each name given to RegisterAbsent to the advice on how to get that engine.
func AbsentEngines() map[string]string {
	registry.RLock()
	defer registry.RUnlock()
	return maps.Clone(registry.absent)
}

// LinkedEngines returns the registered names in order.
func LinkedEngines() []string {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Sorted(maps.Keys(registry.providers))
}

// Lookup returns the linked engine of that name or, failing that, the plugin.
// plugins may be nil.
func Lookup(name string, plugins PluginFinder) (Provider, error) {
	bare, pluginOnly := strings.CutPrefix(name, PluginPrefix)
	registry.RLock()
	provider, linked := registry.providers[bare]
	registry.RUnlock()
	if linked && !pluginOnly {
		return provider, nil
	}

	known, searched := LinkedEngines(), ""
	if plugins != nil {
		provider, err := plugins.Find(bare)
		if !errors.Is(err, ErrNotFound) {
			return provider, err
		}
		searched = ": " + err.Error()
		for _, plugin := range plugins.Names() {
			known = append(known, PluginPrefix+plugin)
		}
	}
	advice, absent := AbsentEngines()[bare]
	if absent {
		advice = ". " + advice
	}
	return Provider{}, Errorf(ErrNotFound, "no engine %q%s; available engines: %s%s",
		name, searched, strings.Join(known, ", "), advice)
}
