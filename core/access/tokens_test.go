package access

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
)

func TestATokenExpires(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		hour := f.newToken(f.admin, NewToken{Name: "hour", Grant: on(Reader, "*"), Lifetime: time.Hour})
		dated := f.newToken(f.admin, NewToken{Name: "dated", Grant: on(Reader, "*"), Expires: midnight.Add(time.Hour)})
		lasting := f.newToken(f.admin, NewToken{Name: "lasting", Grant: on(Reader, "*")})
		time.Sleep(time.Hour - time.Millisecond)
		equal(t, "name", must(f.Authenticate(bearer(hour.Secret))).Name, "token:hour")
		equal(t, "name", must(f.Authenticate(bearer(dated.Secret))).Name, "token:dated")
		time.Sleep(time.Millisecond)
		f.wantRefused(bearer(hour.Secret))
		f.wantRefused(bearer(dated.Secret))
		must(f.Authenticate(bearer(lasting.Secret)))
	})
}

func TestTokensThatShareASecretAreRevokedOneByOne(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		f.wantRefused(bearer("shared")) // the refusal must not be cached
		first := f.newToken(f.admin, NewToken{Name: "first", Grant: on(Reader, "shop/a"), Secret: "shared"})
		second := f.newToken(f.admin, NewToken{Name: "second", Grant: on(Reader, "shop/b"), Secret: "shared"})
		equal(t, "warnings", first.Warnings, []string{"a secret of under 16 characters is easy to guess"})
		equal(t, "grants", must(f.Authenticate(bearer("shared"))).Grants, []Grant{on(Reader, "shop/a"), on(Reader, "shop/b")})

		must(f.RevokeToken(t.Context(), by(f.admin), first.ID))
		equal(t, "grants", must(f.Authenticate(bearer("shared"))).Grants, []Grant{on(Reader, "shop/b")})
		wantError(t, errorOf(f.RevokeToken(t.Context(), by(f.admin), first.ID)), core.ErrNotFound)
		must(f.RevokeToken(t.Context(), by(f.admin), second.ID))
		f.wantRefused(bearer("shared"))
		equal(t, "records", len(f.records(tokenRecords)), 0)
	})
}

func TestAnAdminManagesOnlyTheTokensOfTheirScopes(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		owner, editor := f.newUser("owner", on(Admin, "shop", "web/a"), on(Editor, "*")), f.newUser("editor", on(Editor, "*"))
		for _, scopes := range [][]string{{"*"}, {"web"}, {"web/b"}, {"shop/a", "other/a"}} {
			wantError(t, errorOf(f.CreateToken(t.Context(), by(owner), NewToken{Name: "t", Grant: on(Reader, scopes...)})), core.ErrForbidden)
		}
		older := f.newToken(owner, NewToken{Name: "older", Grant: on(Admin, "shop", "web/a")})
		time.Sleep(time.Second)
		newer := f.newToken(f.admin, NewToken{Name: "newer", Grant: on(Reader, "shop/a")})
		foreign := f.newToken(f.admin, NewToken{Name: "foreign", Grant: on(Reader, "shop/a", "other/a")})
		equal(t, "tokens", must(f.Tokens(owner)), []Token{
			{ID: older.ID, Name: "older", Grant: on(Admin, "shop/*", "web/a"), Created: midnight, CreatedBy: "owner"},
			{ID: newer.ID, Name: "newer", Grant: on(Reader, "shop/a"), Created: midnight.Add(time.Second), CreatedBy: "admin"},
		})
		wantError(t, errorOf(f.RevokeToken(t.Context(), by(owner), foreign.ID)), core.ErrNotFound)
		must(f.RevokeToken(t.Context(), by(owner), newer.ID))

		wantError(t, errorOf(f.Tokens(editor)), core.ErrForbidden)
		wantError(t, errorOf(f.CreateToken(t.Context(), by(editor), NewToken{})), core.ErrForbidden)
		wantError(t, errorOf(f.RevokeToken(t.Context(), by(editor), older.ID)), core.ErrForbidden)
	})
}

func TestATokenMadeByATokenBelongsToTheSameUserAndOutlivesThem(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		asked := NewToken{Name: "ci", Grant: on(Admin, "shop")}
		parent := must(f.Authenticate(bearer(f.newToken(f.newUser("owner", on(Admin, "shop")), asked).Secret)))
		secret := f.newToken(parent, asked).Secret
		must(f.DeleteUser(t.Context(), by(f.admin), "owner"))
		child := must(f.Authenticate(bearer(secret)))
		equal(t, "person", child.Person(), "owner")
		equal(t, "is a user", child.IsUser(), false)
		equal(t, "two tokens of one name have one identity", child.Identity() == parent.Identity(), false)
	})
}

func TestARetryCreatesNoSecondToken(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		request, asked := Request{Caller: f.admin, IdempotencyKey: "k"}, NewToken{Name: "t", Grant: on(Reader, "*")}
		first, retry := must(f.CreateToken(t.Context(), request, asked)), must(f.CreateToken(t.Context(), request, asked))
		equal(t, "the secret's prefix", first.Secret[:4], "kls_")
		equal(t, "the retry", []any{retry.ID, retry.Revision, retry.Secret, len(retry.Warnings)}, []any{first.ID, first.Revision, "", 1})
		equal(t, "tokens", len(must(f.Tokens(f.admin))), 1)

		stored := fmt.Sprint(f.records(tokenRecords), f.records(userRecords), f.records(auditRecords))
		equal(t, "a secret is stored", strings.Contains(stored, first.Secret) || strings.Contains(stored, password), false)
	})
}

func TestTokensThatAreRefused(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		all := on(Reader, "*")
		for _, asked := range []NewToken{
			{Grant: all},
			{Name: "two\nlines", Grant: all},
			{Name: strings.Repeat("n", maxTokenName+1), Grant: all},
			{Name: "t"},
			{Name: "t", Grant: all, Secret: "a,b"},
			{Name: "t", Grant: all, Secret: "a b"},
			{Name: "t", Grant: all, Secret: strings.Repeat("s", maxSecretSize+1)},
			{Name: "t", Grant: all, Lifetime: -1},
			{Name: "t", Grant: all, Expires: midnight},
			{Name: "t", Grant: all, Expires: midnight.Add(time.Hour), Lifetime: time.Hour},
		} {
			wantError(t, errorOf(f.CreateToken(t.Context(), by(f.admin), asked)), core.ErrInvalid)
		}
	})
}
