package center_test

import (
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	. "github.com/keelson-config/keelson/core/center/internal/centertest"
)

func TestAChangeIsAllOrNothing(t *testing.T) {
	t.Parallel()
	n := Start(t)
	change := Putting("shop/a.yaml", "a: 1")
	change.Ops = append(change.Ops, Putting("bank/b.yaml", "b: 1").Ops...)
	Is(t, Err(n.Publish(t.Context(), n.User("ed", access.Editor, "shop"), change)), core.ErrForbidden, "bank/b.yaml")
	Equal(t, n.Text(nil, "shop/a.yaml"), "")

	revision := Must(n.Publish(t.Context(), n.Admin, change)).Revision
	for _, op := range change.Ops {
		Equal(t, Must(n.Current(n.Admin, op.ID)).Version, revision)
	}
}

func TestARetryAppliesNothingNew(t *testing.T) {
	t.Parallel()
	n, change := Start(t), Putting("shop/prod.yaml", "a: 1")
	change.IdempotencyKey = "k"
	first := Must(n.Publish(t.Context(), n.Admin, change)).Revision
	n.Put("shop/prod.yaml", "a: 2")
	Equal(t, Must(n.Publish(t.Context(), n.Admin, change)).Revision, first)
	Equal(t, n.Text(nil, "shop/prod.yaml"), "a: 2")
	change.Message = "another request"
	Is(t, Err(n.Publish(t.Context(), n.Admin, change)), core.ErrKeyReused)
}

func TestADryRunShowsTheDiffAndChangesNothing(t *testing.T) {
	t.Parallel()
	n, change := Start(t), Putting("shop/prod.yaml", "a: 2\n")
	version := n.Put("shop/prod.yaml", "a: 1\n")
	change.DryRun = true
	preview := Must(n.Publish(t.Context(), n.Admin, change)).Preview
	Is(t, preview.Refusal, nil)
	key := preview.Diffs[0].Keys[0]
	Equal(t, []string{key.Key, key.Old, key.New}, []string{"a", "1", "2"})

	change.Ops[0].If = core.IfVersion(version + 1)
	Is(t, Must(n.Publish(t.Context(), n.Admin, change)).Preview.Refusal, core.ErrVersionMismatch)
	Equal(t, n.Revision(), version)
}

func TestAProfileMistakenForItsDocument(t *testing.T) {
	t.Parallel()
	n := Start(t)
	n.Put("shop/prod.yaml", "a: 1")
	setKey := center.Change{Ops: []core.Op{{Kind: core.SetKey, ID: ID("shop/prod"), Key: "a", Text: "2"}}, KeepSiblingsVisible: true}
	Is(t, Err(n.Publish(t.Context(), n.Admin, setKey)), core.ErrRefused, "would hide shop/prod.yaml")
	Equal(t, Must(n.Publish(t.Context(), n.Admin, Putting("shop/prod", "a: 2"))).Warnings,
		[]string{"shop/prod is a new document, which hides shop/prod.yaml from every merged view"})
}

func TestRollbackAndBlame(t *testing.T) {
	t.Parallel()
	n, id := Start(t), ID("shop/prod.yaml")
	first := n.Put("shop/prod.yaml", "a: 1\nb: 1\n")
	n.Put("shop/prod.yaml", "a: 1\nb: 2\n")
	back := Must(n.Copy(t.Context(), n.Admin, center.Ref{ID: id, Version: first}, center.Change{Ops: []core.Op{{ID: id}}}))
	Equal(t, n.Text(nil, "shop/prod.yaml"), "a: 1\nb: 1\n")
	changedAt := map[string]uint64{}
	for _, origin := range Must(n.History().Blame(t.Context(), n.Admin, id, "")) {
		changedAt[origin.Key] = origin.Version.Version
	}
	Equal(t, changedAt, map[string]uint64{"a": first, "b": back.Revision})
}
