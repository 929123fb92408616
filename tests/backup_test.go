package tests

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/storefmt"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/plugins"
)

// noise is a text that does not compress.
func noise(size int) string {
	random := make([]byte, size*3/4)
	rand.Read(random)
	return base64.RawURLEncoding.EncodeToString(random)
}

// askForBackup reads only the reply's headers, on a connection that holds little of the rest.
func askForBackup(t *testing.T, node *harness.Node, token, version string) *http.Response {
	conn := must(net.Dial("tcp", node.HTTP))(t).(*net.TCPConn)
	t.Cleanup(func() { conn.Close() })
	succeeds(t, conn.SetReadBuffer(128<<10))
	must(fmt.Fprintf(conn, "GET /v1/backup HTTP/%s\r\nHost: h\r\nAuthorization: Bearer %s\r\n\r\n", version, token))(t)
	return must(http.ReadResponse(bufio.NewReader(conn), nil))(t)
}

func TestAStalledBackupDoesNotHoldUpASnapshotInstall(t *testing.T) {
	cluster := harness.NewCluster(t, 3, eagerSnapshots)
	for _, node := range cluster.Nodes {
		node.Args = []string{"--engine", "plugin:leveldb"}
	}
	leader, followers := cluster.Start().Roles()
	client, follower := leader.Client(), followers[0]
	// This history is more than the sockets between a node and its caller hold.
	for range 12 {
		must(client.Put(t.Context(), "shop/large.txt", noise(1000<<10)))(t)
	}
	token := follower.Token()
	chunked, unchunked := askForBackup(t, follower, token, "1.1"), askForBackup(t, follower, token, "1.0")
	defer chunked.Body.Close()
	defer unchunked.Body.Close()
	third := askForBackup(t, follower, token, "1.1")
	defer third.Body.Close()

	follower.Signal(syscall.SIGSTOP)
	installs := strings.Count(follower.Log(), "catching up from the leader's snapshot")
	var acknowledged ledger
	for _, node := range []*harness.Node{leader, followers[1]} {
		acknowledged.writeMany(t, client, 10)
		for before := strings.Count(node.Log(), "took a snapshot"); strings.Count(node.Log(), "took a snapshot") < before+2; {
			acknowledged.writeMany(t, client, 1)
		}
	}
	follower.Signal(syscall.SIGCONT)
	harness.Eventually(t, "the follower to install a snapshot", func() error {
		if strings.Count(follower.Log(), "catching up from the leader's snapshot") == installs {
			return fmt.Errorf("its log says:\n%s", follower.Log())
		}
		_, err := follower.Client().Documents(t.Context(), "ledger")
		return err
	})
	acknowledged.check(t, follower)

	for _, backup := range []*http.Response{chunked, unchunked} {
		equal(t, "the status of a backup", backup.StatusCode, http.StatusOK)
		if size, err := io.Copy(io.Discard, backup.Body); err == nil {
			t.Fatalf("a backup that was cut off ended without an error, after %d bytes", size)
		}
	}
	equal(t, "the status of a third backup at once", third.StatusCode, http.StatusTooManyRequests)
	follower.CLI().Run("backup", "whole.backup")
	equal(t, "a failure in the log", strings.Contains(follower.Log(), "storage failed"), false)
}

func TestImpatientCallersDoNotFailAPlugin(t *testing.T) {
	host := &plugins.Host{Dir: filepath.Dir(harness.Binary(t)), Timeout: 2 * harness.Patience}
	bearsImpatientCallers(t, must(host.Find("leveldb"))(t), core.Options{})
}

// bearsImpatientCallers has backups and walks of history run out of time at ever later points, until both finish.
func bearsImpatientCallers(t *testing.T, provider core.Provider, options core.Options) {
	options.Dir, options.Logger = t.TempDir(), slog.New(slog.DiscardHandler)
	store := must(core.OpenProvider(t.Context(), provider, options))(t)
	defer func() { succeeds(t, store.Destroy()) }()
	doc := core.DocID{Namespace: "shop", DataID: "a.properties"}
	for range 8 {
		must(store.Put(t.Context(), doc, "key", noise(64<<10)))(t)
	}
	backUp := func(ctx context.Context) error {
		snapshot, err := store.Snapshot(ctx)
		if err != nil {
			return err
		}
		defer snapshot.Close()
		var backup bytes.Buffer
		if _, err = snapshot.WriteTo(&backup); err == nil {
			must(storefmt.InspectSnapshot(&backup))(t)
		}
		return err
	}
	walk := func(ctx context.Context) error {
		for _, err := range store.History(ctx, doc) {
			if err != nil {
				return err
			}
		}
		return nil
	}
	for _, read := range []func(context.Context) error{backUp, walk} {
		for patience := time.Duration(0); ; patience += patience/8 + 20*time.Microsecond {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			err := read(ctx)
			cancel()
			succeeds(t, store.Probe(t.Context()))
			if err == nil || patience > harness.Patience {
				succeeds(t, err)
				break
			}
		}
	}
	succeeds(t, store.Check(t.Context()))
}
