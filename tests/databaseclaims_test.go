package tests

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"syscall"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/internal/testkit/dbserver"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/plugins"
)

// dbFolder is an engine's folder, opened through the plugin without a node.
type dbFolder struct {
	t        *testing.T
	provider core.Provider
	config   core.EngineConfig
}

func newDBFolder(t *testing.T, server *dbserver.Server, copyName string) dbFolder {
	host := &plugins.Host{Dir: harness.DatabasePlugins(t), Timeout: 2 * harness.Patience}
	return dbFolder{t, must(host.Find(server.Engine))(t), core.EngineConfig{
		Dir: t.TempDir(), URL: server.URL(), Copy: copyName, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}}
}

func (f dbFolder) duplicate() dbFolder {
	source := os.DirFS(f.config.Dir)
	f.config.Dir = f.t.TempDir()
	succeeds(f.t, os.CopyFS(f.config.Dir, source))
	return f
}

func (f dbFolder) tryOpen(lease string) (core.Engine, error) {
	f.config.Options = map[string]string{"lease": lease}
	return f.provider.Open(f.t.Context(), f.config)
}

// open bears with a server that still holds the last process's transaction.
func (f dbFolder) open(lease string) (engine core.Engine) {
	f.t.Helper()
	harness.Eventually(f.t, "the engine to open", func() (err error) {
		if engine, err = f.tryOpen(lease); !errors.Is(err, core.ErrUnavailable) {
			succeeds(f.t, err)
		}
		return err
	})
	f.t.Cleanup(func() { _ = engine.Close() }) // a test may have closed or killed it
	return engine
}

func (f dbFolder) set(engine core.Engine, value string) error {
	return errors.Join(engine.Write(f.t.Context(), []core.Mutation{{Bucket: "a", Key: []byte("k"), Value: []byte(value)}}), engine.Sync(f.t.Context()))
}

func (f dbFolder) expect(engine core.Engine, want string) {
	f.t.Helper()
	value, err := engine.Get(f.t.Context(), "a", []byte("k"))
	if !errors.Is(err, core.ErrNotFound) {
		succeeds(f.t, err)
	}
	equal(f.t, "the value", string(value), want)
}

// endless is a lease that outlasts the test, so whatever opens under it has not waited for one.
const endless = "1h"

func testClaims(t *testing.T, server *dbserver.Server) {
	first := newDBFolder(t, server, "claimed")
	killed := first.open(endless)
	succeeds(t, first.set(killed, "before the kill"))
	killed.(enginetest.Killer).Kill()
	holder := first.open(endless)
	first.expect(holder, "before the kill")
	equal(t, "traits", holder.Traits(), core.Traits{WriteDelay: time.Second})

	second := first.duplicate()
	_, err := second.tryOpen(endless)
	equal(t, "a duplicate is refused", errors.Is(err, core.ErrRefused), true)
	succeeds(t, first.set(holder, "after the refusal"))

	// To the database, a frozen process is one whose machine has died.
	pid := holder.(interface{ PID() int }).PID()
	succeeds(t, syscall.Kill(pid, syscall.SIGSTOP))
	successor := second.open("3s")
	second.expect(successor, "after the refusal")
	succeeds(t, second.set(successor, "the successor's"))
	succeeds(t, syscall.Kill(pid, syscall.SIGCONT))
	equal(t, "the old holder's write fails", first.set(holder, "too late") != nil, true)
	equal(t, "the old holder's Destroy fails", holder.Destroy() != nil, true)
	second.expect(successor, "the successor's")

	succeeds(t, successor.Close())
	// These rows may follow a log that the first folder's node does not have.
	first.expect(first.open(endless), "")
}

func testRestoreBetweenTwoWrites(t *testing.T, server *dbserver.Server) {
	folder := newDBFolder(t, server, "")
	engine := folder.open(endless)
	succeeds(t, folder.set(engine, "dumped"))
	dump := must(server.Dump())(t)
	succeeds(t, folder.set(engine, "lost"))
	// Frozen, the engine sees nothing of the restore. The server ends any transaction that it has open.
	pid := engine.(interface{ PID() int }).PID()
	succeeds(t, errors.Join(syscall.Kill(pid, syscall.SIGSTOP), server.Load(dump), syscall.Kill(pid, syscall.SIGCONT)))

	equal(t, "a write on top of the older state fails", folder.set(engine, "after a hole") != nil, true)
	_ = engine.Close() // it reports the same failure
	folder.expect(folder.open(endless), "dumped")
}

func testErasingIsFinishedByTheNextProcess(t *testing.T, server *dbserver.Server) {
	folder := newDBFolder(t, server, "erased")
	db := must(server.ConnectSQL())(t)
	defer db.Close()
	editClaim := func(replacement string) {
		must(db.Exec(`UPDATE keelson_rows SET claim = replace(claim, $1, $2) WHERE node = 'erased'`, `"format":1`, replacement))(t)
	}
	engine := folder.open(endless)
	succeeds(t, errors.Join(folder.set(engine, "left over"), engine.Close()))
	editClaim(`"erasing":true,"format":1`)
	engine = folder.open(endless)
	folder.expect(engine, "")

	succeeds(t, engine.Close())
	editClaim(`"format":2`)
	_, err := folder.tryOpen(endless)
	equal(t, "a newer format is refused", errors.Is(err, core.ErrNewerFormat), true)
}

// MongoDB keeps the transaction of a killed process open. Here the test's own stands for one.
func testAnAbandonedTransactionIsEnded(t *testing.T, server *dbserver.Server) {
	folder := newDBFolder(t, server, "abandoned")
	succeeds(t, folder.open(endless).Close())
	client := must(mongo.Connect(options.Client().ApplyURI(server.URL())))(t)
	defer func() { succeeds(t, client.Disconnect(context.Background())) }()
	rows, session, claim := client.Database("shop").Collection("keelson_rows"), must(client.StartSession())(t), bson.M{"node": "abandoned"}
	must(rows.UpdateOne(t.Context(), claim, bson.M{"$set": bson.M{"session": session.ID()}}))(t)
	succeeds(t, session.StartTransaction())
	equal(t, "claims locked", must(rows.DeleteOne(mongo.NewSessionContext(t.Context(), session), claim))(t).DeletedCount, 1)

	succeeds(t, must(folder.tryOpen(endless))(t).Destroy())
}
