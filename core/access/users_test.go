package access

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/core"
)

func TestUserChangesThatAreRefused(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		reader := []Grant{on(Reader, "*")}
		for _, change := range []UserChange{
			{Name: "a", Create: true, Password: password},
			{Name: "a", Create: true, Grants: reader},
			{Name: "admin"},
			{Name: "a:b", Create: true, Password: password, Grants: reader},
			{Name: operator.Name, Create: true, Password: password, Grants: reader},
			{Name: "a", Create: true, Password: strings.Repeat("p", maxPasswordSize+1), Grants: reader},
			{Name: "a", Create: true, Password: password, Grants: slices.Repeat(reader, maxGrants+1)},
			{Name: "a", Create: true, Password: password, Grants: []Grant{on("boss", "*")}},
			{Name: "a", Create: true, Password: password, Grants: []Grant{on(Reader)}},
			{Name: "a", Create: true, Password: password, Grants: []Grant{on(Reader, "*/prod")}},
		} {
			wantError(t, f.put(f.admin, change), core.ErrInvalid)
		}
		wantError(t, f.put(f.admin, UserChange{Name: "admin", Create: true, Password: password, Grants: reader}), core.ErrExists)
		wantError(t, f.put(f.admin, UserChange{Name: "nobody", Password: password}), core.ErrNotFound)
		wantError(t, errorOf(f.DeleteUser(t.Context(), by(f.admin), "nobody")), core.ErrNotFound)
		equal(t, "users", len(must(f.Users(f.admin))), 1)
		equal(t, "events", len(f.records(auditRecords)), 1)
	})
}

func TestOnlyASuperuserManagesUsersAndReadsTheTrail(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		for caller, want := range map[*Caller]error{
			f.newUser("dev+1@example.com", on(Admin, "shop"), on(Editor, "*")): core.ErrForbidden,
			must(f.Authenticate(Credentials{})):                                core.ErrUnauthenticated,
		} {
			wantError(t, errorOf(f.Users(caller)), want)
			wantError(t, f.put(caller, UserChange{Name: "admin", Password: "another password"}), want)
			wantError(t, errorOf(f.DeleteUser(t.Context(), by(caller), "dev+1@example.com")), want)
			wantError(t, f.RecordEvent(t.Context(), by(caller), "cluster.remove", "node-2"), want)
			_, _, err := f.Audit(caller, 0, 10)
			wantError(t, err, want)
		}
		equal(t, "users", must(f.Users(f.admin)), []User{
			{"admin", []Grant{on(Admin, "*")}, midnight},
			{"dev+1@example.com", []Grant{on(Admin, "shop/*"), on(Editor, "*")}, midnight},
		})
	})
}

func TestChangePassword(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		dev := f.newUser("dev", on(Reader, "dev"))
		token := must(f.Authenticate(bearer(f.newToken(f.admin, NewToken{Name: "t", Grant: on(Admin, "*")}).Secret)))
		wantError(t, errorOf(f.ChangePassword(t.Context(), by(token), password, "short")), core.ErrForbidden)
		wantError(t, errorOf(f.ChangePassword(t.Context(), by(dev), "wrong", "short")), core.ErrForbidden)
		wantError(t, errorOf(f.ChangePassword(t.Context(), by(dev), password, "")), core.ErrInvalid)
		equal(t, "warnings", must(f.ChangePassword(t.Context(), by(dev), password, "short")).Warnings,
			[]string{"a password of under 12 characters is easy to guess"})
		f.wantRefused(basic("dev", password))
		equal(t, "grants", must(f.Authenticate(basic("dev", "short"))).Grants, dev.Grants)
	})
}

func TestTheLastSuperuserStays(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		// Neither a token nor an admin of less counts as another.
		f.newToken(f.admin, NewToken{Name: "t", Grant: on(Admin, "*")})
		f.newUser("owner", on(Admin, "shop"), on(Editor, "*"))
		demote := UserChange{Name: "admin", Grants: []Grant{on(Editor, "*")}}
		wantError(t, f.put(f.admin, demote), core.ErrRefused)
		wantError(t, errorOf(f.DeleteUser(t.Context(), by(f.admin), "admin")), core.ErrRefused)
		wantError(t, f.put(f.admin, UserChange{Name: "admin", Grants: []Grant{on(Reader, "a"), on(Admin, "*")}}), nil)

		second := f.newUser("second", on(Admin, "*"))
		wantError(t, f.put(f.admin, demote), nil)
		wantError(t, errorOf(f.DeleteUser(t.Context(), by(second), "second")), core.ErrRefused)
	})
}

func TestSuperusersWhoLeaveAtOnceLeaveOneBehind(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		var leaving sync.WaitGroup
		for _, caller := range []*Caller{f.admin, f.newUser("b", on(Admin, "*")), f.newUser("c", on(Admin, "*"))} {
			// Each has an Authority of their own, as on different nodes.
			node := NewAuthority(f.Options)
			defer node.throttle.failures.StopAllGoroutines()
			leaving.Go(func() { _, _ = node.DeleteUser(t.Context(), by(caller), caller.Name) })
		}
		leaving.Wait()
		equal(t, "users left", len(f.records(userRecords)), 1)
	})
}

func TestResetAdmin(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		f.newUser("dev", on(Reader, "dev"))
		for _, name := range []string{"dev", "new"} {
			wantError(t, f.ResetAdmin(t.Context(), name, "another password"), nil)
			wantError(t, must(f.Authenticate(basic(name, "another password"))).RequireSuperuser(), nil)
		}
		f.wantRefused(basic("dev", password))
		wantError(t, f.ResetAdmin(t.Context(), "dev", ""), core.ErrInvalid)
	})
}
