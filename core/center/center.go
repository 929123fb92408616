// Package center is what a caller may do with a store: read, publish and watch,
// each checked against the caller's grants. Every protocol is an adapter over a [Center].
//
// Start with [OpenStore] and [New]. [Center.Publish], [Center.View] and [Center.Watch] are the main paths.
// The rest is reached through accessors, such as [Center.Rollouts] and [Center.Clients].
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
	"github.com/keelson-config/keelson/core/center/clients"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/operate"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/internal/clusterinfo"
)

// Options configure a Center.
type Options struct {
	// Store must have been opened with OpenStore.
	Store   core.ConfigStoreManager
	Cluster clusterinfo.Cluster
	// TokenLifetime is how long a login lasts; the default is DefaultTokenLifetime.
	TokenLifetime time.Duration
	// MaxWatches is how many watches may be open on this node; the default is DefaultMaxWatches.
	MaxWatches int
	// PasswordCost is bcrypt's cost for new passwords, as in access.Options.
	PasswordCost int
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// DefaultMaxWatches is more than the connections that most systems allow.
const DefaultMaxWatches = 100_000

// DefaultTokenLifetime is a working day with room to spare.
const DefaultTokenLifetime = 12 * time.Hour

const (
	// startupWait is how long a restarted node looks for a leader before it serves what it has.
	startupWait  = 5 * time.Second
	startupPause = 10 * time.Millisecond
)

// Center is safe for concurrent use. It holds requests back until Initialize has finished,
// or the node has been unable to catch up for a while.
type Center struct {
	// store is for work on a caller's behalf, and nodeStore for what the node does without one.
	store     *callerstore.Store
	nodeStore core.ConfigStoreManager
	cluster   clusterinfo.Cluster
	logger    *slog.Logger

	authority *access.Authority
	committer *committer
	history   *History
	schemas   *release.Schemas
	rollouts  *release.Rollouts
	reviews   *release.Reviews
	clients   *clients.Tracker
	operator  *operate.Operator

	tokenLifetime time.Duration
	maxWatches    int64
	watches       atomic.Int64

	started     time.Time
	initialized atomic.Bool
	serving     chan struct{}
	open        func()
}

// New returns a Center. Call Initialize next.
// It refuses a store without a guard, in which schemas, rollouts and review would not be enforced.
func New(options Options) (*Center, error) {
	if !options.Store.Guarded() {
		return nil, core.Errorf(core.ErrInvalid, "the store has no guard; open it with center.OpenStore")
	}
	logger := cmp.Or(options.Logger, slog.Default())
	authority := access.NewAuthority(access.Options{
		Store: options.Store, WaitReplicated: options.Cluster.WaitReplicated,
		PasswordCost: options.PasswordCost, Logger: logger,
	})
	store := &callerstore.Store{
		Documents: options.Store, Authority: authority, Views: view.NewResolver(options.Store, release.ForClient),
	}
	rollouts := release.NewRollouts(store, logger)
	committer := &committer{store: store, rollouts: rollouts}
	serving := make(chan struct{})
	c := &Center{
		store:     store,
		nodeStore: options.Store,
		cluster:   options.Cluster,
		logger:    logger,

		authority: authority,
		committer: committer,
		history:   &History{store},
		schemas:   release.NewSchemas(store),
		rollouts:  rollouts,
		reviews:   release.NewReviews(store, rollouts, committer.commit),
		clients:   clients.NewTracker(store, rollouts, options.Cluster),
		operator:  operate.New(options.Cluster, options.Store, authority, logger),

		tokenLifetime: cmp.Or(options.TokenLifetime, DefaultTokenLifetime),
		maxWatches:    int64(cmp.Or(options.MaxWatches, DefaultMaxWatches)),
		started:       time.Now(),
		serving:       serving,
		open:          sync.OnceFunc(func() { close(serving) }),
	}
	c.cluster.ReportWatchers(&c.watches)
	return c, nil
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

// ClusterID tells apart clusters that use the same addresses, as after a restore.
func (c *Center) ClusterID() string { return c.cluster.ClusterID() }

// Revision returns the revision of the state that this node serves.
func (c *Center) Revision() uint64 { return c.nodeStore.Revision() }

// Limits returns the limits in force.
func (c *Center) Limits() core.Limits { return c.store.Limits() }

// Access manages users, tokens and rules.
func (c *Center) Access() *access.Authority { return c.authority }

// History reads old versions of documents.
func (c *Center) History() *History { return c.history }

// Schemas manages the schemas of documents and views.
func (c *Center) Schemas() *release.Schemas { return c.schemas }

// Rollouts lists rollouts and takes their steps. Publish starts them.
func (c *Center) Rollouts() *release.Rollouts { return c.rollouts }

// Reviews manages review rules and decides proposals. Publish makes proposals.
func (c *Center) Reviews() *release.Reviews { return c.reviews }

// Clients tracks the applications that read and watch documents.
func (c *Center) Clients() *clients.Tracker { return c.clients }

// Operator manages the cluster's members, and takes backups.
func (c *Center) Operator() *operate.Operator { return c.operator }

// Login exchanges a password for a token that lasts the configured time, or atLeast if that is longer.
func (c *Center) Login(
	ctx context.Context, name, password string, from netip.Addr, atLeast time.Duration,
) (token string, expires time.Time, err error) {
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
		if now.Sub(c.started) >= startupWait && !c.cluster.CanCatchUp() && founded(c.nodeStore) {
			c.open()
			return nil
		}
		if now.After(giveUp) || ctx.Err() != nil {
			if err := c.Health(); err != nil {
				return err
			}
			return errStarting
		}
		select {
		case <-c.serving:
			return nil
		case <-time.After(startupPause):
		}
	}
}

// founded reports whether the cluster has its first administrator and its signing key.
func founded(store core.Documents) (yes bool) {
	store.Read(func(state core.State) { yes = access.Bootstrapped(state) })
	return yes
}
