package sdk_test

import (
	"errors"
	"log"
	"log/slog"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// TestMain holds every test's clients to leaving no goroutine behind after Close.
func TestMain(m *testing.M) {
	m.Run()
	var err error
	for len(idleServers) > 0 {
		err = errors.Join(err, (<-idleServers).Close())
	}
	// These two are the server's: the first ends a second after its store, and the second once its cache is collected.
	if err = errors.Join(err, goleak.Find(
		goleak.IgnoreAnyFunction("github.com/syndtr/goleveldb/leveldb.(*DB).mpoolDrain"),
		goleak.IgnoreAnyFunction("github.com/maypok86/otter/v2.periodicCleanUp[...]"),
	)); err != nil {
		log.Fatal(err)
	}
}

var idleServers = make(chan *keelsontest.Server, 1000)

// borrow returns a server whose namespace shop has just these documents.
// Servers are used again, since starting one is the slowest part of most tests.
func borrow(t testing.TB, documents map[string]string) (server *keelsontest.Server) {
	select {
	case server = <-idleServers:
	default:
		server = must(keelsontest.Start(nil))
	}
	t.Cleanup(func() {
		check(t, server.Restart()) // the test may have stopped it
		idleServers <- server
	})
	for _, left := range must(server.Documents(t.Context(), "shop")) {
		write(t, server.Client, "shop/"+left.DataID, "")
	}
	for doc, text := range documents {
		write(t, server.Client, doc, text)
	}
	return server
}

func TestImportsStayLight(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	const module = "github.com/keelson-config/keelson/"
	list := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{if .CgoFiles}} with cgo{{end}}{{end}}", ".", "./koanfprovider")
	output, err := list.Output()
	check(t, err)
	var outside []string
	for line := range strings.Lines(string(output)) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, module+"sdk") && !strings.Contains(line, "mapstructure/v2/internal") {
			outside = append(outside, line)
		}
	}
	equal(t, outside, []string{"github.com/go-viper/mapstructure/v2", "github.com/keelson-config/keelson/internal/wake", "github.com/natefinch/atomic"})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func is(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("the error is %v, not %v", err, kind)
	}
}

func until(t testing.TB, what string, condition func() bool) {
	t.Helper()
	harness.Eventually(t, what, func() error {
		if !condition() {
			return errors.New("not so")
		}
		return nil
	})
}

func becomes(t testing.TB, config sdk.Configuration, key, want string) {
	t.Helper()
	until(t, key+" to be "+want, func() bool { return config.String(key, "(absent)") == want })
}

func heldBack(t testing.TB, config sdk.Configuration, kind error) {
	t.Helper()
	until(t, "the view's error to be "+kind.Error(), func() bool { return errors.Is(config.Status().Err, kind) })
}

// receive waits for a listener's call.
func receive[T any](t testing.TB, calls <-chan T) T {
	t.Helper()
	until(t, "a call", func() bool { return len(calls) > 0 })
	return <-calls
}

// collect returns a listener and the channel that its calls arrive on.
func collect[T any]() (func(T), <-chan T) {
	calls := make(chan T, 1000)
	return func(value T) { calls <- value }, calls
}

func newLog() (*slog.Logger, *harness.Buffer) {
	written := &harness.Buffer{}
	return slog.New(slog.NewTextHandler(written, nil)), written
}

// connect returns a client that is patient and quiet, unless the configuration says otherwise.
func connect(t testing.TB, config sdk.Config) *sdk.Client {
	t.Helper()
	if config.RetryFor == 0 {
		config.RetryFor = harness.Patience
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	client, err := sdk.New(config)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func subscribe(t testing.TB, subscriber *sdk.Subscriber, view string, options ...sdk.SubscribeOption) sdk.Configuration {
	t.Helper()
	config, err := subscriber.Subscribe(t.Context(), view, options...)
	check(t, err)
	return config
}

// write publishes documents at one revision, given as names and texts in turn. The text "" deletes.
func write(t testing.TB, client *sdk.Client, pairs ...string) {
	t.Helper()
	var ops []sdk.Op
	for i := 0; i < len(pairs); i += 2 {
		ops = append(ops, sdk.Op{Doc: pairs[i], Text: pairs[i+1], Delete: pairs[i+1] == ""})
	}
	_, err := client.Transact(t.Context(), ops)
	check(t, err)
}
