package tests

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	neturl "net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/mongodb"
	"github.com/keelson-config/keelson/engines/sql/mysql"
	"github.com/keelson-config/keelson/engines/sql/oracle"
	"github.com/keelson-config/keelson/engines/sql/postgres"
	"github.com/keelson-config/keelson/internal/testkit/dbserver"
	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// These are linked in, so that no time-out of a plugin's host can end a call that the engine would not.
var linkedDatabases = map[string]core.Provider{
	"postgres": postgres.Provider, "mysql": mysql.Provider, "mongodb": mongodb.Provider, "oracle": oracle.Provider,
}

func openLinked(t *testing.T, url, copyName string, timeout time.Duration) (core.Engine, error) {
	engine, _, _ := strings.Cut(url, ":")
	return linkedDatabases[engine].Open(context.Background(), core.EngineConfig{
		Dir: t.TempDir(), URL: url, Copy: copyName, Options: map[string]string{"timeout": timeout.String()}, Logger: slog.New(slog.DiscardHandler),
	})
}

var errHangs = errors.New("the call hangs")

// unlessItHangs returns the call's result, or errHangs.
func unlessItHangs(call func() error) error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-time.After(harness.Patience):
		return errHangs
	}
}

// silence is one use of an engine through a proxy that falls silent.
type silence struct {
	url string
	// newTrigger returns the proxy's trigger.
	newTrigger func() func(sent []byte) bool
	// use ends the engine too.
	use func(engine core.Engine, copyName string) error
}

// try reports whether the proxy fell silent, and how the use ended.
func (s silence) try(t *testing.T) (fell bool, err error) {
	server := must(neturl.Parse(s.url))(t).Host
	// The shortest time-out keeps the test quick. A busy machine may need a longer one to get as far as the silence.
	for timeout := time.Second; ; timeout *= 2 {
		proxy, copyName := dbserver.NewProxy(t, server, s.newTrigger()), "silence-"+rand.Text()
		url := strings.Replace(s.url, server, proxy.Address, 1)
		err := unlessItHangs(func() error {
			engine, err := openLinked(t, url, copyName, timeout)
			if err != nil {
				return err
			}
			return s.use(engine, copyName)
		})
		proxy.Close()
		if err == nil || proxy.Silent() || timeout > harness.Patience {
			return proxy.Silent(), err
		}
	}
}

// plainURL lets a proxy read what is sent, and keeps the driver from finding a way round it.
func plainURL(server *dbserver.Server) string {
	return server.URL() + map[string]string{"postgres": "?sslmode=disable", "mysql": "?tls=false", "mongodb": "?directConnection=true"}[server.Engine]
}

func atText(text string) func() func([]byte) bool {
	return func() func([]byte) bool {
		return func(sent []byte) bool { return bytes.Contains(bytes.ToLower(sent), []byte(text)) }
	}
}

func atPiece(number int) func() func([]byte) bool {
	return func() func([]byte) bool {
		left := number
		return func([]byte) bool {
			left--
			return left == 0
		}
	}
}

func writeRow(engine core.Engine) error {
	return engine.Write(context.Background(), []core.Mutation{{Bucket: "a", Key: []byte("k"), Value: []byte("v")}})
}

func writeAndRead(engine core.Engine) error {
	if err := writeRow(engine); err != nil {
		return err
	}
	// The mock of Oracle keeps no rows.
	if _, err := engine.Get(context.Background(), "a", []byte("k")); !errors.Is(err, core.ErrNotFound) {
		return err
	}
	return nil
}

func testSilenceAtCommit(t *testing.T, server *dbserver.Server) {
	// The protocols' own bytes tell the statement from READ COMMITTED.
	commit := map[string]string{"postgres": "commit\x00", "mysql": "\x03commit", "mongodb": "committransaction"}[server.Engine]
	fell, err := silence{plainURL(server), atText(commit), func(engine core.Engine, _ string) error { return engine.Close() }}.try(t)
	equal(t, "the proxy fell silent", fell, true)
	mentions(t, fmt.Sprint(err), "the database did not answer")
}

func testSilenceAtRollback(t *testing.T, server *dbserver.Server) {
	rollback := "rollback"
	if server.Engine == "mongodb" {
		rollback = "aborttransaction"
	}
	fell, err := silence{plainURL(server), atText(rollback), func(engine core.Engine, copyName string) error {
		// A write that finds its claim gone is rolled back.
		return errors.Join(removeCopy(server, copyName), writeRow(engine), engine.Close())
	}}.try(t)
	equal(t, "the proxy fell silent", fell, true)
	equal(t, fmt.Sprintf("%q is of the kind unavailable", err), errors.Is(err, core.ErrUnavailable), true)
}

func removeCopy(server *dbserver.Server, copyName string) error {
	ctx := context.Background()
	if server.Engine == "mongodb" {
		client, err := mongo.Connect(options.Client().ApplyURI(server.URL()))
		if err != nil {
			return err
		}
		_, err = client.Database("shop").Collection("keelson_rows").DeleteMany(ctx, bson.M{"node": copyName})
		return errors.Join(err, client.Disconnect(ctx))
	}
	db, err := server.ConnectSQL()
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "DELETE FROM keelson_rows WHERE node = '"+copyName+"'")
	return errors.Join(err, db.Close())
}

func testSilenceAnywhere(t *testing.T, server *dbserver.Server) {
	bearsSilenceAnywhere(t, plainURL(server))
}

// bearsSilenceAnywhere falls silent at each thing that an engine sends in its life, from the greeting to the goodbye.
func bearsSilenceAnywhere(t *testing.T, url string) {
	life := func(engine core.Engine, _ string) error { return errors.Join(writeAndRead(engine), engine.Destroy()) }
	var next atomic.Int64
	var trying sync.WaitGroup
	for range 16 {
		trying.Go(func() {
			for !t.Failed() {
				piece := int(next.Add(1))
				fell, err := silence{url, atPiece(piece), life}.try(t)
				if err != nil && (!fell || !errors.Is(err, core.ErrUnavailable)) {
					t.Errorf("silence at piece %d: %v", piece, err)
				}
				if !fell {
					return
				}
			}
		})
	}
	trying.Wait()
	t.Log("tried", next.Load(), "pieces")
}

func testImpatientCallers(t *testing.T, server *dbserver.Server) {
	provider := newDBFolder(t, server, "").provider
	bearsImpatientCallers(t, provider, core.Options{URL: server.URL(), EngineOptions: map[string]string{"timeout": "2m"}})
}

func testPrivateAuthority(t *testing.T, server *dbserver.Server) {
	other := dbserver.NewCertificates(t, t.TempDir()).Authority
	if server.Name == "mariadb" { // which has no TLS until it is given a certificate
		isRefused(t, server.URL()+"?ssl-ca="+other, "does not support TLS")
	}
	own := server.OfferTLS(t)
	byAddress := server.URL() + "?"
	byName := strings.Replace(byAddress, "127.0.0.1", "localhost", 1) // which the certificate does not have
	trusting := map[string]string{
		"postgres": "sslmode=verify-full&sslrootcert=", "mysql": "ssl-ca=", "mongodb": "directConnection=true&tls=true&tlsCAFile=",
	}[server.Engine]

	node := onDatabase(t, harness.NewNode(t), server.Engine, byAddress+trusting+own).Start().AwaitHealthy()
	must(node.Client().Put(t.Context(), "shop/prod", "a: 1"))(t)
	node.Stop()
	isRefused(t, byAddress+trusting+other, "unknown authority")
	isRefused(t, byName+trusting+own, "localhost", "certificate")
	if server.Engine != "mysql" {
		return
	}
	isRefused(t, byAddress+"tls=true", "unknown authority", "ssl-ca=FILE")
	isRefused(t, byName+"ssl-mode=VERIFY_CA&ssl-ca="+other, "unknown authority")
	for _, url := range []string{
		byName + "ssl-mode=VERIFY_CA&ssl-ca=" + own,
		byAddress + "ssl-mode=verify_identity&ssl-ca=" + own,
		byAddress + "tls=true&ssl-ca=" + own,
		byName + "ssl-mode=REQUIRED",
	} {
		engine := must(openLinked(t, url, "", harness.Patience))(t)
		succeeds(t, errors.Join(writeAndRead(engine), engine.Destroy()))
	}
}

// isRefused waits longer each time, because MongoDB's driver gives its reason only when the time is up.
func isRefused(t *testing.T, url string, reasons ...string) {
	t.Helper()
	for timeout := time.Second; ; timeout *= 2 {
		engine, err := openLinked(t, url, "", timeout)
		if err == nil {
			t.Fatal("the engine opened: ", url, engine.Destroy())
		}
		if text := err.Error(); strings.Contains(text, "x509") || !strings.Contains(text, "did not answer") || timeout > harness.Patience {
			mentions(t, text, reasons...)
			return
		}
	}
}

func TestAnAuthorityIsNeverIgnored(t *testing.T) {
	t.Parallel()
	files := dbserver.NewCertificates(t, t.TempDir())
	mysqlURL, oracleURL := "mysql://u:p4ss@"+harness.FreeAddress()+"/shop?", "oracle://u:p4ss@"+harness.FreeAddress()+"/shop?"
	for url, reason := range map[string]string{
		mysqlURL + "tls=false&ssl-ca=" + files.Authority:           "would be ignored",
		mysqlURL + "tls=preferred&ssl-ca=" + files.Authority:       "would be ignored",
		mysqlURL + "ssl-mode=REQUIRED&ssl-ca=" + files.Authority:   "would be ignored",
		mysqlURL + "ssl-mode=VERIFY_CA":                            "needs ssl-ca",
		mysqlURL + "ssl-mode=sure":                                 "VERIFY_IDENTITY",
		mysqlURL + "ssl-mode=REQUIRED&tls=false":                   "both",
		mysqlURL + "ssl-ca=":                                       "cannot be read",
		mysqlURL + "ssl-ca=databaselinks_test.go":                  "certificates in PEM",
		oracleURL + "SSL%20VERIFY=false&ssl-ca=" + files.Authority: "takes the place of",
	} {
		isRefused(t, url, reason)
	}
}

func TestOraclesDriverBearsSilence(t *testing.T) {
	t.Parallel()
	bearsSilenceAnywhere(t, "oracle://keelson@"+dbserver.MockOracle(t, nil)+"/shop")
}

func TestOraclesDriverTakesAPrivateAuthority(t *testing.T) {
	t.Parallel()
	own, other := dbserver.NewCertificates(t, t.TempDir()), dbserver.NewCertificates(t, t.TempDir())
	certificate := must(tls.LoadX509KeyPair(own.Server, own.Server))(t)
	url := "oracle://keelson@" + dbserver.MockOracle(t, &tls.Config{Certificates: []tls.Certificate{certificate}}) + "/shop?"

	succeeds(t, must(openLinked(t, url+"ssl-ca="+own.Authority, "", harness.Patience))(t).Destroy())
	isRefused(t, url+"ssl-ca="+other.Authority, "unknown authority")
	isRefused(t, strings.Replace(url, "127.0.0.1", "localhost", 1)+"ssl-ca="+own.Authority, "localhost", "certificate")
	isRefused(t, url+"SSL=true", "unknown authority", "ssl-ca=FILE")
}
