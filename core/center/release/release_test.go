package release_test

import (
	"fmt"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	. "github.com/keelson-config/keelson/core/center/internal/centertest"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/center/view"
)

const (
	prod      = "shop/prod.yaml"
	needsPort = `{"type":"object","required":["port"],"properties":{"port":{"type":"integer"}}}`
)

func step(n *Node) release.Step { return release.Step{Request: By(n.Admin), Doc: ID(prod)} }

func setSchema(t *testing.T, n *Node, target release.SchemaTarget, text *string) error {
	return Err(n.Schemas().Set(t.Context(), By(n.Admin), target, core.Condition{}, text))
}

func viewTarget(name string) release.SchemaTarget {
	return release.SchemaTarget{View: new(Must(view.Parse(name)))}
}

func propose(t *testing.T, n *Node, caller *access.Caller, change center.Change) string {
	change.Propose = true
	return Must(n.Publish(t.Context(), caller, change)).Proposal.ID
}

func decision(caller *access.Caller, id string) release.Decision {
	return release.Decision{Request: By(caller), Proposal: id}
}

func TestTheGuardBindsAWriteThatBypassesTheCenter(t *testing.T) {
	t.Parallel()
	n, ctx := Start(t), t.Context()
	put := func(value string) error { return Err(n.Store.Put(ctx, ID(prod), "port", value)) }
	n.Put(prod, "port: 1\n")

	Is(t, setSchema(t, n, release.SchemaTarget{Doc: ID(prod)}, new(needsPort)), nil)
	Is(t, put("eighty"), core.ErrSchema)
	Is(t, put("80"), nil)

	n.StartRollout(prod, "port: 2\n", 1)
	Must(n.Reviews().SetRequired(ctx, By(n.Admin), "shop", true))
	Is(t, put("81"), core.ErrRolloutInProgress)
	Must(n.Rollouts().Abort(ctx, step(n), ""))
	Is(t, put("81"), core.ErrReviewRequired)
	Must(n.Reviews().SetRequired(ctx, By(n.Admin), "shop", false))
	Is(t, put("81"), nil)
}

func TestASchemaCoversCandidatesAndSiblings(t *testing.T) {
	t.Parallel()
	n, target := Start(t), release.SchemaTarget{Doc: ID(prod)}
	n.Put(prod, "a: 1")
	Is(t, setSchema(t, n, target, new(needsPort)), core.ErrSchema)
	n.Put(prod, "port: 1")
	Is(t, setSchema(t, n, target, new(needsPort)), nil)

	candidate := Putting(prod, "a: 1")
	candidate.Rollout = &release.Plan{Audience: release.Audience{Percent: 1}}
	Is(t, Err(n.Publish(t.Context(), n.Admin, candidate)), core.ErrSchema)
	Is(t, Err(n.Publish(t.Context(), n.Admin, Putting("shop/prod", "a: 1"))), core.ErrSchema, "in the place of "+prod)

	Is(t, setSchema(t, n, target, nil), nil)
	Is(t, setSchema(t, n, target, nil), core.ErrNotFound)
	n.Put(prod, "a: 1")
}

func TestAViewsSchemaChecksTheMergedValues(t *testing.T) {
	t.Parallel()
	n := Start(t)
	n.Put("common/base.yaml", "port: 1")
	n.Put(prod, "a: 1")
	Is(t, setSchema(t, n, viewTarget("shop/common~base,prod"), new(needsPort)), nil)
	Is(t, Err(n.Publish(t.Context(), n.Admin, Putting("common/base.yaml", "b: 1"))), core.ErrSchema)
	n.Put(prod, "port: 2")
	n.Put("common/base.yaml", "b: 1")

	Equal(t, n.Schemas().List(n.Admin)[0].View, "shop/common~base,prod")
	Equal(t, n.Schemas().List(n.User("sam", access.Admin, "shop")), []release.SchemaInfo{})
}

func TestTheStepsOfARollout(t *testing.T) {
	t.Parallel()
	n, ctx := Start(t), t.Context()
	served := func() []string {
		return []string{n.Text(Client("a", "canary=yes"), prod), n.Text(Client("b", "zone=eu"), prod), n.Text(nil, prod)}
	}
	n.Put(prod, "a: 1")
	id := n.StartRollout(prod, "a: 2", 1)
	Equal(t, served(), []string{"a: 2", "a: 1", "a: 1"})

	Is(t, Err(n.Rollouts().Promote(ctx, release.Step{Request: By(n.User("rita", access.Reader, "shop")), Doc: ID(prod)})), core.ErrForbidden)
	Is(t, Err(n.Rollouts().Promote(ctx, release.Step{Request: By(n.Admin), Doc: ID(prod), Rollout: id + 1})), core.ErrRefused)

	Must(n.Rollouts().Widen(ctx, step(n), release.Audience{Labels: []string{"zone=eu"}}))
	Equal(t, served(), []string{"a: 2", "a: 2", "a: 1"})
	Must(n.Rollouts().Abort(ctx, step(n), "too slow"))
	Equal(t, served(), []string{"a: 1", "a: 1", "a: 1"})
	rollout, candidate, err := n.Rollouts().Get(n.Admin, ID(prod))
	Is(t, err, nil)
	Equal(t, []any{rollout.ID, rollout.State, rollout.Reason, *candidate}, []any{id, release.Aborted, "too slow", "a: 2"})

	n.StartRollout(prod, "a: 3", 1)
	Must(n.Rollouts().Promote(ctx, step(n)))
	Equal(t, served(), []string{"a: 3", "a: 3", "a: 3"})
	Equal(t, n.Rollouts().List(n.Admin)[0].State, release.Promoted)

	Must(n.Publish(ctx, n.Admin, center.Change{Ops: []core.Op{{Kind: core.DeleteDocument, ID: ID(prod)}}}))
	Equal(t, n.Rollouts().List(n.Admin), []release.Rollout{})
}

func TestRaisingAPercentageOnlyAddsCanaries(t *testing.T) {
	t.Parallel()
	few, many := Must(release.Audience{Percent: 10}.Canaries(7)), Must(release.Audience{Percent: 50}.Canaries(7))
	count := 0
	for i := range 2000 {
		if client := Client(fmt.Sprint("client-", i), ""); few.Include(client) {
			count++
			Equal(t, many.Include(client), true)
		}
	}
	if count < 150 || count > 250 {
		t.Errorf("10%% of 2000 clients came to %d", count)
	}
}

func TestAnApprovalTakesASecondPerson(t *testing.T) {
	t.Parallel()
	n, ctx := Start(t), t.Context()
	n.Put(prod, "a: 1")
	alice, bob := n.User("alice", access.Editor, "shop"), n.User("bob", access.Editor, "shop")
	Must(n.Reviews().SetRequired(ctx, By(n.Admin), "shop", true))
	id := propose(t, n, alice, Putting(prod, "a: 2"))
	Equal(t, n.Text(nil, prod), "a: 1")

	Is(t, Err(n.Reviews().Approve(ctx, decision(alice, id))), core.ErrForbidden, "a second person")
	Is(t, Err(n.Reviews().Approve(ctx, decision(n.User("rita", access.Reader, "shop"), id))), core.ErrForbidden)
	Is(t, Err(n.Reviews().Approve(ctx, decision(n.User("olga", access.Editor, "bank"), id))), core.ErrNotFound)
	Must(n.Reviews().Approve(ctx, decision(bob, id)))
	doc := Must(n.Current(bob, ID(prod)))
	Equal(t, []string{doc.Text, doc.Author}, []string{"a: 2", "alice, approved by bob"})
	Is(t, Err(n.Reviews().Decline(ctx, decision(bob, id))), core.ErrRefused, "approved by bob")
}

func TestAStaleProposalMustBeRenewed(t *testing.T) {
	t.Parallel()
	n, ctx := Start(t), t.Context()
	n.Put(prod, "a: 1\n")
	alice := n.User("alice", access.Editor, "shop")
	id := propose(t, n, alice, center.Change{Ops: []core.Op{{Kind: core.SetKey, ID: ID(prod), Key: "a", Text: "2"}}})
	n.Put(prod, "a: 1\nb: 1\n")
	Equal(t, n.Reviews().Proposals(alice)[0].Stale, true)
	Is(t, Err(n.Reviews().Approve(ctx, decision(n.Admin, id))), core.ErrVersionMismatch, "must renew it")
	Is(t, Err(n.Reviews().Renew(ctx, decision(n.Admin, id))), core.ErrForbidden)

	renewed := Must(n.Reviews().Renew(ctx, decision(alice, id))).Proposal
	Must(n.Reviews().Approve(ctx, decision(n.Admin, renewed.ID)))
	Equal(t, n.Text(nil, prod), "a: 2\nb: 1\n")
}

func TestARetryGetsTheSameProposal(t *testing.T) {
	t.Parallel()
	n, change := Start(t), Putting(prod, "a: 1")
	change.IdempotencyKey = "k"
	Equal(t, propose(t, n, n.Admin, change), propose(t, n, n.Admin, change))
	Equal(t, len(n.Reviews().Proposals(n.Admin)), 1)
}

// The literals here are stored data. records_test.go has the records that hold JSON.
func TestTheStoredFormOfPlainRecords(t *testing.T) {
	t.Parallel()
	n := Start(t)
	n.Put("common/base.yaml", "a: 0")
	n.Put(prod, "a: 1")
	Is(t, setSchema(t, n, release.SchemaTarget{Doc: ID(prod)}, new("{ }")), nil)
	Is(t, setSchema(t, n, viewTarget("shop/common~base, shop~prod"), new("{}")), nil)
	Is(t, setSchema(t, n, viewTarget("shop/prod"), new("{}")), nil)
	id := propose(t, n, n.Admin, Putting(prod, "a: 2"))
	n.StartRollout(prod, "a: 3", 1)
	Must(n.Reviews().SetRequired(t.Context(), By(n.Admin), "shop", true))

	stored := map[string]string{}
	n.Store.Read(func(state core.State) {
		for _, kind := range []string{"schema", "view-schema", "view-index", "proposed-text", "candidate", "review"} {
			for name, record := range state.Records(kind) {
				stored[kind+" "+name] = string(record.Value)
			}
		}
	})
	Equal(t, stored, map[string]string{
		"schema shop/prod.yaml":             "{ }",
		"view-schema shop/common~base,prod": "{}",
		"view-schema shop/prod":             "{}",
		"view-index common":                 "shop/common~base,prod",
		"view-index shop":                   "shop/common~base,prod\nshop/prod",
		"proposed-text " + id + "/0":        "a: 2",
		"candidate shop/prod.yaml":          "a: 3",
		"review shop":                       "",
	})
}
