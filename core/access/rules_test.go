package access

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/keelson-config/keelson/core"
)

func at(address string, grants ...Grant) *Caller {
	caller := &Caller{Grants: grants}
	caller.Address, _ = netip.ParseAddr(address) // "" is an unknown address
	if grants != nil {
		caller.Name = "someone"
	}
	return caller
}

func TestADocumentIsPublicUntilItIsCreatedAgain(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		anonymous, stranger := at(""), at("", on(Reader, "other/*"))
		wantError(t, errorOf(f.SetRule(t.Context(), by(f.admin), doc("web/a"), Rule{Public: true})), core.ErrNotFound)
		must(f.write(f.admin, core.PutText, "web/a"))
		wantError(t, f.read(anonymous, "web/a"), core.ErrUnauthenticated)
		wantError(t, f.read(stranger, "web/a"), core.ErrForbidden)

		f.setRule("web/a", Rule{Public: true})
		wantError(t, f.read(anonymous, "web/a"), nil)
		wantError(t, f.read(stranger, "web/a"), nil)
		wantError(t, f.read(anonymous, "web/b"), core.ErrUnauthenticated)
		equal(t, "rules", must(f.Rules(f.admin)), []DocumentRule{{"web", "a", Rule{true, []string{}}}})

		must(f.write(f.admin, core.DeleteDocument, "web/a"))
		equal(t, "rules after the deletion", len(must(f.Rules(f.admin))), 0)
		must(f.write(f.admin, core.PutText, "web/a"))
		wantError(t, f.read(anonymous, "web/a"), core.ErrUnauthenticated)
		equal(t, "rule", must(f.Rule(f.admin, doc("web/a"))), Rule{Allow: []string{}})
	})
}

func TestAnAddressRuleBindsEveryRole(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		allow := []string{"10.1.0.0/16"}
		f.setRule("shop/a", Rule{Allow: allow}) // before the document exists
		must(f.write(f.admin, core.PutText, "shop/a"))
		reader := on(Reader, "shop/*")
		wantError(t, f.read(at("10.1.2.3", reader), "shop/a"), nil)
		wantError(t, f.read(at("10.2.0.0", reader), "shop/a"), core.ErrAddressRefused)
		wantError(t, f.read(at("", reader), "shop/a"), core.ErrAddressRefused)
		wantError(t, f.read(f.admin, "shop/a"), core.ErrAddressRefused)
		// The address grants nothing, and a caller without a role is not told of the rule.
		wantError(t, f.read(at("10.1.2.3"), "shop/a"), core.ErrUnauthenticated)
		wantError(t, f.read(at("10.2.0.0", on(Reader, "other/*")), "shop/a"), core.ErrForbidden)

		f.setRule("shop/a", Rule{Public: true, Allow: allow})
		wantError(t, f.read(at("10.1.2.3"), "shop/a"), nil)
		wantError(t, f.read(at("10.2.0.0"), "shop/a"), core.ErrAddressRefused)

		f.setRule("shop/a", Rule{})
		wantError(t, f.read(f.admin, "shop/a"), nil)
		equal(t, "records", len(f.records(ruleRecords)), 0)
	})
}

func TestOnlyADocumentsAdminSeesAndSetsItsRule(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		rule := Rule{Allow: []string{"localhost"}}
		for _, name := range []string{"shop/b", "web/a", "shop/a"} {
			f.setRule(name, rule)
		}
		owner := f.newUser("owner", on(Admin, "shop"), on(Editor, "*"))
		equal(t, "rules", must(f.Rules(owner)), []DocumentRule{{"shop", "a", rule}, {"shop", "b", rule}})
		wantError(t, errorOf(f.Rule(owner, doc("web/a"))), core.ErrForbidden)
		wantError(t, errorOf(f.SetRule(t.Context(), by(owner), doc("web/a"), Rule{})), core.ErrForbidden)
		wantError(t, errorOf(f.Rules(at("", on(Editor, "*")))), core.ErrForbidden)
		wantError(t, errorOf(f.SetRule(t.Context(), by(owner), doc("shop/*"), rule)), core.ErrInvalid)
		for _, allow := range [][]string{{"nowhere"}, slices.Repeat(rule.Allow, maxAllowed+1)} {
			wantError(t, errorOf(f.SetRule(t.Context(), by(owner), doc("shop/a"), Rule{Allow: allow})), core.ErrInvalid)
		}
	})
}

func TestSightChangesWithAddressRulesAndGrants(t *testing.T) {
	onCluster(t, func(t *testing.T, f *fixture) {
		dev := f.newUser("dev", on(Reader, "shop/a"))
		changed := func(namespace string) (revision uint64) {
			caller := must(f.Reauthenticate(dev))
			f.Store.Read(func(v core.State) { revision = VisibilityChanged(v, caller, namespace) })
			return revision
		}
		equal(t, "at first", changed("shop"), 0)
		ruled := f.setRule("shop/a", Rule{Allow: []string{"localhost"}})
		f.setRule("shop/a", Rule{Allow: []string{"localhost"}})
		equal(t, "after a rule, set twice", []uint64{changed("shop"), changed("web")}, []uint64{ruled.Revision, 0})
		granted := must(f.PutUser(t.Context(), by(f.admin), UserChange{Name: "dev", Grants: []Grant{on(Reader, "*")}}))
		equal(t, "after new grants", []uint64{changed("shop"), changed("web")}, []uint64{granted.Revision, granted.Revision})
	})
}
