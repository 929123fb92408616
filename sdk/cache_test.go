package sdk_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
)

func cachedServer(t *testing.T) (*keelsontest.Server, sdk.Config) {
	server := borrow(t, map[string]string{"shop/a": "n: 1\nmarkup: <&>", "shop/b": "n: 1"})
	config := server.Config()
	config.CacheFile = filepath.Join(t.TempDir(), "new folder", "cache.json")
	return server, config
}

// runOnce is a program that subscribes and exits.
func runOnce(t *testing.T, config sdk.Config, views ...string) {
	client := connect(t, config)
	defer client.Close()
	for _, view := range views {
		defer subscribe(t, client.Subscriber, view).Close()
	}
}

func cannotStart(t *testing.T, config sdk.Config, view string) {
	t.Helper()
	config.RetryFor = 50 * time.Millisecond
	_, err := connect(t, config).Subscribe(t.Context(), view)
	is(t, err, sdk.ErrUnavailable)
}

func TestStartFromCache(t *testing.T) {
	t.Parallel()
	server, config := cachedServer(t)
	runOnce(t, config, "shop/a", "shop/b")
	check(t, os.Chmod(config.CacheFile, 0o644))
	write(t, server.Client, "shop/a", "n: 2\nmarkup: <&>", "shop/b", "n: 2")
	// This run exits before it gets to shop/b, which must not be left at the older revision.
	runOnce(t, config, "shop/a")
	info, err := os.Stat(config.CacheFile)
	check(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	write(t, server.Client, "shop/b", "n: 3")
	check(t, server.Stop())

	logger, log := newLog()
	config.Logger = logger
	client := connect(t, config)
	a, b := subscribe(t, client.Subscriber, "shop/a"), subscribe(t, client.Subscriber, "shop/b")
	equal(t, []any{a.Int("n", 0), b.Int("n", 0), b.Status().FromCache}, []any{2, 2, true})
	equal(t, strings.Count(log.String(), "starting from the cache"), 2)
	until(t, "the outage to show", func() bool { return b.Status().Offline != nil })
	cannotStart(t, config, "shop/never")
	onChange, events := collect[sdk.Event]()
	a.OnChange(onChange)

	check(t, server.Restart())
	becomes(t, b, "n", "3")
	equal(t, a.Status().FromCache, false)
	write(t, server.Client, "shop/a", "n: 4")
	equal(t, receive(t, events).New.Int("n", 0), 4)
}

func TestCacheDoesNotBringBackADeletedDocument(t *testing.T) {
	t.Parallel()
	server, config := cachedServer(t)
	runOnce(t, config, "shop/a", "shop/b")
	running := subscribe(t, connect(t, config).Subscriber, "shop/a")
	write(t, server.Client, "shop/a", "")
	heldBack(t, running, sdk.ErrNotFound)
	check(t, server.Stop())

	// The first client has not been closed, as if its program had crashed.
	restarted := connect(t, config)
	_, err := restarted.Subscribe(t.Context(), "shop/a")
	is(t, err, sdk.ErrNotFound)
	equal(t, subscribe(t, restarted.Subscriber, "shop/a", sdk.Optional()).Int("n", 0), 0)
	equal(t, subscribe(t, restarted.Subscriber, "shop/b").Int("n", 0), 1)
}

func TestCacheKeepsTheLastGoodValues(t *testing.T) {
	t.Parallel()
	server, config := cachedServer(t)
	client := connect(t, config)
	a := subscribe(t, client.Subscriber, "shop/a", sdk.ValidatedBy(notNegative))
	write(t, server.Client, "shop/a", "n: -1")
	heldBack(t, a, errNegative)
	client.Close()
	client = connect(t, config)
	_, err := client.Subscribe(t.Context(), "shop/a", sdk.ValidatedBy(notNegative))
	is(t, err, errNegative)
	client.Close()
	check(t, server.Stop())

	a = subscribe(t, connect(t, config).Subscriber, "shop/a", sdk.ValidatedBy(notNegative))
	equal(t, a.Int("n", 0), 1)
	is(t, a.Status().Err, sdk.ErrRejected)
}

func TestCacheForgetsViewsThatNoRunUses(t *testing.T) {
	t.Parallel()
	server, config := cachedServer(t)
	runOnce(t, config, "shop/a", "shop/b")
	for range 4 {
		runOnce(t, config, "shop/a")
	}
	check(t, server.Stop())
	cannotStart(t, config, "shop/b")
	runOnce(t, config, "shop/a")
}

func TestCacheThatCannotBeTrusted(t *testing.T) {
	t.Parallel()
	server, config := cachedServer(t)
	runOnce(t, config, "shop/a")
	check(t, server.Stop())
	good, err := os.ReadFile(config.CacheFile)
	check(t, err)
	for reason, text := range map[string]string{
		"damaged":           string(good[:len(good)/2]),
		"its format is 2":   strings.Replace(string(good), `"keelsonCache":1`, `"keelsonCache":2`, 1),
		"is of the cluster": strings.Replace(string(good), server.Address, "127.0.0.1:1", 1),
	} {
		check(t, os.WriteFile(config.CacheFile, []byte(text), 0o600))
		logger, log := newLog()
		config.Logger = logger
		cannotStart(t, config, "shop/a")
		equal(t, strings.Contains(log.String(), reason), true)
	}
}

func TestCacheThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	server, config := cachedServer(t)
	check(t, os.WriteFile(filepath.Dir(config.CacheFile), nil, 0o600))
	logger, log := newLog()
	config.Logger = logger
	client := connect(t, config)
	a := subscribe(t, client.Subscriber, "shop/a")
	write(t, server.Client, "shop/a", "n: 2")
	becomes(t, a, "n", "2")
	client.Close()
	equal(t, strings.Count(log.String(), "cannot write the cache"), 1)
}

func TestCacheOfAClusterThatWasReplaced(t *testing.T) {
	t.Parallel()
	old, config := cachedServer(t)
	for range 5 {
		write(t, old.Client, "shop/a", "from: old", "shop/b", "")
		write(t, old.Client, "shop/b", "from: old")
	}
	front := newFront(t, old)
	config.Addresses = []string{front.URL}
	runOnce(t, config, "shop/a", "shop/b")

	fresh := keelsontest.New(t, map[string]string{"shop/a": "from: fresh"})
	front.target.Store(fresh)
	config.Token = fresh.Token
	client := connect(t, config)
	becomes(t, subscribe(t, client.Subscriber, "shop/a"), "from", "fresh")
	_, err := client.Subscribe(t.Context(), "shop/b")
	is(t, err, sdk.ErrNotFound)
}
