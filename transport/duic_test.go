package transport_test

import (
	"strings"
	"testing"
)

const duicApps = "/api/v1/apps/"

// startShop returns the state of the profiles base and prod together.
func startShop(t *testing.T) (s *server, state string) {
	s = start(t)
	s.put("shop/mini", "db: none")
	s.put("shop/base", "db: {host: h1, port: 5432}\ntags: [a, b]\ndebug: true\n")
	return s, "v" + s.put("shop/prod.yml", "db: {host: h2}\ntags: [c]\ndebug: null\n")
}

func TestDuicMerges(t *testing.T) {
	t.Parallel()
	s, state := startShop(t)
	s.put("shop/dotted.properties", "db.port=1")
	s.put("shop/empty", "# nothing\n")
	for profiles, merged := range map[string]string{
		"base,prod":      `{"db":{"host":"h2","port":5432},"tags":["c"]}`,
		",base%2C,prod,": `{"db":{"host":"h2","port":5432},"tags":["c"]}`,
		"prod,base":      `{"db":{"host":"h1","port":5432},"tags":["a","b"],"debug":true}`,
		"base,prod,base": `{"db":{"host":"h1","port":5432},"debug":true,"tags":["a","b"]}`,
		"base,mini":      `{"db":"none","tags":["a","b"],"debug":true}`,
		"mini,base":      `{"db":{"host":"h1","port":5432},"tags":["a","b"],"debug":true}`,
		"base,dotted":    `{"db":{"host":"h1","port":1},"tags":["a","b"],"debug":true}`,
		"empty":          `{}`,
	} {
		s.get(duicApps + "shop/" + profiles).says(merged)
	}
	answer := s.get(duicApps + "shop/base,prod")
	equal(t, "state", answer.Header.Get("x-duic-config-state"), state)
	equal(t, "type", answer.Header.Get("Content-Type"), "application/json; charset=utf-8")
	s.get(duicApps + "states/shop/base,prod").says(`{"state":"` + state + `"}`)
}

func TestDuicLooksUpAKey(t *testing.T) {
	t.Parallel()
	s, _ := startShop(t)
	s.put("shop/odd", "a: false\nb: 0\nc: ''\nd:\ne: []\nf: {}\ng: off\nh.i: 1\n")
	for key, value := range map[string]string{
		"db": `{"host":"h1","port":5432}`, "tags": `["a","b"]`, "db.port": `{"value":5432}`, "h.i": `{"value":1}`,
		"a": `{"value":false}`, "b": `{"value":0}`, "c": `{"value":""}`, "d": `{}`, "e": `[]`, "f": `{}`, "g": `{"value":false}`,
		"missing": `{}`, "tags.0": `{}`, "tags%5B0%5D": `{}`, "db.host.port": `{}`,
	} {
		s.get(duicApps + "shop/base,odd/" + key).says(value)
	}
	equal(t, "state header", s.get(duicApps+"shop/base/db").Header.Get("x-duic-config-state"), "")
}

func TestDuicTypes(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, doc := range []struct{ name, text, merged string }{
		{"words.yml", `a: [yes, No, ON, off, True, y, oN, "on", 'no', !!str yes]`, `{"a":[true,false,true,false,true,"y","oN","on","no","yes"]}`},
		{"numbers.yml", "a: [1.10, 010, 0x1F, 22:22, 2024-03-05, 123456789012345678901234567890]", `{"a":[1.10,"010","0x1F","22:22","2024-03-05",123456789012345678901234567890]}`},
		{"nulls.yml", "a: [~, {b: ~, c: 1}]\nd: {e: ~, f: '${x}'}\non: 北京", `{"a":[null,{"c":1}],"d":{"f":"${x}"},"on":"北京"}`},
		{"alias.yml", "a: &a {b: on}\nc: {<<: *a}\nd: |-\n  on\n", `{"a":{"b":true},"c":{"b":true},"d":"on"}`},
		{"flat.properties", "a=on", `{"a":"on"}`},
		{"hocon.conf", `a = on, b = "on"`, `{"a":true,"b":"on"}`},
		{"object.json", `{"a":"on"}`, `{"a":"on"}`},
		{"table.toml", `a = "on"`, `{"a":"on"}`},
	} {
		s.put("shop/"+doc.name, doc.text)
		profile, _, _ := strings.Cut(doc.name, ".")
		s.get(duicApps + "shop/" + profile).says(doc.merged)
	}
	s.put("shop/switch.yml", "a: off")
	s.get(duicApps + "shop/switch,flat").says(`{"a":"on"}`)
	s.get("/v1/config/shop/switch").says(`{"a":"off"}`)
}

func TestDuicSources(t *testing.T) {
	t.Parallel()
	s, state := startShop(t)
	s.get("/api/v1/ssc/shop/base,prod").says(`{"name":"shop","profiles":["base","prod"],"propertySources":[` +
		`{"name":"shop_base","source":{"db.host":"h1","db.port":5432,"tags[0]":"a","tags[1]":"b","debug":true}},` +
		`{"name":"shop_prod","source":{"db.host":"h2","tags[0]":"c"}}],"state":"` + state + `"}`)
	version := s.put("shop/odd", "a: []\nb: {}\nc: [{d: on}]\ne: {'[f.g]': 1}\n")
	s.get("/api/v1/ssc/shop/odd").says(`{"name":"shop","profiles":["odd"],"propertySources":[` +
		`{"name":"shop_odd","source":{"c[0].d":true,"e[f.g]":1}}],"state":"v` + version + `"}`)
}

func TestDuicErrors(t *testing.T) {
	t.Parallel()
	s, _ := startShop(t)
	s.do("PUT /v1/docs/shop/notes?format=text", "words").is(200)
	for _, route := range []string{duicApps + "shop/%", duicApps + "shop/%/db", duicApps + "states/shop/%", "/api/v1/ssc/shop/%"} {
		at := func(profiles string) string { return strings.Replace(route, "%", profiles, 1) }
		s.get(at("base,typo")).is(400, `{"code":1000,"message":"there is no profile shop/typo`)
		s.get(at("a*")).is(400, `{"code":1000,`)
		equal(t, route, s.get(at(",")).is(400).Body, `{"code":999,"message":"the list of profiles is empty"}`+"\n")
		s.send("GET "+at("typo"), "").is(401, `{"code":401,`)
	}
	s.get(duicApps+"watches/shop/typo").is(400, `{"code":1000,`)
	s.get(duicApps+"shop/base,notes").is(400, `{"code":1005,`)
	s.send("GET /api/health", "").says(`{"status":"UP"}`)
}

func TestDuicTakesATokenForEachProfile(t *testing.T) {
	t.Parallel()
	s, _ := startShop(t)
	s.do("POST /v1/tokens", `{"name":"a","role":"reader","scopes":["shop/base"],"secret":"the-token-of-base"}`).is(200)
	s.do("POST /v1/tokens", `{"name":"b","role":"reader","scopes":["shop/prod.yml"],"secret":"the-token-of-prod"}`).is(200)
	const read, both = "GET " + duicApps + "shop/base,prod", "x-config-token: the-token-of-prod,other,the-token-of-base"
	s.send(read, "", both).is(200, "h2")
	s.send(read, "", "x-config-token: the-token-of-base").is(401, `{"code":401,`)
	s.do("PUT /v1/docs/shop/prod.yml/access", `{"public":true}`).is(200)
	s.send(read, "", "x-config-token: the-token-of-base").is(200, "h2")
	s.do("PUT /v1/docs/shop/base/access", `{"allow":["127.0.0.2"]}`).is(200)
	s.send(read, "", both, "X-Real-IP: 127.0.0.2").is(403, `{"code":403,`)
}

func TestDuicWatches(t *testing.T) {
	s, state := startShop(t)
	const watch = duicApps + "watches/shop/base,prod"
	// What clients send before they have a state, or hold from a duic server or another cluster.
	for _, query := range []string{"", "?state", "?state=", "?state=null", "?state=" + state[1:], "?state=v1", "?state=v999999"} {
		s.get(watch + query).says(`{"state":"` + state + `"}`)
	}
	for _, change := range []string{"PUT /v1/docs/shop/base", "PUT /v1/docs/shop/prod", "DELETE /v1/docs/shop/prod", "DELETE /v1/docs/shop/prod.yml"} {
		answer := s.meanwhile("GET "+watch+"?state="+state, "", s.admin)
		awaitInside(t, heldPoll)
		s.put("shop/mini", "unrelated: true")
		body := "a: 1"
		if strings.HasPrefix(change, "DELETE") {
			body = ""
		}
		state = "v" + s.do(change, body).field("version")
		answer().says(`{"state":"` + state + `"}`)
	}
	s.get(duicApps+"shop/base,prod").is(400, `{"code":1000,`)
}
