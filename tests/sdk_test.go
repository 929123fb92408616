package tests

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func awaitText(t testing.TB, read func() string, want string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%q", want), func() error {
		if got := read(); !strings.Contains(got, want) {
			return fmt.Errorf("there is only %q", got)
		}
		return nil
	})
}

const outsideProgram = `package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/keelson-config/keelson/sdk"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	ctx := context.Background()
%s
	io.ReadAll(os.Stdin)
}
`

func TestManualsExampleInAnotherModule(t *testing.T) {
	root, dir := must(filepath.Abs(".."))(t), t.TempDir()
	_, example, _ := strings.Cut(string(must(os.ReadFile("../docs/sdk.md"))(t)), "```go\n")
	example, _, _ = strings.Cut(example, "```")
	for name, text := range map[string]string{
		"main.go": fmt.Sprintf(outsideProgram, example),
		"go.mod":  fmt.Sprintf("module example.com/shop\n\ngo 1.26.0\n\nreplace github.com/keelson-config/keelson => %q\n", root),
		"go.sum":  string(must(os.ReadFile("../go.sum"))(t)),
	} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))(t)
	}
	build := exec.Command("go", "build", "-mod=mod", "-o", "shop")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	node := harness.NewNode(t).Start().AwaitHealthy()
	admin := node.Client()
	must(admin.Transact(t.Context(), []sdk.Op{{Doc: "shop/base.yaml", Text: "db: {pool: 5}"}, {Doc: "shop/prod.properties", Text: "db.pool=20"}}))(t)
	var output harness.Buffer
	program := exec.CommandContext(t.Context(), filepath.Join(dir, "shop"))
	program.Env, program.Stdout, program.Stderr = node.CLI().Env, &output, &output
	input := must(program.StdinPipe())(t)
	must(0, program.Start())(t)
	awaitText(t, output.String, "20\n")
	must(admin.Set(t.Context(), "shop/prod.properties", "db.pool", "50"))(t)
	awaitText(t, output.String, "20\n20 -> 50\n")
	input.Close()
	must(0, program.Wait())(t)
}

// pairReader follows two documents that are only ever written together, with one rising number.
type pairReader struct {
	client      *sdk.Client
	left, right sdk.Configuration
}

func newPairReader(t *testing.T, config sdk.Config) (*pairReader, error) {
	config.RetryFor, config.Logger = harness.Patience, slog.New(slog.DiscardHandler)
	client, err := sdk.New(config)
	if err != nil {
		return nil, err
	}
	t.Cleanup(client.Close)
	// A hook, unlike a listener, sees every version that the client takes.
	rising := func() sdk.SubscribeOption {
		last := 0
		return sdk.ValidatedBy(func(values *sdk.Values) error {
			n := values.Int("n", -1)
			if n < last {
				t.Errorf("a client went back from %d to %d", last, n)
			}
			last = n
			return nil
		})
	}
	r := &pairReader{client: client}
	if r.left, err = client.Subscribe(t.Context(), "pair/left", rising()); err != nil {
		return nil, err
	}
	if r.right, err = client.Subscribe(t.Context(), "pair/base,right", rising()); err != nil {
		return nil, err
	}
	r.left.OnChange(func(sdk.Event) { r.read(t) })
	r.right.OnChange(func(sdk.Event) { r.read(t) })
	return r, nil
}

// read returns -1 once the client is closed.
func (r *pairReader) read(t *testing.T) int {
	now := r.client.Snapshot()
	left, _ := now.Of(r.left)
	right, _ := now.Of(r.right)
	if left == nil {
		return -1
	}
	if left.Int("n", -1) != right.Int("n", -2) {
		t.Errorf("a client saw half a transaction: %s and %s", left.JSON(), right.JSON())
	}
	return left.Int("n", -1)
}

func writePair(t *testing.T, client *sdk.Client, n int) error {
	text := fmt.Sprint("n: ", n)
	_, err := client.Transact(t.Context(), []sdk.Op{{Doc: "pair/left", Text: text}, {Doc: "pair/right", Text: text}, {Doc: "pair/base", Text: "n: -3"}})
	return err
}

func awaitReaders(t *testing.T, what string, readers []*pairReader, n int) {
	t.Helper()
	harness.Eventually(t, "every client to catch up "+what, func() error {
		for _, reader := range readers {
			if got := reader.read(t); got < n {
				return fmt.Errorf("one has %d of %d: %+v", got, n, reader.left.Status())
			}
		}
		return nil
	})
}

func TestClientsRideOutFaults(t *testing.T) {
	cluster := harness.NewCluster(t, 3, "").Start()
	admin, token := cluster.Client(), cluster.Nodes[0].Token()
	must(0, writePair(t, admin, 0))(t)
	// Subscriptions read locally, so every node must have the documents first.
	for _, node := range cluster.Nodes {
		must(node.Client().Get(t.Context(), "pair/left"))(t)
	}
	var written atomic.Int64
	var writer sync.WaitGroup
	finish := make(chan struct{})
	stopWriting := sync.OnceFunc(func() { close(finish); writer.Wait() })
	defer stopWriting()
	writer.Go(func() {
		for n, pace := 1, time.Tick(40*time.Millisecond); ; n++ {
			select {
			case <-finish:
				return
			case <-pace:
			}
			if err := writePair(t, admin, n); err != nil {
				t.Error(err)
				return
			}
			written.Store(int64(n))
		}
	})

	// Each client is told of one node, and must find the others.
	readers := make([]*pairReader, 200)
	var starting sync.WaitGroup
	for i := range readers {
		starting.Go(func() {
			var err error
			if readers[i], err = newPairReader(t, sdk.Config{Addresses: []string{cluster.Nodes[i%3].HTTP}, Token: token}); err != nil {
				t.Error(err)
			}
		})
	}
	if starting.Wait(); t.Failed() {
		return
	}
	for _, reader := range readers {
		awaitText(t, func() string { return fmt.Sprint(len(reader.client.Nodes()), " nodes") }, "3 nodes")
	}

	// Each wait is for writes that began after the step before it.
	progress := func(what string) {
		t.Helper()
		awaitReaders(t, what, readers, int(written.Load())+15)
	}
	for i, paused := range cluster.Nodes {
		killed := cluster.Nodes[(i+1)%len(cluster.Nodes)]
		paused.Signal(syscall.SIGSTOP)
		progress("while a node is paused")
		// The dead node's clients queue at the paused one, which wakes up behind them.
		witness := must(newPairReader(t, sdk.Config{Addresses: []string{killed.HTTP}, OnlyAddresses: true, Token: token}))(t)
		killed.Kill()
		awaitText(t, func() string { return fmt.Sprint(witness.left.Status().Offline) }, "refused")
		witness.client.Close()
		paused.Signal(syscall.SIGCONT)
		progress("while a node is dead")
		killed.Start().AwaitHealthy()
		progress("after a node has restarted")
	}
	stopWriting()
	awaitReaders(t, "at the end", readers, int(written.Load()))
	t.Logf("%d transactions", written.Load())
}

func TestClientStartsFromItsCacheAndLeavesNothingRunning(t *testing.T) {
	cluster := harness.NewCluster(t, 3, "keelson.auth.token-lifetime: 4s").Start()
	admin := cluster.Client()
	must(0, writePair(t, admin, 1))(t)
	config := sdk.Config{Addresses: admin.Nodes(), Username: "admin", Password: harness.Password, CacheFile: filepath.Join(t.TempDir(), "cache")}
	before := goleak.IgnoreCurrent()
	first := must(newPairReader(t, config))(t).client
	must(first.Get(t.Context(), "pair/left"))(t) // this leaves an idle connection
	first.Close()
	goleak.VerifyNone(t, before)
	must(0, writePair(t, admin, 2))(t)
	cluster.Kill()

	reader := must(newPairReader(t, config))(t)
	equal(t, "the value and its source", []any{reader.read(t), reader.left.Status().FromCache}, []any{1, true})
	cluster.Start()
	awaitReaders(t, "once the cluster is back", []*pairReader{reader}, 2)
	equal(t, "FromCache", reader.left.Status().FromCache, false)

	// A login that began after the reader's has ended, so the reader's has too.
	later := must(sdk.New(sdk.Config{Addresses: admin.Nodes(), Token: cluster.Nodes[0].Token()}))(t)
	defer later.Close()
	awaitText(t, func() string {
		_, err := later.Namespaces(t.Context())
		return fmt.Sprint(err)
	}, "expired")
	must(0, writePair(t, admin, 3))(t)
	awaitReaders(t, "after its login has ended", []*pairReader{reader}, 3)
}

func TestSDKErrorsSayWhatToChange(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	admin := node.Client()
	must(admin.Put(t.Context(), "shop/prod.yaml", "db: {read-timeout: 30, pools: {main: {max_idle: many}}}"))(t)
	anonymous := must(sdk.New(sdk.Config{Addresses: []string{node.HTTP}}))(t)
	defer anonymous.Close()
	_, err := anonymous.Subscribe(t.Context(), "shop/prod")
	mentions(t, fmt.Sprint(err), "KEELSON_TOKEN", "Config.Token")

	type database struct {
		ReadTimeout time.Duration
		Pools       map[string]struct{ MaxIdle int }
	}
	_, err = sdk.Bind(must(admin.Subscribe(t.Context(), "shop/prod"))(t), "db", database{})
	mentions(t, fmt.Sprint(err), ": db.read-timeout is not a duration, which needs a unit, such as 30s; db.pools.main.max_idle is not a valid int")
}
