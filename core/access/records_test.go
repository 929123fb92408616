package access

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
)

// The literals in this file are in users' data folders and backups. If a test here fails, mend the code: a new
// stored form needs a new cluster version. Kinds and names are spelt out for the same reason.

const (
	pinnedCluster = `{"id":"cluster-1","signingKey":"AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="}`
	// pinnedSecretHash is that of "anadoptedsecret", under the key above.
	pinnedSecretHash = "40a5c3fbeef8d012b0b08d2cd339e81ae32607cc1d6c88abccc1f98e4de46e63"
	pinnedTokens     = `[{"id":"7f0de33128ea12a4","name":"first","role":"reader","scopes":["shop/a"],` +
		`"created":"2000-01-01T00:00:00Z","createdBy":"admin"},` +
		`{"id":"31514eeba57f5580","name":"second","role":"editor","scopes":["dev/*"],` +
		`"expires":"2000-01-01T01:00:00Z","created":"2000-01-01T00:00:00Z","createdBy":"admin"}]`
	pinnedAdmin = `{"passwordHash":"$2a$04$zQ3yQdqAaj84qvubZSEbj.ghz3g438HEUELfcKjqHpFv88qT9HBbi","stamp":"STAMP",` +
		`"grants":[{"role":"admin","scopes":["*"]}],"created":"1999-12-31T23:59:59.5Z","regranted":true}`
	// pinnedLogin is admin's, for the first hour of 2000.
	pinnedLogin = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiJhZG1pbiIsImV4cCI6OTQ2Njg4NDAwLCJzdGFtcCI6IlNUQU1QIn0.X2HonAyj25gmw-0vjkFoG6WYb0JnO5F4G8dMkGTlfAk"
)

var midnight = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func (f *fixture) store(kind, name, value string) core.Result {
	op := core.RecordOp{ID: core.RecordID{Kind: kind, Name: name}, Value: []byte(value)}
	return must(f.Store.Commit(f.t.Context(), core.Write{Records: []core.RecordOp{op}}))
}

// onPinnedCluster has a fixed signing key, so that hashes and ids are the same in every run.
func onPinnedCluster(t *testing.T, test func(*testing.T, *fixture)) {
	onEmptyStore(t, func(t *testing.T, f *fixture) {
		f.store("cluster", "identity", pinnedCluster)
		f.store("user", "admin", pinnedAdmin)
		f.admin = must(f.Authenticate(basic("admin", password)))
		test(t, f)
	})
}

var randomFields = regexp.MustCompile(`("passwordHash":"\$2a\$04\$|"stamp":"|"signingKey":")[^"]{26,}`)

func maskRandom(value string) string { return randomFields.ReplaceAllString(value, "${1}...") }

func TestStoredFormOfAFoundedCluster(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		equal(t, "cluster", maskRandom(f.records("cluster")["identity"]), `{"id":"cluster-1","signingKey":"..."}`)
		equal(t, "user", maskRandom(f.records("user")["admin"]),
			`{"passwordHash":"$2a$04$...","stamp":"...","grants":[{"role":"admin","scopes":["*"]}],"created":"2000-01-01T00:00:00Z"}`)
		equal(t, "events", slices.Collect(maps.Values(f.records("audit"))), []string{
			`{"time":"2000-01-01T00:00:00Z","actor":"(operator)","action":"user.create","target":"admin","detail":"the first administrator"}`,
		})
	})
}

func TestStoredFormOfAUserWithNewGrants(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		time.Sleep(1234567 * time.Microsecond)
		f.newUser("dev", on(Reader, "*"))
		wantError(t, f.put(f.admin, UserChange{Name: "dev", Grants: []Grant{on(Editor, "dev", "shop/a"), on(Reader, "*/*")}}), nil)
		equal(t, "user", maskRandom(f.records("user")["dev"]), `{"passwordHash":"$2a$04$...","stamp":"...",`+
			`"grants":[{"role":"editor","scopes":["dev/*","shop/a"]},{"role":"reader","scopes":["*"]}],`+
			`"created":"2000-01-01T00:00:01.234Z","regranted":true}`)
	})
}

func TestStoredFormOfTokens(t *testing.T) {
	onPinnedCluster(t, func(t *testing.T, f *fixture) {
		for _, asked := range []NewToken{
			{Name: "first", Grant: on(Reader, "shop/a"), Secret: "anadoptedsecret"},
			{Name: "second", Grant: on(Editor, "dev"), Secret: "anadoptedsecret", Lifetime: time.Hour},
		} {
			must(f.CreateToken(t.Context(), Request{Caller: f.admin, IdempotencyKey: asked.Name}, asked))
		}
		equal(t, "tokens", f.records("token"), map[string]string{pinnedSecretHash: pinnedTokens})
	})
}

func TestStoredFormOfRulesAndEvents(t *testing.T) {
	onPinnedCluster(t, func(t *testing.T, f *fixture) {
		wantError(t, f.RecordEvent(t.Context(), by(f.admin), "cluster.remove", "node-2"), nil)
		equal(t, "events", slices.Collect(maps.Values(f.records("audit"))), []string{
			`{"time":"2000-01-01T00:00:00Z","actor":"admin","address":"192.0.2.1","action":"cluster.remove","target":"node-2"}`,
		})
		must(f.write(f.admin, core.PutText, "web/open"))
		f.setRule("web/open", Rule{Public: true})
		f.setRule("shop/closed", Rule{Allow: []string{"10.0.0.0/8", "10.2.0.5 - 10.2.0.9"}})
		equal(t, "rules", f.records("rule"), map[string]string{
			"web/open":    `{"public":true,"allow":[]}`,
			"shop/closed": `{"public":false,"allow":["10.0.0.0/8","10.2.0.5 - 10.2.0.9"]}`,
		})
		equal(t, "address changes", f.records("fence"), map[string]string{"shop": "null"})
		equal(t, "serial", f.records("access"), map[string]string{"serial": ""})
	})
}

func TestStoredFormsAreReadBack(t *testing.T) {
	onPinnedCluster(t, func(t *testing.T, f *fixture) {
		f.Store.Read(func(v core.State) { equal(t, "cluster id", BootstrapID(v), "cluster-1") })
		equal(t, "users", must(f.Users(f.admin)), []User{{"admin", []Grant{on(Admin, "*")}, midnight.Add(-time.Second / 2)}})
		f.Store.Read(func(v core.State) { equal(t, "when the grants changed", VisibilityChanged(v, f.admin, "shop"), 2) })
		equal(t, "login", f.login("admin", password, time.Hour), pinnedLogin)
		equal(t, "its user", must(f.Authenticate(bearer(pinnedLogin))).Name, "admin")

		f.store("token", pinnedSecretHash, pinnedTokens)
		equal(t, "grants", must(f.Authenticate(bearer("anadoptedsecret"))).Grants, []Grant{on(Reader, "shop/a"), on(Editor, "dev/*")})
		tokens := must(f.Tokens(f.admin))
		slices.SortFunc(tokens, func(a, b Token) int { return a.Expires.Compare(b.Expires) })
		equal(t, "tokens", tokens, []Token{
			{ID: "7f0de33128ea12a4", Name: "first", Grant: on(Reader, "shop/a"), Created: midnight, CreatedBy: "admin"},
			{ID: "31514eeba57f5580", Name: "second", Grant: on(Editor, "dev/*"), Expires: midnight.Add(time.Hour), Created: midnight, CreatedBy: "admin"},
		})

		must(f.write(f.admin, core.PutText, "web/a"))
		f.store("rule", "web/a", `{"public":true,"allow":["10.0.0.0/8"]}`)
		equal(t, "rule", must(f.Rule(f.admin, doc("web/a"))), Rule{Public: true, Allow: []string{"10.0.0.0/8"}})
		wantError(t, f.read(&Caller{Address: netip.MustParseAddr("10.1.2.3")}, "web/a"), nil)

		stored := f.store("audit", "any", `{"time":"2000-01-01T00:00:00Z","actor":"a","address":"::1","action":"b","target":"c","detail":"d"}`)
		events, _ := f.trail(0, 10)
		equal(t, "events", events, []Event{{stored.Revision, midnight, "a", "::1", "b", "c", "d"}})
	})
}
