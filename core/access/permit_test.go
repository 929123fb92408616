package access

import (
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
)

func TestAPermitGoesStaleOnlyWithItsOwnCredentials(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		dev := f.newUser("dev", on(Editor, "shop"))
		revoked := f.newToken(f.admin, NewToken{Name: "revoked", Grant: on(Editor, "shop")})
		brief := f.newToken(f.admin, NewToken{Name: "brief", Grant: on(Editor, "shop"), Lifetime: time.Minute})
		long := f.newToken(f.admin, NewToken{Name: "long", Grant: on(Editor, "shop"), Lifetime: time.Hour})
		// Each change spoils the next caller's permit, and none of the later ones.
		callers := []*Caller{
			dev,
			must(f.Authenticate(Credentials{Tokens: long.Secret + "," + revoked.Secret})),
			must(f.Authenticate(Credentials{Tokens: long.Secret + "," + brief.Secret})),
			f.admin,
		}
		for i, change := range []func(){
			func() {
				wantError(t, f.put(f.admin, UserChange{Name: "dev", Grants: []Grant{on(Reader, "shop")}}), nil)
			},
			func() { must(f.RevokeToken(t.Context(), by(f.admin), revoked.ID)) },
			func() { time.Sleep(time.Minute) },
		} {
			change()
			wantError(t, callers[i].CheckPermit(f.Store), core.ErrStalePermit)
			wantError(t, errorOf(f.write(callers[i], core.PutText, "shop/a")), core.ErrStalePermit)
			for _, other := range callers[i+1:] {
				wantError(t, errorOf(f.write(other, core.PutText, "shop/a")), nil)
			}
		}
	})
}

func TestAStaleCallerIsJudgedAgain(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		dev := f.newUser("dev", on(Admin, "shop"))
		equal(t, "an unchanged caller is reused", must(f.Linearize(t.Context(), dev)) == dev, true)
		publish := func() error {
			return errorOf(Authorized(t.Context(), f.Authority, dev, func(caller *Caller) (core.Result, error) {
				if err := caller.Require(Editor, doc("shop/a")); err != nil {
					return core.Result{}, err
				}
				return f.write(caller, core.PutText, "shop/a")
			}))
		}

		wantError(t, f.put(f.admin, UserChange{Name: "dev", Grants: []Grant{on(Editor, "*")}}), nil)
		equal(t, "grants", must(f.Linearize(t.Context(), dev)).Grants, []Grant{on(Editor, "*")})
		wantError(t, publish(), nil)
		wantError(t, errorOf(f.SetRule(t.Context(), by(dev), doc("shop/a"), Rule{Public: true})), core.ErrForbidden)
		wantError(t, errorOf(f.CreateToken(t.Context(), by(dev), NewToken{Name: "t", Grant: on(Admin, "shop")})), core.ErrForbidden)

		wantError(t, f.put(f.admin, UserChange{Name: "dev", Grants: []Grant{on(Reader, "*")}}), nil)
		wantError(t, publish(), core.ErrForbidden)
		must(f.DeleteUser(t.Context(), by(f.admin), "dev"))
		wantError(t, publish(), core.ErrUnauthenticated)
		wantError(t, errorOf(f.Linearize(t.Context(), dev)), core.ErrUnauthenticated)
	})
}

func TestACredentialThatHasExpiredOnlyByTheLeadersClockIsNotTriedAgain(t *testing.T) {
	onEmptyStore(t, func(t *testing.T, f *fixture) {
		tries := 0
		_, err := Authorized(t.Context(), f.Authority, operator, func(*Caller) (core.Result, error) {
			tries++
			if tries > 1 {
				return core.Result{}, nil
			}
			return f.Store.Commit(t.Context(), core.Write{Records: []core.RecordOp{{ID: serialRecord}}, Permit: core.Permit{ExpiresUnixMilli: 1}})
		})
		wantError(t, err, core.ErrUnauthenticated)
	})
}
