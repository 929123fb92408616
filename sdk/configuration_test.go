package sdk_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/sdk/embedded"
)

// world is a store, a way to write to it, and one implementation of Configuration over it.
type world struct {
	*sdk.Subscriber
	write func(pairs ...string)
	log   *harness.Buffer
}

func remoteWorld(t testing.TB) world {
	server := borrow(t, nil)
	config := server.Config()
	logger, log := newLog()
	config.Logger = logger
	return world{connect(t, config).Subscriber, func(pairs ...string) { write(t, server.Client, pairs...) }, log}
}

func embeddedWorld(t testing.TB) world {
	store, err := core.Open(t.Context(), "leveldb", core.Options{Dir: t.TempDir()})
	check(t, err)
	logger, log := newLog()
	subscriber := embedded.New(store, logger)
	t.Cleanup(func() {
		subscriber.Close()
		check(t, store.Close())
	})
	return world{subscriber, func(pairs ...string) {
		var change core.Write
		for i := 0; i < len(pairs); i += 2 {
			namespace, dataID, _ := strings.Cut(pairs[i], "/")
			op := core.Op{Kind: core.PutText, ID: core.DocID{Namespace: namespace, DataID: dataID}, Text: pairs[i+1]}
			if op.Text == "" {
				op.Kind = core.DeleteDocument
			}
			change.Ops = append(change.Ops, op)
		}
		_, err := store.Commit(t.Context(), change)
		check(t, err)
	}, log}
}

func TestConfiguration(t *testing.T) {
	t.Parallel()
	for kind, open := range map[string]func(testing.TB) world{"remote": remoteWorld, "embedded": embeddedWorld} {
		for name, test := range map[string]func(*testing.T, world){
			"profiles merge and stay current":          testMerging,
			"listeners get old and new values":         testListeners,
			"a slow or panicking listener is alone":    testUnrulyListeners,
			"a rejected update leaves the good values": testValidation,
			"a deleted profile":                        testDeletion,
			"bad subscriptions harm no other":          testBadSubscriptions,
			"no snapshot holds half a transaction":     testTransactions,
			"a live value":                             testLive,
			"a log level":                              testLogLevel,
			"closing":                                  testClosing,
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t, open(t))
			})
		}
	}
}

func testMerging(t *testing.T, w world) {
	w.write("shop/base.yaml", "db: {host: a, pool: 5}", "shop/prod.properties", "db.host=b")
	merged, single := subscribe(t, w.Subscriber, "shop/base,prod"), subscribe(t, w.Subscriber, "shop/base.yaml")
	equal(t, []any{merged.String("db.host", ""), merged.Int("db.pool", 0), single.String("db.host", "")}, []any{"b", 5, "a"})
	before := merged.Values()
	w.write("shop/base.yaml", "db: {host: a, pool: 6}")
	becomes(t, merged, "db.pool", "6")
	equal(t, []int{single.Int("db.pool", 0), before.Int("db.pool", 0)}, []int{6, 5})
	equal(t, merged.Status(), sdk.Status{Revision: merged.Values().Version()})
}

func testListeners(t *testing.T, w world) {
	w.write("shop/prod", "db: {host: a, port: 1}\ndbx: 1\nver: 1.10")
	config := subscribe(t, w.Subscriber, "shop/prod")
	onKey, keys := collect[sdk.KeyChange]()
	onChange, events := collect[sdk.Event]()
	stopKeys := config.OnKey("db", onKey)
	config.OnChange(onChange)

	version := config.Values().Version()
	w.write("shop/prod", "# only a comment\ndb: {host: a, port: 1}\ndbx: 1\nver: 1.10")
	until(t, "the next version", func() bool { return config.Values().Version() > version })
	w.write("shop/prod", "db: {host: b, user: ''}\ndbx: 2\nver: 1.1")
	underDB := []sdk.KeyChange{{Key: "db.host", Change: "changed", Old: "a", New: "b"}, {Key: "db.port", Change: "removed", Old: "1"}, {Key: "db.user", Change: "added"}}
	equal(t, []sdk.KeyChange{receive(t, keys), receive(t, keys), receive(t, keys)}, underDB)
	equal(t, receive(t, events).Changes(), append(underDB,
		sdk.KeyChange{Key: "dbx", Change: "changed", Old: "1", New: "2"}, sdk.KeyChange{Key: "ver", Change: "changed", Old: "1.10", New: "1.1"}))

	stopKeys()
	w.write("shop/prod", "db: {host: c}")
	event := receive(t, events)
	equal(t, []string{event.Old.String("db.host", ""), event.New.String("db.host", "")}, []string{"b", "c"})
	equal(t, len(keys), 0)
}

func testUnrulyListeners(t *testing.T, w world) {
	w.write("shop/prod", "n: 0")
	config := subscribe(t, w.Subscriber, "shop/prod")
	release := make(chan struct{})
	onSlow, slow := collect[sdk.KeyChange]()
	onPanic, panics := collect[string]()
	config.OnKey("n", func(change sdk.KeyChange) {
		onSlow(change)
		<-release
	})
	config.OnKey("n", func(change sdk.KeyChange) {
		onPanic(change.New)
		panic("a listener's bug")
	})
	for _, n := range []string{"1", "2", "3"} {
		w.write("shop/prod", "n: "+n)
		if equal(t, receive(t, panics), n); n == "1" {
			equal(t, receive(t, slow).New, "1")
		}
	}
	close(release)
	equal(t, receive(t, slow), sdk.KeyChange{Key: "n", Change: "changed", Old: "1", New: "3"})
	equal(t, strings.Contains(w.log.String(), "a listener's bug"), true)
}

var errNegative = errors.New("n is negative")

func notNegative(values *sdk.Values) error {
	if values.Int("n", 0) < 0 {
		return errNegative
	}
	return nil
}

func testValidation(t *testing.T, w world) {
	w.write("shop/a", "n: 1", "shop/b", "n: 1")
	a, b := subscribe(t, w.Subscriber, "shop/a"), subscribe(t, w.Subscriber, "shop/b")
	check(t, a.Validate(notNegative))
	is(t, a.Validate(func(*sdk.Values) error { panic("a hook's bug") }), sdk.ErrRejected)
	onError, failures := collect[error]()
	onKey, keys := collect[sdk.KeyChange]()
	a.OnError(onError)
	a.OnKey("n", onKey)

	w.write("shop/a", "n: -2", "shop/b", "n: -2")
	is(t, receive(t, failures), errNegative)
	kept, err := w.Snapshot().Of(a)
	is(t, err, sdk.ErrRejected)
	equal(t, []int{kept.Int("n", 0), a.Int("n", 0), b.Int("n", 0)}, []int{1, 1, -2})
	_, err = w.Subscribe(t.Context(), "shop/a", sdk.ValidatedBy(notNegative))
	is(t, err, errNegative)

	w.write("shop/a", "n: 3")
	equal(t, receive(t, keys), sdk.KeyChange{Key: "n", Change: "changed", Old: "1", New: "3"})
	check(t, a.Status().Err)
	equal(t, len(failures), 0)
}

func testDeletion(t *testing.T, w world) {
	_, err := w.Subscribe(t.Context(), "shop/prod")
	is(t, err, sdk.ErrNotFound)
	optional := subscribe(t, w.Subscriber, "shop/prod", sdk.Optional())
	equal(t, optional.Int("n", 7), 7)
	w.write("shop/prod", "n: 1")
	required := subscribe(t, w.Subscriber, "shop/prod")
	equal(t, optional.Int("n", 7), 1)

	w.write("shop/prod", "")
	heldBack(t, required, sdk.ErrNotFound)
	equal(t, []int{required.Int("n", 7), optional.Int("n", 7)}, []int{1, 7})
	w.write("shop/prod", "n: 2")
	becomes(t, required, "n", "2")
	check(t, required.Status().Err)
}

func testBadSubscriptions(t *testing.T, w world) {
	w.write("shop/prod", "n: 0", "shop/logo.svg", "<svg/>")
	var good sdk.Configuration
	for view, kind := range map[string]error{"shop": sdk.ErrInvalid, "shop/a b": sdk.ErrInvalid, "shop/*": sdk.ErrInvalid,
		"shop/" + strings.Repeat("x", 300_000): nil, "shop/prod,typo": sdk.ErrNotFound, "shop/logo.svg": sdk.ErrBadContent} {
		// The first bad one comes alone, and the others beside a good one.
		if _, err := w.Subscribe(t.Context(), view); err == nil || errors.Is(err, sdk.ErrUnavailable) || kind != nil && !errors.Is(err, kind) {
			t.Fatalf("%.20s: %v", view, err)
		}
		if good == nil {
			good = subscribe(t, w.Subscriber, "shop/prod")
		}
		n := fmt.Sprint(good.Int("n", 0) + 1)
		w.write("shop/prod", "n: "+n)
		becomes(t, good, "n", n)
	}
}

func testTransactions(t *testing.T, w world) {
	const views, last = 6, 60
	writeAll := func(n int) {
		var pairs []string
		for i := range views {
			pairs = append(pairs, fmt.Sprint("shop/v", i), fmt.Sprint("n: ", n))
		}
		w.write(pairs...)
	}
	writeAll(0)
	first := subscribe(t, w.Subscriber, "shop/v0")
	var readers sync.WaitGroup
	for i := 1; i < views; i++ {
		readers.Go(func() {
			later, err := w.Subscribe(t.Context(), fmt.Sprint("shop/v", i))
			if err != nil {
				t.Error(err)
				return
			}
			compare := func(sdk.Event) {
				snapshot := w.Snapshot()
				a, _ := snapshot.Of(first)
				if b, _ := snapshot.Of(later); a != nil && b != nil && a.Int("n", -1) != b.Int("n", -2) {
					t.Errorf("one snapshot has %s and %s", a.JSON(), b.JSON())
				}
			}
			compare(sdk.Event{})
			later.OnChange(compare)
			first.OnChange(compare)
		})
		for n := range last / (views - 1) {
			writeAll((i-1)*last/(views-1) + n + 1)
		}
	}
	readers.Wait()
	becomes(t, first, "n", fmt.Sprint(last))
}

type pool struct {
	Size  int
	Hosts []string
}

func (p *pool) Validate() error {
	if p.Size < 0 {
		return errNegative
	}
	return nil
}

func testLive(t *testing.T, w world) {
	w.write("shop/prod", "other: 1")
	config := subscribe(t, w.Subscriber, "shop/prod")
	defaults := pool{Size: 4, Hosts: []string{"x", "y"}}
	live, err := sdk.Bind(config, "pool", defaults)
	check(t, err)
	equal(t, live.Load(), defaults)
	onChange, loaded := collect[pool]()
	config.OnChange(func(sdk.Event) { onChange(live.Load()) })

	w.write("shop/prod", "pool: {hosts: [a]}")
	equal(t, receive(t, loaded), pool{4, []string{"a"}})
	equal(t, defaults.Hosts, []string{"x", "y"})
	w.write("shop/prod", "pool: {size: many}")
	heldBack(t, config, sdk.ErrWrongType)
	w.write("shop/prod", "pool: {size: -1}")
	heldBack(t, config, errNegative)
	equal(t, live.Load(), pool{4, []string{"a"}})
	_, err = sdk.Bind(config, "pool.hosts", 0)
	is(t, err, sdk.ErrWrongType)
}

func testLogLevel(t *testing.T, w world) {
	w.write("shop/prod", "log.level: debug")
	level := sdk.LogLevel(subscribe(t, w.Subscriber, "shop/prod"), "log.level", slog.LevelWarn)
	equal(t, level.Level(), slog.LevelDebug)
	w.write("shop/prod", "log.level: loud")
	until(t, "a warning", func() bool { return strings.Contains(w.log.String(), "key=log.level") })
	equal(t, level.Level(), slog.LevelDebug)
	w.write("shop/prod", "log.level: ERROR")
	until(t, "the new level", func() bool { return level.Level() == slog.LevelError })
	w.write("shop/prod", "other: 1")
	until(t, "the fallback", func() bool { return level.Level() == slog.LevelWarn })
}

func testClosing(t *testing.T, w world) {
	w.write("shop/prod", "n: 1")
	closed, open := subscribe(t, w.Subscriber, "shop/prod"), subscribe(t, w.Subscriber, "shop/prod")
	closed.Close()
	closed.Close()
	onClosed, done := collect[bool]()
	open.OnChange(func(sdk.Event) {
		w.Close()
		onClosed(true)
	})
	w.write("shop/prod", "n: 2")
	receive(t, done)
	equal(t, []int{closed.Int("n", 0), open.Int("n", 0)}, []int{1, 2})
	is(t, open.Status().Err, sdk.ErrClosed)
	_, err := w.Snapshot().Of(open)
	is(t, err, sdk.ErrInvalid)
	_, err = w.Subscribe(t.Context(), "shop/prod")
	is(t, err, sdk.ErrClosed)
}
