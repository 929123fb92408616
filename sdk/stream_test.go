package sdk_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
)

func TestStreamLeavesANode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, reason string
		fault        func(*fakeNode)
	}{
		{"that is well, on a dead connection", "gone silent", func(*fakeNode) {}},
		{"that ends the stream", "EOF", func(n *fakeNode) { n.lines <- "" }},
		{"that reports a problem", "ended the stream", func(n *fakeNode) { n.lines <- "event: problem\ndata: {}\n\n" }},
		{"that sends nonsense", "not an update", func(n *fakeNode) { n.lines <- "data: <html>\n\n" }},
		{"whose heartbeat says stale", "out of touch", func(n *fakeNode) { n.lines <- ": stale\n\n" }},
		{"whose health says stale", "out of touch", func(n *fakeNode) { n.stale.Store(true) }},
		{"that is paused", "stopped answering", func(n *fakeNode) { n.paused.Store(true) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				network := memoryNetwork{}
				first, second := network.fakeNode(t, 1), network.fakeNode(t, 2)
				logger, log := newLog()
				settings := sdk.Config{Addresses: []string{first.URL, second.URL}, HTTPClient: network.client()}
				settings.Logger = logger
				config := subscribe(t, connect(t, settings).Subscriber, "shop/prod")
				c.fault(first)
				becomes(t, config, "n", "2")
				if !strings.Contains(log.String(), c.reason) {
					t.Errorf("the reason should be %q:\n%s", c.reason, log)
				}
			})
		})
	}
}

func TestStreamWhenEveryNodeIsStale(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		network := memoryNetwork{}
		first, second := network.fakeNode(t, 1), network.fakeNode(t, 1)
		first.stale.Store(true)
		second.stale.Store(true)
		client := connect(t, sdk.Config{Addresses: []string{first.URL, second.URL}, HTTPClient: network.client()})
		config := subscribe(t, client.Subscriber, "shop/prod")
		until(t, "a stay on the first node", func() bool { return first.streams.Load() > 1 && config.Status().Stale })
		second.revision.Store(2)
		second.stale.Store(false)
		becomes(t, config, "n", "2")
		until(t, "a node in touch", func() bool { return !config.Status().Stale })
	})
}

func TestStreamNeverGoesBack(t *testing.T) {
	t.Parallel()
	ahead, cutOff, foreign := newFakeNode(t, 9), newFakeNode(t, 5), newFakeNode(t, 3)
	cutOff.stale.Store(true)
	ahead.members.Store(&[]string{ahead.Listener.Addr().String(), foreign.Listener.Addr().String()})
	client := connect(t, sdk.Config{Addresses: []string{ahead.URL, cutOff.URL}})
	config := subscribe(t, client.Subscriber, "shop/prod")
	var lowest atomic.Int64
	lowest.Store(9)
	check(t, config.Validate(func(values *sdk.Values) error {
		lowest.Store(min(lowest.Load(), int64(values.Int("n", 0))))
		return nil
	}))
	until(t, "discovery", func() bool { return len(client.Nodes()) == 3 })

	ahead.revision.Store(10)
	ahead.lines <- event(8)
	becomes(t, config, "n", "10")
	ahead.revision.Store(11)
	ahead.CloseClientConnections()
	becomes(t, config, "n", "11")
	equal(t, []bool{lowest.Load() == 9, cutOff.streams.Load() > 0, foreign.streams.Load() > 0}, []bool{true, true, true})
}

func TestOneStreamCarriesEverySubscription(t *testing.T) {
	t.Parallel()
	server := borrow(t, map[string]string{"shop/a": "n: 1", "shop/b": "n: 1", "shop/c": "n: 1"})
	front, config := newFront(t, server), server.Config()
	var open atomic.Int32
	front.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		open.Add(1)
		defer open.Add(-1)
		next.ServeHTTP(w, r)
	})
	config.Addresses = []string{front.URL}
	client := connect(t, config)
	var views []sdk.Configuration
	for _, view := range []string{"shop/a", "shop/b", "shop/c"} {
		views = append(views, subscribe(t, client.Subscriber, view))
	}
	until(t, "one open request", func() bool { return open.Load() == 1 })
	for _, view := range views {
		view.Close()
	}
	until(t, "no open request", func() bool { return open.Load() == 0 })
}

func TestRefusedViewLeavesTheOthersAlone(t *testing.T) {
	t.Parallel()
	server := keelsontest.New(t, map[string]string{"shop/open": "n: 1", "shop/secret": "key: hunter2"})
	setRule := func(doc string, rule sdk.Rule) {
		_, err := server.SetRule(t.Context(), doc, rule)
		check(t, err)
	}
	public := sdk.Rule{Public: true}
	setRule("shop/open", public)
	setRule("shop/secret", public)
	reader, err := server.CreateToken(t.Context(), sdk.Token{Name: "reader", Grant: sdk.Grant{Role: "reader", Scopes: []string{"shop/open"}}})
	check(t, err)
	for code, c := range map[sdk.Code]struct {
		token string
		rule  sdk.Rule
	}{
		sdk.ErrUnauthenticated: {"", sdk.Rule{}},
		sdk.ErrForbidden:       {reader.Secret, sdk.Rule{}},
		sdk.ErrAddressRefused:  {reader.Secret, sdk.Rule{Public: true, Allow: []string{"127.0.0.2"}}},
	} {
		if testing.Short() && code != sdk.ErrForbidden {
			continue // each round waits for the client's back-off
		}
		front := newFront(t, server)
		var asks, streams atomic.Int32
		front.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Query().Has("wait") {
				asks.Add(1)
			} else if r.URL.Path == "/v1/watch" {
				streams.Add(1)
			}
			next.ServeHTTP(w, r)
		})
		cache := filepath.Join(t.TempDir(), "cache")
		client := connect(t, sdk.Config{Addresses: []string{front.URL}, Token: c.token, CacheFile: cache})
		open, secret := subscribe(t, client.Subscriber, "shop/open"), subscribe(t, client.Subscriber, "shop/secret")
		setRule("shop/secret", c.rule)
		heldBack(t, secret, code)
		_, err := client.Subscribe(t.Context(), "shop/secret")
		is(t, err, code)
		write(t, server.Client, "shop/open", "n: "+string(code))
		becomes(t, open, "n", string(code))
		if c.token != "" {
			cached, err := os.ReadFile(cache)
			check(t, err)
			equal(t, strings.Contains(string(cached), "hunter2"), false)
		}

		asked, opened := asks.Load(), streams.Load()
		until(t, "another request for access", func() bool { return asks.Load() > asked })
		equal(t, streams.Load(), opened)
		setRule("shop/secret", public)
		until(t, "access to return", func() bool { return secret.Status().Err == nil })
		client.Close()
	}
}

func TestStreamRenewsItsLogin(t *testing.T) {
	t.Parallel()
	server := borrow(t, map[string]string{"shop/prod": "n: 1"})
	settings := server.Config()
	settings.Token, settings.Username, settings.Password = "expired", "admin", server.Password
	config := subscribe(t, connect(t, settings).Subscriber, "shop/prod")
	equal(t, config.Int("n", 0), 1)
	for _, wrong := range []sdk.Config{{Token: "expired"}, {Username: "admin", Password: "wrong"}} {
		wrong.Addresses = []string{server.Address}
		_, err := connect(t, wrong).Subscribe(t.Context(), "shop/prod")
		is(t, err, sdk.ErrUnauthenticated)
	}
}

func TestSubscribeEndsWithItsContextOrItsClient(t *testing.T) {
	t.Parallel()
	node := newFakeNode(t, 1)
	node.paused.Store(true)
	client := connect(t, sdk.Config{Addresses: []string{node.URL}})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := client.Subscribe(ctx, "shop/prod")
	is(t, err, context.DeadlineExceeded)
	time.AfterFunc(10*time.Millisecond, client.Close)
	_, err = client.Subscribe(t.Context(), "shop/prod")
	is(t, err, sdk.ErrClosed)
}

func TestWatchResumesAndEndsWithItsClient(t *testing.T) {
	t.Parallel()
	server := borrow(t, map[string]string{"shop/a": "1: 1", "shop/b": "1: 1"})
	client := connect(t, server.Config())
	var sizes []int
	for update, err := range client.Watch(t.Context(), sdk.Selection{Docs: []string{"shop/*"}}) {
		check(t, err)
		if sizes = append(sizes, len(update.Changes)); update.Reset {
			check(t, server.Restart())
			write(t, server.Client, "shop/a", "")
		} else {
			client.Close()
		}
	}
	equal(t, sizes, []int{2, 1})
}

func TestDiscovery(t *testing.T) {
	t.Parallel()
	node := newFakeNode(t, 1)
	secure := httptest.NewTLSServer(http.HandlerFunc(node.answer))
	t.Cleanup(secure.Close)
	// Every name leads to the test's own servers.
	transport := secure.Client().Transport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		target := node.Server
		if strings.HasSuffix(address, ":443") {
			target = secure
		}
		return (&net.Dialer{}).DialContext(ctx, network, target.Listener.Addr().String())
	}
	for name, c := range map[string]struct {
		given         string
		only          bool
		listed, found []string
	}{
		"adds the others":             {"a.test:1", false, []string{"a.test:1", "b.test:1"}, []string{"http://b.test:1"}},
		"stays on https":              {"https://example.com", false, []string{"b.test:1", "http://c.test:1"}, []string{"https://b.test:1"}},
		"skips a remote loopback":     {"a.test:1", false, []string{"127.0.0.1:1", "[::1]:1", "localhost:1", "0.0.0.0:1"}, nil},
		"takes loopback from its own": {"127.0.0.1:1", false, []string{"127.0.0.1:1", "127.0.0.1:2"}, []string{"http://127.0.0.1:2"}},
		"skips a tunnelled lone node": {"127.0.0.1:1", false, []string{"127.0.0.1:2"}, nil},
		"skips what is no address":    {"a.test:1", false, []string{"", "user@b.test:1", "b.test:1/path", "b.test"}, nil},
		"can be turned off":           {"a.test:1", true, []string{"a.test:1", "b.test:1"}, nil},
	} {
		node.members.Store(&c.listed)
		client := connect(t, sdk.Config{Addresses: []string{c.given}, OnlyAddresses: c.only, HTTPClient: &http.Client{Transport: transport}})
		check(t, client.Discover(t.Context()))
		if found := client.Nodes()[1:]; !slices.Equal(found, c.found) {
			t.Errorf("%s: found %q", name, found)
		}
	}
}
