// Package sdk is the Go client of Keelson. It speaks HTTP, and imports nothing of the server.
//
// Start with [New]. An application calls Subscribe, and reads the [Configuration] that it gets
// from memory, while one stream keeps that current. A tool calls the editing methods of [Client],
// which fail over and retry; every write carries an idempotency key, so a retry never applies twice.
//
// A document is named NAMESPACE/DATAID, and a merged view NAMESPACE/PROFILE,PROFILE.
package sdk

import (
	"cmp"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultAddress is where a node started without arguments listens.
const DefaultAddress = "127.0.0.1:7091"

const (
	defaultRetryFor   = 10 * time.Second
	defaultProbeAfter = 3 * time.Second
)

// Config says where a cluster is and who is calling.
type Config struct {
	// Addresses are host:port pairs or URLs. An item may hold several, with commas
	// between. With none, DefaultAddress is used.
	Addresses []string
	// OnlyAddresses keeps the client from learning of other nodes, as suits a load balancer or a tunnel.
	OnlyAddresses bool
	// Token is the credential. Without one, Username and Password log in, and again when that
	// login ends. With neither, the client can read public documents only.
	Token    string
	Username string
	Password string
	// Name is how the cluster lists the client, and decides whether a rollout's percentage picks it. It should
	// differ between instances and outlast a restart. The default is HOST/PROGRAM.
	Name string
	// Labels are KEY=VALUE, for rollouts to pick canaries by. An item may hold several, with commas between.
	Labels []string
	// Stable keeps the client out of rollouts and off the lists of clients. Set it for a tool, and for a program that
	// reads its settings only as it starts, which would keep running a candidate after an abort.
	Stable bool
	// CacheFile, if set, keeps the subscribed views, so that the program can start while no node answers.
	CacheFile string
	// RetryFor is about how long a call, or Subscribe, keeps trying while the cluster is unavailable. The default is 10
	// s.
	RetryFor time.Duration
	// ProbeAfter is how long a node may be silent before it is asked for its health,
	// and how long it then has to answer before the client leaves it. The default is 3 s.
	ProbeAfter time.Duration
	// HTTPClient replaces the default one, for example to trust a private CA. Its redirects are not followed.
	HTTPClient *http.Client
	// Logger gets messages about outages, stale answers, rejected updates and values that do not convert. The default
	// is slog.Default().
	Logger *slog.Logger
}

// FromEnv returns the Config that KEELSON_ADDR, KEELSON_TOKEN, KEELSON_CLIENT_NAME and KEELSON_CLIENT_LABELS describe.
func FromEnv() Config {
	return Config{
		Addresses: []string{os.Getenv("KEELSON_ADDR")}, Token: strings.TrimSpace(os.Getenv("KEELSON_TOKEN")),
		Name: os.Getenv("KEELSON_CLIENT_NAME"), Labels: []string{os.Getenv("KEELSON_CLIENT_LABELS")},
	}
}

// Client calls a Keelson cluster, and fails over between its nodes. It is safe for concurrent use.
type Client struct {
	*Subscriber
	config      Config
	http        http.Client
	nodes       *nodeList
	discovering sync.Once
	identity    http.Header
	reporter    *reporter
	clusters    clusterTracker
	// These limit the rate of warnings. They hold the time of the last one about a stale answer, about another cluster,
	// and about a replaced cluster.
	warnedOfStale, warnedOfForeign, warnedOfReplaced atomic.Pointer[time.Time]

	// loggingIn is a lock. It is a channel so that a waiter can give up when its context ends.
	loggingIn chan struct{}
	token     atomic.Pointer[string]
}

// New checks the configuration. It connects to nothing yet.
func New(config Config) (*Client, error) {
	if config.RetryFor < 0 || config.ProbeAfter < 0 {
		return nil, errorf(ErrInvalid, "RetryFor and ProbeAfter cannot be negative; leave them at 0 for the defaults")
	}
	if (config.Username == "") != (config.Password == "") {
		return nil, errorf(ErrInvalid, "Username and Password go together; set both, or a Token")
	}
	config.RetryFor = cmp.Or(config.RetryFor, defaultRetryFor)
	config.ProbeAfter = cmp.Or(config.ProbeAfter, defaultProbeAfter)
	nodes, err := newNodeList(config.Addresses)
	if err != nil {
		return nil, err
	}
	identity, err := identityOf(config)
	if err != nil {
		return nil, err
	}
	c := &Client{
		config: config, identity: identity, http: *cmp.Or(config.HTTPClient, defaultHTTPClient()), nodes: nodes,
		loggingIn: make(chan struct{}, 1),
	}
	// Following a redirect would turn a write into a read, or take a password elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.token.Store(&config.Token)
	c.clusters.known.Store(&knownClusters{})
	c.Subscriber = NewSubscriber(remoteFeed{c}, config.Logger)
	c.subscribeTimeout, c.remote, c.reporter = config.RetryFor, c, newReporter(c)
	if config.CacheFile != "" {
		c.useCache(config.CacheFile, nodes.configured)
	}
	return c, nil
}

func defaultHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
			TLSHandshakeTimeout: 5 * time.Second,
			// A node answers a write within 35 s, if only to say that it does not know the outcome.
			ResponseHeaderTimeout: 45 * time.Second,
			MaxIdleConnsPerHost:   256,
			IdleConnTimeout:       time.Minute,
		},
	}
}

// Close ends subscriptions and watches, finishes writing the cache, spends up to a second on unsent reports, and
// releases connections. It does not wait for a listener that is running, so a listener may call it.
func (c *Client) Close() {
	c.Subscriber.Close()
	c.http.CloseIdleConnections()
}
