package access

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/keelson-config/keelson/core"
)

// The model is the highest role on each document, from a table of what each scope covers.
// Some names are prefixes of others, and z stands for all that no scope names.
func TestScopesAgreeWithAModel(t *testing.T) {
	t.Parallel()
	documents := []string{"a/x", "a/xy", "a/z", "ab/x", "ab/z", "z/z"}
	covered := map[string][]string{
		"*": documents, "*/*": documents,
		"a": documents[:3], "a/*": documents[:3], "ab": documents[3:5], "ab/*": documents[3:5],
		"a/x": {"a/x"}, "a/xy": {"a/xy"}, "ab/x": {"ab/x"},
	}
	scopes := []string{"*", "*/*", "a", "a/*", "ab", "ab/*", "a/x", "a/xy", "ab/x", "a/x", "a/xy", "ab/x"}
	roles := []Role{Reader, Editor, Admin}
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		caller, highest := &Caller{Name: "someone"}, map[string]int{}
		for range random.IntN(4) {
			rank := 1 + random.IntN(len(roles))
			grant := Grant{Role: roles[rank-1]}
			for range 1 + random.IntN(2) {
				scope := scopes[random.IntN(len(scopes))]
				grant.Scopes = append(grant.Scopes, scope)
				for _, name := range covered[scope] {
					highest[name] = max(highest[name], rank)
				}
			}
			caller.Grants = append(caller.Grants, must(grant.normalized()))
		}
		check := func(question, subject string, got, want bool) {
			if got != want {
				t.Fatalf("seed %d: with %v, %s %s: got %t", seed, caller.Grants, question, subject, got)
			}
		}
		onAll := func(names []string, rank int) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return highest[name] < rank })
		}

		for i, role := range roles {
			for _, name := range documents {
				check(string(role)+" on", name, caller.Require(role, doc(name)) == nil, highest[name] > i)
			}
			for _, scope := range []string{"*", "a/*", "ab/*"} {
				check(string(role)+" on", scope, caller.May(role, doc(scope)), onAll(covered[scope], i+1))
			}
		}
		check("admin of", "everything", caller.RequireSuperuser() == nil, onAll(documents, 3))
		for _, namespace := range []string{"a", "ab"} {
			narrowed := caller.Narrow([]core.DocID{doc(namespace + "/*")})
			reaches := false
			for _, name := range documents {
				readable := highest[name] > 0 && doc(name).Namespace == namespace
				selected := slices.Contains(narrowed, doc(name)) || slices.Contains(narrowed, doc(doc(name).Namespace+"/*"))
				check("narrowing "+namespace+" selects", name, selected, readable)
				reaches = reaches || readable
			}
			check("reaches", namespace, caller.Reaches(namespace), reaches)
		}
	}
}
