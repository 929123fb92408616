package transport_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/core/center/release"
)

const (
	rolloutOfProd = "/v1/docs/shop/prod/rollout"
	canaryLabel   = "Keelson-Labels: ring=first"
)

func (s *server) rollout() release.Rollout {
	s.t.Helper()
	return decode[release.Rollout](s.get(rolloutOfProd))
}

// served requires every route that applications read from to give one colour, and one version where it tells any.
func (s *server) served(colour, version string, headers ...string) {
	s.t.Helper()
	const seataProd = "namespace=shop&dataId=prod"
	for path, versioned := range map[string]string{
		"/v1/config/shop/prod":                      "",
		"/v1/config/shop/prod?key=colour":           "",
		"/v1/config/shop/prod?explain":              `"version":` + version,
		"/v1/watch?doc=shop/prod":                   `"version":` + version,
		"/v1/watch?doc=shop/*":                      `"version":` + version,
		"/v1/watch?view=shop/prod":                  `"version":` + version,
		seataConfig + "getAll?" + seataProd:         `"version":` + version,
		seataConfig + "get?key=colour&" + seataProd: "",
		"/api/v1/apps/shop/prod":                    "",
		"/api/v1/apps/shop/prod/colour":             "",
		"/api/v1/ssc/shop/prod":                     "",
		"/spring/shop/prod":                         `"version":"` + version,
		"/spring/shop-prod.yml":                     "",
	} {
		s.get(path, headers...).is(200, colour, versioned)
	}
	s.get("/api/v1/apps/states/shop/prod", headers...).says(`{"state":"v` + version + `"}`)
}

func TestEachStepOfARolloutThroughEveryReadRoute(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("PUT /v1/docs/shop/prod/keys/colour", "red").is(200)
	last := s.lastRevision()
	stream := s.stream("doc=shop/prod&after="+last, s.admin, canaryLabel)
	stream()
	const second = "Keelson-Labels: zone=a, ring = second"
	var id string
	for _, step := range []struct{ path, body, first, second, others string }{
		{"", `{"content":"colour: blue","labels":["ring=first"]}`, "blue", "red", "red"},
		{"/widen", `{"labels":["ring=second"]}`, "blue", "blue", "red"},
		{"/abort", `{"reason":"too cold"}`, "red", "red", "red"},
		{"", `{"key":"colour","value":"green","labels":["ring=first"]}`, "green", "red", "red"},
		{"/widen", `{"addresses":["localhost"]}`, "green", "green", "green"},
		{"/promote", "", "green", "green", "green"},
	} {
		seata := s.meanwhile("POST "+seataConfig+"watch", "namespace=shop&dataId=prod&version="+last, formType, s.admin)
		duic := s.meanwhile("GET /api/v1/apps/watches/shop/prod?state=v"+last, "", s.admin)
		version := s.do("POST "+rolloutOfProd+step.path, step.body).is(200).field("version")
		equal(t, "version after "+step.path, version, strconv.Itoa(must(strconv.Atoi(last))+1))
		seata().is(200)
		duic().says(`{"state":"v` + version + `"}`)
		if last = version; step.path == "" {
			id = version
		}
		active := s.rollout().State == release.Active
		if event := stream(); !strings.Contains(event, step.first) || strings.Contains(event, `"candidates":[`+id+`]`) != active {
			t.Fatalf("after %s, the canary's stream has %s", step.path, event)
		}
		// Twice, so that each group meets what the other has left in the caches.
		for range 2 {
			s.served(step.first, version, canaryLabel)
			s.served(step.others, version)
		}
		s.served(step.second, version, second)
		if active {
			equal(t, "candidates", s.get("/v1/config/shop/prod", canaryLabel).Header.Get("Keelson-Candidates"), id)
			for _, path := range []string{"/v1/config/shop/prod?stable", "/v1/watch?doc=shop/prod&stable", "/v1/docs/shop/prod", "/v1/docs/shop/prod/keys"} {
				s.get(path, canaryLabel).is(200, "red").hides("candidates")
			}
		}
	}
	s.get(rolloutOfProd).is(200, `"id":`+id, `"state":"promoted"`).hides("content")
	s.get("/v1/docs/shop/prod/history").is(200, "Abort the rollout: too cold", "Widen the rollout to ring=first, ring=second", "Promote the rollout")
}

func TestAnOrdinaryWriteDuringARolloutIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	writes := s.everyWrite()
	writes["DELETE /v1/docs/"+guarded] = ""
	s.do("POST /v1/docs/"+guarded+"/rollout", `{"content":"pool: 6","percent":1}`).is(200)
	before := s.store.Revision()
	for call, body := range writes {
		s.do(call, body, overwriting(call)).is(409, "rollout_in_progress")
	}
	s.everySeataWriteFails("rollout in progress")
	equal(t, "revision", s.store.Revision(), before)

	s.do("POST /v1/docs/"+guarded+"/rollout/abort", "").is(200)
	s.get("/v1/docs/"+guarded+"/rollout").is(200, `"content":"pool: 6"`)
	s.do("DELETE /v1/docs/"+guarded, "").is(200)
	s.get("/v1/rollouts").says(`{"rollouts":[]}`)
}

func (s *server) everySeataWriteFails(mention string) {
	s.t.Helper()
	s.seataPut(guardedSeata, "pool", "7").is(200, `"success":false`, mention)
	s.seataUpload("prod.yaml", "a.yml", badPool).is(200, `"success":false`, mention)
	s.do("DELETE "+seataConfig+"delete?key=pool&"+guardedSeata, "").is(200, `"success":false`, mention)
	s.do("DELETE "+seataConfig+"deleteAll?"+guardedSeata, "").is(200, `"success":false`, mention)
}

func TestRolloutsThatAreRefusedAndStepsThatAreRepeated(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("POST "+rolloutOfProd, `{"content":"a: 2","percent":1}`).is(404, "publish a first one")
	s.put("shop/prod", "a: 1")
	for body, mention := range map[string]string{
		`"content":"a: 2"`:                             "who the canaries are",
		`"content":"a: 2","percent":101`:               "0 to 100",
		`"content":"a: 2","labels":["first"]`:          "KEY=VALUE",
		`"content":"a: 2","addresses":["there"]`:       "there",
		`"content":"a: 2","percent":1,"threshold":101`: "threshold",
		`"percent":1`: "content",
	} {
		s.do("POST "+rolloutOfProd, "{"+body+"}").is(400, mention)
	}
	s.do("POST "+rolloutOfProd, `{"content":"a: [","percent":1}`).is(422, "invalid_content")
	s.do("POST "+rolloutOfProd, `{"content":"a: 2","percent":1}`, `If-Match: "1"`).is(412)
	s.do("POST "+rolloutOfProd+"/promote", "").is(409, "no rollout in progress")

	// Retries that overtake one another all get the first's answer.
	repeat := func(path, body string) {
		want := strconv.FormatUint(s.store.Revision()+1, 10)
		var tries []func() reply
		for range 4 {
			tries = append(tries, s.meanwhile("POST "+rolloutOfProd+path, body, s.admin, "Idempotency-Key: k"+path))
		}
		for _, try := range tries {
			equal(t, "version of "+path, try().is(200).field("version"), want)
		}
	}
	repeat("", `{"content":"a: 2","percent":10}`)
	repeat("/widen", `{"percent":20}`)
	s.do("POST "+rolloutOfProd+"/widen", `{"percent":5}`).is(400, "only widen")
	s.do("POST "+rolloutOfProd+"/promote?rollout=1", "").is(409, "not 1")
	s.do("POST "+rolloutOfProd+"/abort", "", "Idempotency-Key: k/widen").is(409, "idempotency_key_reused")
	repeat("/promote", "")
	s.get("/v1/docs/shop/prod").says("a: 2")
}

func TestARolloutThatRacesWithWritesLosesNone(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1\n")
	for round := range 10 {
		key := fmt.Sprint("k", round)
		write := s.meanwhile("PUT /v1/docs/shop/prod/keys/"+key, "1", s.admin)
		s.do("POST "+rolloutOfProd, `{"key":"a","value":"2","percent":1}`).is(200)
		status := write().Status
		written := status == 200
		equal(t, "whether it was refused for the rollout", status == 409, !written)
		s.do("POST "+rolloutOfProd+"/promote", "").is(200)
		equal(t, "whether "+key+" is there", s.get("/v1/docs/shop/prod/keys/"+key).Status == 200, written)
	}
}

func TestAPercentageOnlyGrowsAndIsNearItsShare(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: stable")
	const clients = 400
	var canaries []int
	path, body := "", `"content":"a: candidate",`
	for _, percent := range []int{10, 50, 100} {
		s.do("POST "+rolloutOfProd+path, fmt.Sprintf(`{%s"percent":%d}`, body, percent)).is(200)
		path, body = "/widen", ""
		var now []int
		for i := range clients {
			if strings.Contains(s.get("/api/v1/apps/shop/prod", fmt.Sprint("Keelson-Client: web-", i)).Body, "candidate") {
				now = append(now, i)
			} else if slices.Contains(canaries, i) {
				t.Errorf("web-%d is no longer a canary at %d%%", i, percent)
			}
		}
		if off := len(now)*100/clients - percent; off < -6 || off > 6 || percent == 100 && off != 0 {
			t.Errorf("%d of %d clients are canaries at %d%%", len(now), clients, percent)
		}
		canaries = now
	}
}

func rejection(subject, id string) string {
	return `{` + subject + `,"version":` + id + `,"candidates":[` + id + `],"status":"rejected","reason":"pool too small"}`
}

func (s *server) report(report string, headers ...string) reply {
	s.t.Helper()
	return s.send("POST /v1/reports", `{"reports":[`+report+`]}`, headers...)
}

func TestWhichRejectionsCount(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1")
	s.do("PUT /v1/docs/shop/prod/access", `{"public":true}`).is(200)
	reader, _ := s.token("reader", "shop/*")
	stranger, _ := s.token("reader", "other/*")
	const plan, doc, web1 = `{"content":"a: 2","labels":["ring=first"],"threshold":2}`, `"doc":"shop/prod"`, "Keelson-Client: web-1"
	earlier := s.do("POST "+rolloutOfProd, plan).is(200).field("version")
	s.do("POST "+rolloutOfProd+"/abort", "").is(200)
	id := s.do("POST "+rolloutOfProd, plan).is(200).field("version")

	s.report(rejection(doc, id), web1, canaryLabel).is(401)
	s.report(rejection(doc, id), reader, canaryLabel).is(400, "Keelson-Client")
	s.report(rejection(doc, id), stranger, web1, canaryLabel).is(200)
	s.report(rejection(doc, id), reader, web1).is(200)
	s.report(rejection(doc, earlier), reader, web1, canaryLabel).is(200)
	s.report(`{`+doc+`,"version":`+id+`,"status":"rejected"}`, reader, web1, canaryLabel).is(200)
	s.report(strings.Replace(rejection(doc, id), "rejected", "applied", 1), reader, web1, canaryLabel).is(200)
	equal(t, "revision after reports that do not count", s.lastRevision(), id)

	// One that is refused does not stop the next, and one client counts once.
	s.report(rejection(`"doc":"vault/prod"`, id)+","+rejection(doc, id), reader, web1, canaryLabel).is(403)
	equal(t, "rejections", len(s.rollout().Rejections), 1)
	s.report(rejection(doc, id), reader, web1, canaryLabel).is(200)
	equal(t, "state below the threshold", s.rollout().State, release.Active)

	// The candidate is the same one after a step.
	s.do("POST "+rolloutOfProd+"/widen", `{"percent":1}`).is(200)
	s.report(rejection(`"view":"shop/prod"`, id), reader, "Keelson-Client: web-2", canaryLabel).is(200)
	s.get(rolloutOfProd).is(200, `"state":"aborted"`, `"endedBy":"keelson"`, `"reason":"rejected by web-2 and 1 more: pool too small"`)
	s.get("/v1/config/shop/prod", canaryLabel).says(`{"a":1}`)
}

func TestManyRejectionsAtOnceMakeOneAbort(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1")
	id := s.do("POST "+rolloutOfProd, `{"content":"a: 2","percent":100}`).is(200).field("version")
	var canaries sync.WaitGroup
	for i := range 20 {
		canaries.Go(func() {
			if answer := s.report(rejection(`"doc":"shop/prod"`, id), s.admin, fmt.Sprint("Keelson-Client: web-", i)); answer.Status != 200 {
				t.Error(answer.Body)
			}
		})
	}
	canaries.Wait()
	equal(t, "state", s.rollout().State, release.Aborted)
	equal(t, "revision", s.lastRevision(), strconv.Itoa(must(strconv.Atoi(id))+1))
}
