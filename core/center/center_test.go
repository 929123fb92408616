package center_test

import (
	"fmt"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	. "github.com/keelson-config/keelson/core/center/internal/centertest"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/engines/ristretto"
)

func TestAStoreWithoutTheGuardIsRefused(t *testing.T) {
	t.Parallel()
	store := Must(core.OpenProvider(t.Context(), ristretto.Provider, core.Options{Dir: t.TempDir()}))
	defer store.Close()
	Is(t, Err(center.New(center.Options{Store: store, Cluster: &Cluster{}})), core.ErrInvalid, "center.OpenStore")

	ownGuard := core.Options{Dir: t.TempDir(), Guard: func(*core.Pending) error { return nil }}
	Is(t, Err(center.OpenStore(t.Context(), ristretto.Provider, ownGuard)), core.ErrInvalid, "Options.Guard")
}

func TestRolesAndScopes(t *testing.T) {
	t.Parallel()
	n, ctx := Start(t), t.Context()
	n.Put("shop/prod.yaml", "a: 1")
	n.Put("bank/prod.yaml", "a: 1")
	for name, c := range map[string]struct {
		caller      *access.Caller
		read, write error
		listed      []string
	}{
		"anonymous": {n.Caller(""), core.ErrUnauthenticated, core.ErrUnauthenticated, []string{}},
		"outsider":  {n.User("olga", access.Admin, "bank"), core.ErrForbidden, core.ErrForbidden, []string{"bank"}},
		"reader":    {n.User("rita", access.Reader, "shop"), nil, core.ErrForbidden, []string{"shop"}},
		"editor":    {n.User("ed", access.Editor, "shop/prod.yaml"), nil, nil, []string{"shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			Is(t, Err(n.Document(ctx, c.caller, ID("shop/prod.yaml"), 0)), c.read)
			Is(t, Err(n.View(c.caller, nil, Must(view.Parse("shop/prod")))), c.read)
			Is(t, Err(n.History().Versions(ctx, c.caller, ID("shop/prod.yaml"))), c.read)
			Is(t, Err(n.Publish(ctx, c.caller, Putting("shop/prod.yaml", "a: 2"))), c.write)
			listed, _ := n.Namespaces(c.caller, center.Page{Limit: 10})
			Equal(t, listed, c.listed)
		})
	}
}

func TestAPublicDocumentShowsOnlyItsCurrentText(t *testing.T) {
	t.Parallel()
	n, ctx, id := Start(t), t.Context(), ID("shop/prod.yaml")
	old := n.Put("shop/prod.yaml", "a: 1")
	n.Put("shop/prod.yaml", "a: 2")
	Must(n.SetRule(ctx, By(n.Admin), id, access.Rule{Public: true}))
	anyone := n.Caller("")
	Equal(t, Must(n.Document(ctx, anyone, id, 0)).Text, "a: 2")
	Is(t, Err(n.Document(ctx, anyone, id, old)), core.ErrUnauthenticated)
	listed, _, _ := n.Documents(anyone, "shop", center.Page{Limit: 10})
	Equal(t, len(listed), 0)
}

func TestAnAddressRuleBindsEvenAnAdmin(t *testing.T) {
	t.Parallel()
	n, rule := Start(t), access.Rule{Allow: []string{"198.51.100.0/24"}}
	n.Put("shop/prod.yaml", "a: 1")
	Is(t, Err(n.SetRule(t.Context(), By(n.Admin), ID("shop/prod"), rule)), core.ErrNotFound, "did you mean shop/prod.yaml")
	Must(n.SetRule(t.Context(), By(n.Admin), ID("shop/prod.yaml"), rule))
	Is(t, Err(n.Current(n.Admin, ID("shop/prod.yaml"))), core.ErrAddressRefused)
	Is(t, Err(n.View(n.Admin, nil, Must(view.Parse("shop/prod")))), core.ErrAddressRefused)
}

func TestARefusedViewDoesNotRevealWhatExists(t *testing.T) {
	t.Parallel()
	n, spec := Start(t), Must(view.Parse("shop/bank~base,prod"))
	n.Put("shop/prod.yaml", "a: 1")
	reader := n.User("rita", access.Reader, "shop")
	absent := Err(n.View(reader, nil, spec))
	Is(t, absent, core.ErrForbidden, "bank/base")
	n.Put("bank/base.yaml", "b: 1")
	Equal(t, fmt.Sprint(Err(n.View(reader, nil, spec))), absent.Error())
}

func TestACallerWhoWasDeletedMeanwhileCannotWrite(t *testing.T) {
	t.Parallel()
	n := Start(t)
	n.Put("shop/prod.yaml", "a: 1")
	editor := n.User("ed", access.Editor, "shop")
	Must(n.Access().DeleteUser(t.Context(), By(n.Admin), "ed"))
	Is(t, Err(n.Publish(t.Context(), editor, Putting("shop/prod.yaml", "a: 2"))), core.ErrUnauthenticated)
	Equal(t, n.Text(nil, "shop/prod.yaml"), "a: 1")
}

func TestChooseConsistency(t *testing.T) {
	t.Parallel()
	Equal(t, Must(center.ChooseConsistency("", center.ForEditors)), center.Linearizable)
	Equal(t, Must(center.ChooseConsistency("", center.ForApplications)), center.Local)
	Equal(t, Must(center.ChooseConsistency("local", center.ForEditors)), center.Local)
	Is(t, Err(center.ChooseConsistency("eventual", center.ForEditors)), core.ErrInvalid, `not "eventual"`)
}
