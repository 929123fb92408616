package access

import (
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/keelson-config/keelson/core"
)

func (f *fixture) login(name, password string, lifetime time.Duration) string {
	f.t.Helper()
	token, expires, err := f.Login(name, password, office, lifetime)
	wantError(f.t, err, nil)
	equal(f.t, "expiry", expires, time.Now().Add(lifetime).UTC())
	return token
}

func (f *fixture) wantRefused(credentials Credentials) {
	f.t.Helper()
	wantError(f.t, errorOf(f.Authenticate(credentials)), core.ErrUnauthenticated)
}

func TestAClusterIsFoundedOnce(t *testing.T) {
	onEmptyStore(t, func(t *testing.T, f *fixture) {
		f.Store.Read(func(v core.State) { equal(t, "founded", Bootstrapped(v), false) })
		wantError(t, errorOf(f.Authenticate(bearer("any"))), core.ErrUnavailable)
		wantError(t, f.Bootstrap(t.Context(), "first", "admin", password), nil)
		wantError(t, f.Bootstrap(t.Context(), "second", "admin", "another password"), core.ErrVersionMismatch)
		f.Store.Read(func(v core.State) {
			equal(t, "founded", Bootstrapped(v), true)
			equal(t, "id", BootstrapID(v), "first")
		})
		wantError(t, must(f.Authenticate(basic("admin", password))).RequireSuperuser(), nil)
	})
}

func TestALoginLastsForItsLifetime(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		used, unused := f.login("admin", password, time.Hour), f.login("admin", password, time.Hour-time.Second)
		time.Sleep(time.Hour - time.Millisecond)
		caller := must(f.Authenticate(bearer(used)))
		equal(t, "caller", []any{caller.Name, caller.IsUser(), caller.Person()}, []any{"admin", true, "admin"})
		time.Sleep(time.Millisecond)
		f.wantRefused(bearer(used)) // its proof is cached
		f.wantRefused(bearer(unused))
	})
}

func TestALoginFollowsItsUser(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		f.newUser("dev", on(Editor, "dev"))
		login := bearer(f.login("dev", password, time.Hour))
		wantError(t, f.put(f.admin, UserChange{Name: "dev", Grants: []Grant{on(Reader, "shop")}}), nil)
		equal(t, "grants", must(f.Authenticate(login)).Grants, []Grant{on(Reader, "shop/*")})

		wantError(t, f.put(f.admin, UserChange{Name: "dev", Password: "another password"}), nil)
		f.wantRefused(login)
		f.wantRefused(basic("dev", password))

		login = bearer(f.login("dev", "another password", time.Hour))
		equal(t, "grants after a new password", must(f.Authenticate(login)).Grants, []Grant{on(Reader, "shop/*")})
		must(f.DeleteUser(t.Context(), by(f.admin), "dev"))
		f.wantRefused(login)
		wantError(t, f.put(f.admin, UserChange{Name: "dev", Create: true, Password: "another password", Grants: []Grant{on(Reader, "*")}}), nil)
		f.wantRefused(login)
	})
}

func TestBadCredentialsAreRefused(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		longest := strings.Repeat("p", maxPasswordSize)
		wantError(t, f.put(f.admin, UserChange{Name: "long", Create: true, Password: longest, Grants: []Grant{on(Reader, "*")}}), nil)
		must(f.Authenticate(basic("long", longest)))
		for _, credentials := range []Credentials{
			basic("admin", "wrong"), basic("admin", ""), basic("long", longest+"p"), bearer(""), bearer("kls_unknown"),
			{Authorization: "Basic !"}, {Authorization: "Digest abc"},
			// A valid token does not make up for a bad Authorization.
			{Authorization: "Bearer unknown", Tokens: f.newToken(f.admin, NewToken{Name: "t", Grant: on(Reader, "*")}).Secret},
		} {
			f.wantRefused(credentials)
		}
		equal(t, "an unknown user's error", errorOf(f.Authenticate(basic("nobody", password))), errorOf(f.Authenticate(basic("admin", "wrong"))))
	})
}

func TestALoginNeedsThisClustersSignatureAndAnExpiry(t *testing.T) {
	onPinnedCluster(t, func(t *testing.T, f *fixture) {
		key := must(f.signingKey())
		sound := jwt.MapClaims{"sub": "admin", "stamp": "STAMP", "exp": time.Now().Add(time.Hour).Unix()}
		signed := func(method jwt.SigningMethod, payload jwt.MapClaims, key any) Credentials {
			return bearer(must(jwt.NewWithClaims(method, payload).SignedString(key)))
		}
		must(f.Authenticate(signed(jwt.SigningMethodHS256, sound, key)))
		f.wantRefused(signed(jwt.SigningMethodHS256, sound, make([]byte, 32)))
		f.wantRefused(signed(jwt.SigningMethodHS512, sound, key))
		f.wantRefused(signed(jwt.SigningMethodNone, sound, jwt.UnsafeAllowNoneSignatureType))
		f.wantRefused(signed(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "admin", "stamp": "STAMP"}, key))
	})
}

func TestTokensAddTheirGrants(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		a := f.newToken(f.admin, NewToken{Name: "a", Grant: on(Reader, "shop/a")}).Secret
		b := f.newToken(f.admin, NewToken{Name: "b", Grant: on(Editor, "shop/b")}).Secret
		both := must(f.Authenticate(Credentials{Tokens: a + ",unknown, " + b}))
		equal(t, "name", both.Name, "token:a")
		equal(t, "grants", both.Grants, []Grant{on(Reader, "shop/a"), on(Editor, "shop/b")})
		wantError(t, must(f.Authenticate(Credentials{Tokens: "unknown"})).RequireLogin(), core.ErrUnauthenticated)
		must(f.Authenticate(Credentials{Tokens: strings.Repeat("x,", maxTokensPerRequest-1) + a}))
		wantError(t, errorOf(f.Authenticate(Credentials{Tokens: strings.Repeat("x,", maxTokensPerRequest) + a})), core.ErrInvalid)

		// Three grants leave spare capacity in the user's slice, which two requests must not share.
		own := []Grant{on(Reader, "x/1"), on(Reader, "x/2"), on(Reader, "x/3")}
		f.newUser("dev", own...)
		credentials := basic("dev", password)
		credentials.Tokens = a
		withA := must(f.Authenticate(credentials))
		credentials.Tokens = b
		must(f.Authenticate(credentials))
		equal(t, "name", withA.Name, "dev")
		equal(t, "grants", withA.Grants, append(own, on(Reader, "shop/a")))
	})
}
