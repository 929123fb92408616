// Package center is what a caller may do with a store: read, publish and watch,
// each checked against the caller's grants. Every protocol is an adapter over a [Center].
//
// Start with [New]. [Center.Publish], [Center.View] and [Center.Watch] are the main paths, and [Guard] is what no write gets round.
package center

import (
	"cmp"
	"context"
	"log/slog"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// Options configure a Center.
type Options struct {
	// Store must have been opened with Guard.
	Store   core.ConfigStoreManager
	Cluster clusterinfo.Cluster
	// TokenLifetime is how long a login lasts; the default is DefaultTokenLifetime.
	TokenLifetime time.Duration
	// MaxWatches is how many may be open on this node; the default is DefaultMaxWatches.
	MaxWatches int
	// PasswordCost is that of access.Options.
	PasswordCost int
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// DefaultMaxWatches is more than most systems allow connections.
const DefaultMaxWatches = 100_000

// DefaultTokenLifetime is a working day with room to spare.
const DefaultTokenLifetime = 12 * time.Hour

const (
	// startupWait is how long a restarted node looks for a leader before it serves what it has.
	startupWait  = 5 * time.Second
	startupPause = 10 * time.Millisecond
)

// Center serves nothing until Initialize has run, or has been unable to catch up for a while.
type Center struct {
	store     callerStore
	cluster   clusterinfo.Cluster
	authority *access.Authority
	logger    *slog.Logger
	views     *Cache[merged]
	advisers  []Adviser
	roster    roster
	// stepping lets one step of a rollout through at a time, so that they do not undo each other's work.
	stepping chan struct{}

	tokenLifetime time.Duration
	maxWatches    int64
	watches       atomic.Int64

	started     time.Time
	initialized atomic.Bool
	serving     chan struct{}
	open        func()
}

// New returns a Center. Call Initialize next.
func New(options Options) *Center {
	serving := make(chan struct{})
	c := &Center{
		store:         callerStore{options.Store},
		cluster:       options.Cluster,
		authority:     access.NewAuthority(access.Options{Store: options.Store, WaitReplicated: options.Cluster.WaitReplicated, PasswordCost: options.PasswordCost, Logger: options.Logger}),
		tokenLifetime: cmp.Or(options.TokenLifetime, DefaultTokenLifetime),
		logger:        cmp.Or(options.Logger, slog.Default()),
		views:         newViewCache(),
		maxWatches:    int64(cmp.Or(options.MaxWatches, DefaultMaxWatches)),
		stepping:      make(chan struct{}, 1),
		started:       time.Now(),
		serving:       serving,
		open:          sync.OnceFunc(func() { close(serving) }),
	}
	c.cluster.ReportWatchers(&c.watches)
	c.cluster.AnswerWith(c.answerSightings)
	return c
}

var errStarting = core.Errorf(core.ErrUnavailable, "this node is starting")

// Health returns nil when this node is caught up and in touch with a leader, and otherwise the reason.
func (c *Center) Health() error {
	if err := c.cluster.Health(); err != nil {
		return err
	}
	if !c.initialized.Load() {
		return errStarting
	}
	return nil
}

// Status describes the cluster.
func (c *Center) Status(ctx context.Context) clusterinfo.Status { return c.cluster.Status(ctx) }

// Revision is that of the state that this node serves.
func (c *Center) Revision() uint64 { return c.store.Revision() }

// Limits returns the limits in force.
func (c *Center) Limits() core.Limits { return c.store.Limits() }

// Access manages users, tokens and rules.
func (c *Center) Access() *access.Authority { return c.authority }

// Login exchanges a password for a token that lasts the configured time, or atLeast if that is longer.
func (c *Center) Login(ctx context.Context, name, password string, from netip.Addr, atLeast time.Duration) (token string, expires time.Time, err error) {
	if err := c.awaitServing(ctx); err != nil {
		return "", expires, err
	}
	return c.authority.Login(name, password, from, max(c.tokenLifetime, atLeast))
}

// Authenticate returns an anonymous caller for a request without credentials.
func (c *Center) Authenticate(ctx context.Context, credentials access.Credentials) (*access.Caller, error) {
	if err := c.awaitServing(ctx); err != nil {
		return nil, err
	}
	return c.authority.Authenticate(credentials)
}

// awaitServing holds requests back while the node may be far behind, or have no users yet.
func (c *Center) awaitServing(ctx context.Context) error {
	select {
	case <-c.serving:
		return nil
	default:
	}
	for giveUp := time.Now().Add(startupWait); ; {
		now := time.Now()
		if now.Sub(c.started) >= startupWait && !c.cluster.CanCatchUp() && c.founded() {
			c.open()
			return nil
		}
		if now.After(giveUp) || ctx.Err() != nil {
			return cmp.Or(c.Health(), errStarting)
		}
		select {
		case <-c.serving:
			return nil
		case <-time.After(startupPause):
		}
	}
}

func (c *Center) founded() (founded bool) {
	c.store.Read(func(v core.View) { founded = access.Founded(v) })
	return founded
}
