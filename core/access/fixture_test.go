package access

import (
	"encoding/base64"
	"errors"
	"log/slog"
	"net/netip"
	"reflect"
	"testing"
	"testing/synctest"

	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
	_ "github.com/keelson-config/keelson/engines/ristretto"
)

const password = "a password for tests"

// office is where callers are, unless a test says otherwise. Addresses here are only values: nothing is dialled.
var office = netip.MustParseAddr("192.0.2.1")

// fixture is an Authority over an embedded store.
type fixture struct {
	*Authority
	t *testing.T
	// admin is the first administrator, once the cluster is founded.
	admin *Caller
}

// onEmptyStore runs a test on a fake clock, which starts on 1 January 2000 and on which sleeping takes no time.
func onEmptyStore(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		logger := slog.New(slog.DiscardHandler)
		store := must(core.Open(t.Context(), "ristretto", core.Options{Dir: t.TempDir(), Logger: logger}))
		authority := NewAuthority(Options{Store: store, PasswordCost: bcrypt.MinCost, Logger: logger})
		t.Cleanup(func() {
			// The fake clock's test cannot end while the cache's expiry goroutine runs.
			authority.throttle.failures.StopAllGoroutines()
			if err := store.Close(); err != nil {
				t.Error(err)
			}
		})
		test(t, &fixture{Authority: authority, t: t})
	})
}

// onCluster is onEmptyStore after the cluster has been founded, with the user admin.
func onCluster(t *testing.T, test func(*testing.T, *fixture)) {
	onEmptyStore(t, func(t *testing.T, f *fixture) {
		wantError(t, f.Bootstrap(t.Context(), "cluster-1", "admin", password), nil)
		f.admin = must(f.Authenticate(basic("admin", password)))
		test(t, f)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func basic(name, password string) Credentials {
	encoded := base64.StdEncoding.EncodeToString([]byte(name + ":" + password))
	return Credentials{Authorization: "Basic " + encoded, Address: office}
}

func bearer(token string) Credentials {
	return Credentials{Authorization: "Bearer " + token, Address: office}
}

func by(caller *Caller) Request { return Request{Caller: caller} }

func on(role Role, scopes ...string) Grant { return Grant{Role: role, Scopes: scopes} }

func doc(name string) core.DocID { return scopeID(name) }

// newUser creates a user, and returns them authenticated.
func (f *fixture) newUser(name string, grants ...Grant) *Caller {
	f.t.Helper()
	wantError(f.t, f.put(f.admin, UserChange{Name: name, Create: true, Password: password, Grants: grants}), nil)
	return must(f.Authenticate(basic(name, password)))
}

func (f *fixture) put(caller *Caller, change UserChange) error {
	return errorOf(f.PutUser(f.t.Context(), by(caller), change))
}

func (f *fixture) newToken(caller *Caller, asked NewToken) Issued {
	return must(f.CreateToken(f.t.Context(), by(caller), asked))
}

func (f *fixture) setRule(name string, rule Rule) core.Result {
	return must(f.SetRule(f.t.Context(), by(f.admin), doc(name), rule))
}

// write publishes or deletes a document with the caller's permit.
func (f *fixture) write(caller *Caller, kind core.OpKind, name string) (core.Result, error) {
	op := core.Op{Kind: kind, ID: doc(name)}
	if kind == core.PutText {
		op.Text = "a: 1"
	}
	return f.Store.Commit(f.t.Context(), core.Write{Ops: []core.Op{op}, Permit: caller.Permit()})
}

// read returns the verdict of RequireRead, after checking that MayRead agrees.
func (f *fixture) read(caller *Caller, name string) (err error) {
	f.t.Helper()
	var may bool
	f.Store.Read(func(v core.State) {
		document := v.Document(doc(name))
		may, err = f.MayRead(v, caller, document), f.RequireRead(v, caller, document, document.ID)
	})
	equal(f.t, "MayRead agrees with RequireRead", may, err == nil)
	return err
}

// records returns the stored values of one kind, by name.
func (f *fixture) records(kind string) map[string]string {
	values := map[string]string{}
	f.Store.Read(func(v core.State) {
		for name, record := range v.Records(kind) {
			values[name] = string(record.Value)
		}
	})
	return values
}

func (f *fixture) trail(before uint64, limit int) ([]Event, bool) {
	f.t.Helper()
	events, more, err := f.Audit(f.admin, before, limit)
	wantError(f.t, err, nil)
	return events, more
}
