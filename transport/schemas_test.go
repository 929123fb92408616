package transport_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/clients"
)

const poolSchema = `{"properties":{"pool":{"type":"integer","maximum":100}},"required":["pool"]}`

func (r reply) violates(want ...core.Violation) {
	r.t.Helper()
	var got []core.Violation
	must(0, json.Unmarshal([]byte(r.is(422, "schema_violation").field("violations")), &got))
	equal(r.t, r.call, got, want)
}

func tooLarge(document string, line int) core.Violation {
	return core.Violation{Document: document, Line: line, Key: "pool", Rule: "maximum", Problem: "must satisfy maximum: 100"}
}

const (
	guarded      = "default/prod.yaml"
	guardedSeata = "namespace=default&dataId=prod.yaml"
	badPool      = "name: a\npool: 500\n"
	goodPool     = "name: a\npool: 5\n"
)

// overwriting returns the header that lets a clone replace a document.
func overwriting(call string) string {
	if strings.Contains(call, "/clone") {
		return "If-Match: *"
	}
	return ""
}

// everyWrite gives the guarded document a good text, and returns the native calls, with their bodies, that would make it badPool.
func (s *server) everyWrite() map[string]string {
	old := s.put(guarded, badPool)
	s.put("other/source.yaml", badPool)
	s.put(guarded, goodPool)
	return map[string]string{
		"PUT /v1/docs/" + guarded:                               badPool,
		"PUT /v1/docs/" + guarded + "/keys/pool":                "500",
		"POST /v1/docs/" + guarded + "/rollback?version=" + old: "",
		"POST /v1/docs/other/source.yaml/clone?to=" + guarded:   "",
		"POST /v1/docs/" + guarded + "/rollout":                 `{"key":"pool","value":"500","percent":1}`,
		"POST /v1/txn": fmt.Sprintf(`{"ops":[{"op":"put","namespace":"other","dataId":"new","content":""},
			{"op":"put","namespace":"default","dataId":"prod.yaml","content":%q}]}`, badPool),
	}
}

func TestEveryWayOfWritingIsHeldToASchema(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"docs/" + guarded, "config/default/base,prod"} {
		s := start(t)
		writes := s.everyWrite()
		s.put("default/base.properties", "other=1")
		s.do("PUT /v1/"+target+"/schema", poolSchema).is(200)
		before := s.store.Revision()
		for call, body := range writes {
			s.do(call, body, overwriting(call)).violates(tooLarge(guarded, 2))
			s.do(flagged(call, "propose"), body, overwriting(call)).violates(tooLarge(guarded, 2))
			s.do(flagged(call, "dry-run"), body, overwriting(call)).is(200, `"ok":false`, `"line":2,"key":"pool","rule":"maximum"`, `"old":"5","new":"500"`)
		}
		s.do("DELETE /v1/docs/"+guarded+"/keys/pool", "").violates(core.Violation{Document: guarded, Key: "pool", Rule: "required", Problem: "is required"})
		s.do("PUT /v1/docs/"+guarded+"?format=text", badPool).is(422, "schema_violation")
		s.do("PUT /v1/docs/"+guarded+"?format=properties", "pool=500").violates(tooLarge(guarded, 1))
		s.do("PUT /v1/docs/"+guarded, goodPool+"---\nspring.config.activate.on-profile: prod\npool: 500\n---\nspring.config.activate.on-profile: dev\npool: 1\n").violates(tooLarge(guarded, 5))
		s.do("PUT /v1/docs/default/prod", badPool).violates(tooLarge("default/prod", 2))

		const told = "pool (default/prod.yaml, line 2) must satisfy maximum: 100"
		s.seataPut(guardedSeata, "pool", "500").is(200, `"success":false`, told)
		s.seataUpload("prod.yaml", "a.yml", badPool).is(200, `"success":false`, told)
		s.do("DELETE "+seataConfig+"delete?key=pool&"+guardedSeata, "").is(200, `"success":false`, "pool is required")
		equal(t, "revision after all those refusals", s.store.Revision(), before)

		s.seataPut(guardedSeata, "pool", "100").says(seataSuccess)
		s.get("/v1/" + target + "/schema").says(poolSchema)
		s.do("DELETE /v1/"+target+"/schema", "").is(200)
		s.do("DELETE /v1/"+target+"/schema", "").is(404)
		s.put(guarded, badPool)
		s.do("PUT /v1/"+target+"/schema", poolSchema).violates(tooLarge(guarded, 2))
		s.get("/v1/schemas").says(`{"schemas":[]}`)
	}
}

func TestADocumentsSchemaOutlivesItAndCoversItsStandIn(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod.yaml", goodPool)
	s.put("shop/prod.json", `{"pool":500}`)
	s.do("PUT /v1/docs/shop/prod/schema", poolSchema).is(404, "did you mean shop/prod.yaml")
	s.do("PUT /v1/docs/shop/prod.yaml/schema", "\ufeff"+poolSchema).is(200)
	s.do("DELETE /v1/docs/shop/prod.yaml", "").is(422, "in the place of shop/prod.yaml").violates(tooLarge("shop/prod.json", 1))
	s.do("PUT /v1/docs/shop/prod.json/schema", `{}`).is(200)
	s.do("DELETE /v1/docs/shop/prod.yaml", "").is(200)
	s.do("DELETE /v1/docs/shop/prod.json/schema", "").violates(tooLarge("shop/prod.json", 1))
	s.do("PUT /v1/docs/shop/prod.yaml", badPool).violates(tooLarge("shop/prod.yaml", 2))
	s.get("/v1/audit").is(200, `"action":"schema.set","target":"shop/prod.yaml"`)
}

func TestAViewsSchemaChecksTheMergedResult(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("common/base", "pool: 500")
	s.put("shop/prod", "pool: 5")
	s.do("PUT /v1/config/shop/common~base,prdo/schema", poolSchema).is(422, "no profile shop/prdo")
	s.do("PUT /v1/config/shop/common~base,shop~prod/schema", poolSchema).is(200)
	s.get("/v1/schemas").is(200, `"view":"shop/common~base,prod"`)
	s.do("DELETE /v1/docs/shop/prod/keys/pool", "").violates(tooLarge("common/base", 1))
	s.do("DELETE /v1/docs/common/base", "").is(422, "no profile common/base")
	s.do("POST /v1/txn", `{"ops":[{"op":"put","namespace":"shop","dataId":"prod","content":"a: 1"},{"op":"put","namespace":"common","dataId":"base","content":"pool: 7"}]}`).is(200)

	// Canaries and others must both be served something sound, whatever else is written meanwhile.
	s.put("shop/prod", "pool: 5")
	s.do("POST /v1/docs/shop/prod/rollout", `{"content":"a: 1","percent":1}`).is(200)
	s.do("PUT /v1/docs/common/base", "pool: 500").violates(tooLarge("common/base", 1))
	s.do("POST /v1/docs/common/base/rollout", `{"content":"pool: 500","percent":1}`).violates(tooLarge("common/base", 1))
	s.do("POST /v1/docs/shop/prod/rollout/abort", "").is(200)
	s.put("common/base", "pool: 500")

	half, _ := s.token("admin", "shop/*")
	s.send("PUT /v1/config/shop/common~base,prod/schema", `{}`, half).is(403)
}

func TestARefusalShowsNoKeyOfAnUnreadableDocument(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("vault/base", "merger-with-acme: 500")
	s.put("shop/prod", "strict: false")
	s.do("PUT /v1/config/shop/vault~base,prod/schema", `{"if":{"properties":{"strict":{"const":true}}},"then":{"additionalProperties":{"maximum":100}}}`).is(200)
	editor, _ := s.token("editor", "shop/*")
	for _, flag := range []string{"", "propose", "dry-run"} {
		s.do("PUT /v1/docs/shop/prod?"+flag, "strict: true\nown: 500").is(map[bool]int{true: 200, false: 422}[flag == "dry-run"], "merger-with-acme")
		answer := s.send("PUT /v1/docs/shop/prod?"+flag, "strict: true\nown: 500", editor)
		answer.is(answer.Status, "schema_violation", "own (shop/prod, line 2)", "a document that you may not read").hides("merger")
	}
}

func TestNoWritesLeaveAViewFailingItsSchema(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/base", "low: 1")
	s.put("shop/prod.json", `{"high":1}`)
	s.do("PUT /v1/config/shop/base,prod/schema", `{"required":["low","high"],"not":{"properties":{"low":{"minimum":5},"high":{"minimum":5}}}}`).is(200)
	var writers sync.WaitGroup
	var outcomes sync.Map
	for seed := range uint64(4) {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			for range 100 {
				doc, key, value := "/v1/docs/shop/"+pick("base", "base.yaml", "prod.yaml", "prod.json"), pick("low", "high"), pick("1", "9")
				write := [][2]string{
					{"PUT " + doc + "/keys/" + key, value}, {"PUT " + doc, fmt.Sprintf(`{%q: %s}`, key, value)}, {"DELETE " + doc + "/keys/" + key}, {"DELETE " + doc},
					{"POST " + doc + "/rollout", fmt.Sprintf(`{"key":%q,"value":%q,"labels":["only=%s"]}`, key, value, pick("a", "b"))},
					{"POST " + doc + "/rollout/promote"}, {"POST " + doc + "/rollout/abort"},
				}[random.IntN(7)]
				outcomes.Store(s.do(write[0], write[1]).Status, true)
				answer := s.get("/v1/config/shop/base,prod", "Keelson-Labels: "+pick("only=a", "only=b", "only=a,only=b", "no=ne"))
				var view struct{ Low, High int }
				if json.Unmarshal([]byte(answer.Body), &view) != nil || view.Low == 0 || view.High == 0 || view.Low+view.High == 18 {
					t.Errorf("seed %d, after %s: %s", seed, write, answer.Body)
				}
			}
		})
	}
	writers.Wait()
	for _, status := range []int{200, 409, 422} {
		if _, seen := outcomes.Load(status); !seen {
			t.Errorf("no write was answered %d", status)
		}
	}
}

func TestADryRunChangesNothingAndTellsWhoWouldGetTheChange(t *testing.T) {
	t.Parallel()
	s := start(t)
	version := s.put("shop/prod", "a: 1\nb: 1\n")
	s.put("shop/base", "c: 1\n")
	s.stream("view=shop/base,prod", s.admin, "Keelson-Client: web-1", "Keelson-Labels: zone=a")()
	s.stream("doc=shop/prod", s.admin, "Keelson-Client: web-2")()
	before := s.store.Revision()
	affected := func(answer reply) (names []string) {
		for _, holder := range decode[clients.List](answer).Clients {
			names = append(names, holder.Name)
		}
		equal(t, "count", answer.field("affected"), fmt.Sprint(len(names)))
		return names
	}

	answer := s.do("PUT /v1/docs/shop/prod?dry-run", "a: 2\n").is(200, `"ok":true`, `"version":`+version, `-b: 1`,
		`"keys":[{"key":"a","change":"changed","old":"1","new":"2"},{"key":"b","change":"removed","old":"1"}]`)
	equal(t, "clients", affected(answer), []string{"web-1", "web-2"})
	answer = s.do("POST /v1/txn?dry-run", `{"ops":[{"op":"delete","namespace":"shop","dataId":"prod"},{"op":"delete","namespace":"shop","dataId":"base"}]}`)
	equal(t, "clients of two documents", affected(answer), []string{"web-1", "web-2"})
	answer = s.do("POST /v1/docs/shop/prod/rollout?dry-run", `{"content":"a: 3","labels":["zone=a"]}`)
	equal(t, "canaries", affected(answer), []string{"web-1"})

	s.do("PUT /v1/docs/shop/prod?dry-run", "a: [").is(200, `"ok":false`, "invalid_content")
	s.do("PUT /v1/docs/shop/prod?dry-run", "a: 2", `If-Match: "1"`).is(200, `"ok":false`, "version_mismatch")
	s.do("PUT /v1/docs/shop/prod?dry-run=perhaps", "a: 2").is(400)
	equal(t, "revision", s.store.Revision(), before)

	s.do("PUT /v1/docs/shop/prod/access", `{"allow":["10.0.0.1"]}`).is(200)
	s.do("PUT /v1/docs/shop/prod/keys/a?dry-run", "2").is(403, "address_refused")
}

func TestSchemaWritesTakeAConditionOnTheSchema(t *testing.T) {
	t.Parallel()
	s := start(t)
	document := s.put(guarded, goodPool)
	for _, path := range []string{"/v1/docs/" + guarded + "/schema", "/v1/config/default/prod/schema"} {
		s.do("PUT "+path, poolSchema, "If-Match: "+document).is(412, "has no schema")
		first := s.do("PUT "+path, poolSchema, "If-None-Match: *").is(200).field("version")
		equal(t, "the tag", s.get(path).Header.Get("ETag"), `"`+first+`"`)
		s.do("PUT "+path, "{}", `If-Match: "0"`).is(412, "at version "+first)
		second := s.do("PUT "+path, "{}", "If-Match: "+first, "Idempotency-Key: "+path).is(200).field("version")
		equal(t, "a retry", s.do("PUT "+path, "{}", "If-Match: "+first, "Idempotency-Key: "+path).is(200).field("version"), second)
		s.do("PUT "+path, poolSchema, "If-Match: "+first).is(412, "at version "+second)
		s.do("DELETE "+path, "", "If-Match: "+first).is(412)
		s.get(path).says("{}")
		s.do("DELETE "+path, "", "If-Match: "+second).is(200)
	}
}

func TestNoWriteIgnoresACondition(t *testing.T) {
	t.Parallel()
	s := start(t)
	version := s.put("vault/prod", "key: hidden")
	before := s.store.Revision()
	for _, route := range s.routes() {
		if method, path, _ := strings.Cut(route, " "); method != "GET" && method != "HEAD" && strings.HasPrefix(path, "/v1/") && path != "/v1/login" && path != "/v1/cluster/verify" {
			call, body, header := s.aimed(route, "none", "none", version)
			if answer := s.send(call, body, header, s.admin, `If-Match: "999"`); answer.Status != 412 {
				answer.is(400, "takes no If-Match")
			}
		}
	}
	equal(t, "revision", s.store.Revision(), before)
}
