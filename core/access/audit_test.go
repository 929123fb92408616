package access

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/keelson-config/keelson/core"
)

func TestEveryChangeIsAudited(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		replicated := 0
		f.WaitReplicated = func(context.Context) { replicated++ }
		dev := f.newUser("dev", on(Admin, "shop"))
		token := f.newToken(dev, NewToken{Name: "ci", Grant: on(Reader, "shop/a", "shop/b")})
		must(f.RevokeToken(t.Context(), by(dev), token.ID))
		f.setRule("shop/a", Rule{Allow: []string{"localhost"}})
		must(f.ChangePassword(t.Context(), by(dev), password, "another password"))
		must(f.DeleteUser(t.Context(), by(f.admin), "dev"))
		wantError(t, errorOf(f.DeleteUser(t.Context(), by(f.admin), "admin")), core.ErrRefused)
		wantError(t, f.ResetAdmin(t.Context(), "root", password), nil)
		equal(t, "waits for the other nodes", replicated, 7)

		// Pages of three must join up to the whole trail.
		var got []string
		for before, more := uint64(0), true; more; {
			var page []Event
			page, more = f.trail(before, 3)
			for _, e := range page {
				got, before = append(got, fmt.Sprintf("%d %s@%s %s %s: %s", e.Revision, e.Actor, e.Address, e.Action, e.Target, e.Detail)), e.Revision
			}
		}
		slices.Reverse(got)
		equal(t, "trail", got, []string{
			"1 (operator)@ user.create admin: the first administrator",
			"2 admin@192.0.2.1 user.create dev: a new password; admin on shop/*",
			"3 dev@192.0.2.1 token.create " + token.ID + ": ci: reader on shop/a, shop/b",
			"4 dev@192.0.2.1 token.revoke " + token.ID + ": ci",
			"5 admin@192.0.2.1 rule.set shop/a: public: false, allow: [localhost]",
			"6 dev@192.0.2.1 user.change dev: a new password",
			"7 admin@192.0.2.1 user.delete dev: ",
			"8 (operator)@ user.reset root: ",
		})
		_, more := f.trail(0, len(got))
		equal(t, "more after a full last page", more, false)
	})
}

func TestTheTrailDropsItsOldestEvents(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		for _, batch := range []struct {
			action string
			count  int
		}{{"old", 99}, {"recent", keptEvents - 1}} {
			var write core.Write
			for i := range batch.count {
				id := core.RecordID{Kind: auditRecords, Name: fmt.Sprint(batch.action, i)}
				write.Records = append(write.Records, core.RecordOp{ID: id, Value: fmt.Appendf(nil, `{"action":%q}`, batch.action)})
			}
			must(f.Store.Commit(t.Context(), write))
		}
		wantError(t, f.RecordEvent(t.Context(), by(f.admin), "new", "1"), nil)
		equal(t, "events before trimming", len(f.records(auditRecords)), keptEvents+100)
		wantError(t, f.RecordEvent(t.Context(), by(f.admin), "new", "2"), nil)
		events, _ := f.trail(0, 2*keptEvents)
		equal(t, "events", len(events), keptEvents+1)
		equal(t, "the newest and the oldest", []string{events[0].Target, events[keptEvents].Action}, []string{"2", "recent"})
	})
}
