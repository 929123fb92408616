package view_test

import (
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	. "github.com/keelson-config/keelson/core/center/internal/centertest"
	"github.com/keelson-config/keelson/core/center/view"
)

func resolve(n *Node, resolver *view.Resolver, spec view.Spec) (found *view.View) {
	n.Store.Read(func(state core.State) { found = resolver.Resolve(state, spec, nil) })
	return found
}

func values(found *view.View) string { return string(Must(Must(found.Lookup("")).MarshalJSON())) }

func TestParse(t *testing.T) {
	t.Parallel()
	Equal(t, Must(view.Parse("shop/common~base, prod")).Profiles, []core.DocID{ID("common/base"), ID("shop/prod")})
	for _, name := range []string{"shop", "shop/", "/prod", "shop/a,,b", "shop/common/base", "shop/~base", "shop/" + strings.Repeat("a,", 32) + "a"} {
		Is(t, Err(view.Parse(name)), core.ErrInvalid)
	}
}

func TestLaterProfilesWinAndTheCacheFollowsChanges(t *testing.T) {
	t.Parallel()
	n, spec := Start(t), Must(view.Parse("shop/base,prod"))
	resolver := view.NewResolver(n.Store, nil)
	n.Put("shop/base.yaml", "a: 1\nb: 1\n")
	for _, b := range []string{"2", "3"} {
		version := n.Put("shop/prod.json", `{"b": `+b+`}`)
		// A tree is cached on its second use, and read from the cache on its third.
		for range 3 {
			found := resolve(n, resolver, spec)
			Equal(t, found.Version, version)
			Equal(t, values(found), `{"a":1,"b":`+b+`}`)
		}
	}
	Is(t, Err(resolve(n, resolver, spec).Lookup("c")), core.ErrNotFound, `no key "c"`)
	Is(t, resolve(n, resolver, Must(view.Parse("shop/base,prdo"))).Complete(), core.ErrNotFound, "shop/prdo")
}

func TestDeletingADocumentUncoversItsSibling(t *testing.T) {
	t.Parallel()
	n, spec := Start(t), Must(view.Parse("shop/prod"))
	resolver := view.NewResolver(n.Store, nil)
	n.Put("shop/prod.json", `{"from": "json"}`)
	n.Put("shop/prod.yaml", "from: yaml")
	Equal(t, values(resolve(n, resolver, spec)), `{"from":"yaml"}`)
	deleted := Must(n.Store.DeleteAll(t.Context(), ID("shop/prod.yaml")))
	found := resolve(n, resolver, spec)
	Equal(t, values(found), `{"from":"json"}`)
	Equal(t, found.Version, deleted)
}

func TestASparseViewTakesEachOfSpringsFormats(t *testing.T) {
	t.Parallel()
	n, spec := Start(t), Must(view.Parse("shop/absent,prod"))
	n.Put("shop/prod.properties", "a=1")
	n.Put("shop/prod.yaml", "a: 1")
	n.Put("shop/prod.json", `{"a": 1}`)
	spec.Sparse = true
	var names []string
	for _, doc := range resolve(n, view.NewResolver(n.Store, nil), spec).Documents {
		names = append(names, doc.ID.DataID)
	}
	Equal(t, names, []string{"prod.yaml", "prod.properties"})
}

func TestACandidateIsCachedApartFromTheStableText(t *testing.T) {
	t.Parallel()
	n, spec := Start(t), Must(view.Parse("shop/prod"))
	n.Put("shop/prod.yaml", "a: 1")
	id := n.StartRollout("shop/prod.yaml", "a: 2", 1)
	for range 3 {
		canary := Must(n.View(n.Admin, Client("c", "canary=yes"), spec))
		Equal(t, canary.Candidates, []uint64{id})
		Equal(t, values(canary), `{"a":2}`)
		Equal(t, values(Must(n.View(n.Admin, Client("s", ""), spec))), `{"a":1}`)
	}
}
