// Package sdk is the Go client of Keelson. It speaks HTTP, and imports nothing of the server.
//
// Start with [New]. A [Client] fails over between the addresses that it is given, and
// retries for a while when a node is unavailable. Every write carries an idempotency
// key, so a retry never applies twice. Documents are named NAMESPACE/DATAID.
package sdk

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultAddress is where a node started without arguments listens.
const DefaultAddress = "127.0.0.1:7091"

// Config says where a cluster is and who is calling.
type Config struct {
	// Addresses are host:port pairs or URLs. An item may hold several, with commas
	// between. With none, DefaultAddress is used.
	Addresses []string
	// Token is a login token. Without one, Username and Password log in, and again when that login ends.
	Token    string
	Username string
	Password string
	// RetryFor is how long a call keeps trying while the cluster is unavailable. The default is 10 s.
	RetryFor time.Duration
	// HTTPClient replaces the default one, for example to trust a private CA.
	HTTPClient *http.Client
}

// Client is safe for concurrent use.
type Client struct {
	config Config
	http   *http.Client
	nodes  []string
	// preferred counts up to the node that last worked.
	preferred atomic.Uint32

	loggingIn sync.Mutex
	token     atomic.Pointer[string]
}

// New checks the configuration. It connects to nothing yet.
func New(config Config) (*Client, error) {
	config.RetryFor = cmp.Or(config.RetryFor, 10*time.Second)
	c := &Client{config: config, http: cmp.Or(config.HTTPClient, defaultHTTPClient())}
	c.token.Store(&config.Token)
	for address := range strings.SplitSeq(strings.Join(config.Addresses, ","), ",") {
		if address = strings.TrimSpace(address); address == "" {
			continue
		}
		node, err := baseURL(address)
		if err != nil {
			return nil, err
		}
		c.nodes = append(c.nodes, node)
	}
	if c.nodes == nil {
		c.nodes = []string{"http://" + DefaultAddress}
	}
	return c, nil
}

func baseURL(address string) (string, error) {
	bare := !strings.Contains(address, "://")
	if bare {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil {
		return "", fmt.Errorf("an address is host:port or a URL, without credentials: %w", ErrInvalid)
	}
	if parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", fmt.Errorf("the address %q is neither host:port nor an HTTP URL: %w", address, ErrInvalid)
	}
	if _, defaultPort, _ := net.SplitHostPort(DefaultAddress); bare && parsed.Port() == "" {
		parsed.Host = net.JoinHostPort(parsed.Hostname(), defaultPort)
	}
	return parsed.Scheme + "://" + parsed.Host + strings.TrimRight(parsed.EscapedPath(), "/"), nil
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
		// Following a redirect would turn a write into a read, and report success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Nodes returns the base URLs that the client calls.
func (c *Client) Nodes() []string { return append([]string(nil), c.nodes...) }

// Close releases idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Session is a login.
type Session struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// Login exchanges a password for a token, which this client uses from then on.
func (c *Client) Login(ctx context.Context, username, password string) (session Session, err error) {
	err = c.decode(ctx, call{
		method: http.MethodPost, path: "/v1/login", public: true,
		body: mustMarshal(map[string]string{"username": username, "password": password}),
	}, &session)
	if err == nil {
		c.token.Store(new(session.Token))
	}
	return session, err
}

// credential returns a token other than the rejected one, if the client has a password to get it with.
func (c *Client) credential(ctx context.Context, rejected string) (string, error) {
	if token := *c.token.Load(); token != rejected || c.config.Password == "" {
		return token, nil
	}
	c.loggingIn.Lock()
	defer c.loggingIn.Unlock()
	if token := *c.token.Load(); token != rejected {
		return token, nil
	}
	session, err := c.Login(ctx, c.config.Username, c.config.Password)
	return session.Token, err
}
