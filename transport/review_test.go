package transport_test

import (
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func (s *server) requireReview(namespace string) {
	s.t.Helper()
	s.do("PUT /v1/review/"+namespace, `{"required":true}`).is(200)
}

func (s *server) decide(id, verb string, headers ...string) reply {
	s.t.Helper()
	return s.send("POST /v1/proposals/"+id+"/"+verb, "", headers...)
}

func TestNoRouteBypassesReview(t *testing.T) {
	t.Parallel()
	s := start(t)
	writes := s.everyWrite()
	writes["DELETE /v1/docs/"+guarded], writes["DELETE /v1/docs/"+guarded+"/keys/pool"] = "", ""
	bob := s.user("bob", "editor", "*")
	s.requireReview("default")
	before := s.store.Revision()
	for call, body := range writes {
		s.do(call, body, overwriting(call)).is(409, "review_required")
		s.do(flagged(call, "dry-run"), body, overwriting(call)).is(200, `"ok":true`, `"reviewRequired":true`)
	}
	s.do("PUT /v1/docs/default/prod", "hides: it").is(409, "review_required")
	s.everySeataWriteFails("approval")
	s.send("PUT /v1/review/default", `{"required":false}`, bob).is(403)
	equal(t, "revision", s.store.Revision(), before)

	// Each of them can be proposed instead, and then does what its preview showed.
	for call, body := range writes {
		id := s.propose(call, body, s.admin, overwriting(call))
		s.get("/v1/docs/" + guarded).says(goodPool)
		changes := decode[struct {
			Preview struct{ Changes []struct{ Content string } }
		}](s.send("GET /v1/proposals/"+id, "", bob)).Preview.Changes
		s.decide(id, "approve", bob).is(200)
		s.do("POST /v1/docs/"+guarded+"/rollout/promote", "")
		if shown, now := changes[len(changes)-1].Content, s.get("/v1/docs/"+guarded); shown == "" {
			now.is(404)
		} else {
			now.says(shown)
		}
		s.decide(s.propose("PUT /v1/docs/"+guarded, goodPool, bob), "approve", s.admin).is(200)
	}
	s.do("PUT /v1/review/default", `{"required":false}`).is(200)
	s.put(guarded, "free: again")
	s.get("/v1/audit").is(200, "review.require", "review.lift")
}

func TestAnApprovalTakesASecondPerson(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1\n")
	s.requireReview("shop")
	alice, bob := s.user("alice", "admin", "shop/prod"), s.user("bob", "editor", "shop/*")
	reader := s.user("reader", "reader", "*")
	tokenOf := func(maker string) string {
		return "Authorization: Bearer " + s.send("POST /v1/tokens", `{"name":"ci","role":"admin","scopes":["shop/prod"]}`, maker).is(200).field("token")
	}
	for _, author := range []string{alice, tokenOf(alice), tokenOf(tokenOf(alice))} {
		s.decide(s.propose("PUT /v1/docs/shop/prod", "a: 2\n", author), "approve", alice).is(403, "a second person")
	}
	id := s.propose("PUT /v1/docs/shop/prod?message=more&format=yml", "a: 2\n", alice)
	s.decide(id, "approve", tokenOf(s.admin)).is(403, "is a token")
	s.decide(id, "approve", reader).is(403)
	s.send("GET /v1/proposals/"+id, "", bob).is(200, `-a: 1\n+a: 2`, `"old":"1","new":"2"`)
	version := s.send("POST /v1/proposals/"+id+"/approve", `{"comment":"fine"}`, bob).is(200).field("version")
	s.get("/v1/docs/shop/prod/history").is(200, `{"version":`+version+`,"author":"alice, approved by bob"`, `"message":"more"`)
	s.get("/v1/proposals/"+id).is(200, `"state":"approved"`, `"decidedBy":"bob"`, `"comment":"fine"`)
	s.decide(id, "approve", s.admin).is(409, "approved by bob")

	// One who may not read every document of a proposal does not learn of it.
	both := s.propose("POST /v1/txn", `{"ops":[{"op":"delete","namespace":"shop","dataId":"prod"},{"op":"put","namespace":"vault","dataId":"x","content":"","format":"yml"}]}`, s.admin)
	s.decide(both, "approve", bob).is(404)
	s.send("GET /v1/proposals", "", bob).is(200, id).hides(both)
}

func TestAProposalWhoseBaseHasMovedMustBeRenewed(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1\n")
	s.requireReview("shop")
	alice, bob := s.user("alice", "editor", "shop/*"), s.user("bob", "editor", "shop/*")
	first := s.propose("PUT /v1/docs/shop/prod/keys/a", "2", alice, "Idempotency-Key: p")
	equal(t, "id of a retry", s.propose("PUT /v1/docs/shop/prod/keys/a", "2", alice, "Idempotency-Key: p"), first)
	second := s.propose("PUT /v1/docs/shop/prod/keys/b", "3", alice)
	version := s.decide(first, "approve", bob, "Idempotency-Key: a").is(200).field("version")
	equal(t, "version of a retry", s.decide(first, "approve", bob, "Idempotency-Key: a").is(200).field("version"), version)

	s.get("/v1/proposals/"+second).is(200, `"stale":true`)
	s.decide(second, "approve", bob).is(412, "renew")
	s.decide(second, "renew", bob).is(403, "only alice")
	renew := func() string {
		return decode[struct{ Proposal release.Proposal }](s.decide(second, "renew", alice, "Idempotency-Key: r")).Proposal.ID
	}
	renewed := renew()
	equal(t, "id of a retry", renew(), renewed)
	s.decide(second, "approve", bob).is(409, "renewed")

	// A schema that came meanwhile still holds.
	s.do("PUT /v1/docs/shop/prod/schema", `{"maxProperties":1}`).is(200)
	s.decide(renewed, "approve", bob).is(422, "maxProperties")
	s.do("DELETE /v1/docs/shop/prod/schema", "").is(200)
	s.decide(renewed, "approve", bob).is(200)
	s.get("/v1/docs/shop/prod").says("a: 2\nb: 3\n")

	for state, who := range map[string]string{"withdrawn": alice, "declined": bob} {
		id := s.propose("DELETE /v1/docs/shop/prod", "", alice)
		s.decide(id, "decline", who).is(200)
		s.decide(id, "approve", bob).is(409, state)
	}
}

func TestOnlyOneDecisionOnAProposalHolds(t *testing.T) {
	t.Parallel()
	s := start(t)
	bob := s.user("bob", "editor", "*")
	for range 10 {
		s.put("shop/prod", "a: 1")
		id := s.propose("PUT /v1/docs/shop/prod", "a: 2", bob)
		approval, refusal := s.meanwhile("POST /v1/proposals/"+id+"/approve", "", s.admin), s.meanwhile("POST /v1/proposals/"+id+"/decline", "", s.admin)
		approved := approval().Status == 200
		equal(t, "whether it was declined", refusal().Status == 200, !approved)
		equal(t, "whether it was published", s.get("/v1/docs/shop/prod").Body == "a: 2", approved)
	}
}

func TestRolloutsUnderReview(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1")
	bob := s.user("bob", "editor", "shop/*")
	const plan = `{"content":"a: 2","labels":["ring=first"]}`
	s.do("POST "+rolloutOfProd, plan).is(200)
	s.requireReview("shop")
	s.do("POST "+rolloutOfProd+"/widen", `{"percent":100}`).is(409, "began before shop required review")
	s.do("POST "+rolloutOfProd+"/promote", "").is(409, "review_required")
	s.do("POST "+rolloutOfProd+"/abort", "").is(200)

	id := s.propose("POST "+rolloutOfProd, plan, s.admin)
	s.get("/v1/config/shop/prod", canaryLabel).says(`{"a":1}`)
	s.decide(id, "approve", bob).is(200)
	s.get("/v1/config/shop/prod", canaryLabel).says(`{"a":2}`)
	s.get("/v1/config/shop/prod").says(`{"a":1}`)
	s.get(rolloutOfProd).is(200, `"author":"admin","approvedBy":"bob"`)
	s.do("POST "+rolloutOfProd+"/widen", `{"percent":50}`).is(200)
	s.do("POST "+rolloutOfProd+"/promote", "").is(200)
	s.get("/v1/docs/shop/prod").says("a: 2")
}

func TestAFullStoreTakesNoCandidateOrProposalButAnAbort(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1")
	s.put("shop/base", "a: 1")
	s.do("POST "+rolloutOfProd, `{"content":"a: 2","percent":1}`).is(200)
	capacity := func(bytes string) {
		must(s.store.Commit(t.Context(), core.Write{Records: []core.RecordOp{{ID: core.RecordID{Kind: storefmt.CapacityRecords, Name: "small"}, Value: []byte(bytes)}}}))
	}
	capacity("100000")
	large := "a: " + strings.Repeat("x", 60_000)
	s.propose("PUT /v1/docs/shop/base", large, s.admin)
	s.do("PUT /v1/docs/shop/base?propose", large).is(413, "capacity_exceeded")
	s.do("POST /v1/docs/shop/base/rollout", `{"content":"`+large+`","percent":1}`).is(413, "capacity_exceeded")
	capacity("1")
	s.do("POST "+rolloutOfProd+"/abort", "").is(200)
}
