package transport_test

import (
	"encoding/base64"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport"
)

const onProfile = "spring.config.activate.on-profile"

func TestEveryPartIsSeen(t *testing.T) {
	t.Parallel()
	s := start(t)
	object := func(name, url string) string { return "kind: Pod\nmetadata: {name: " + name + "}\nurl: " + url + "\n" }
	for doc, c := range map[string]struct{ text, part, in string }{
		"shop/default.yml":        {"url: dev\n---\n" + onProfile + ": prod\nurl: OLD\n", "2", `"part":2,"condition":"prod"`},
		"shop/default.properties": {"url=dev\n#---\n" + onProfile + "=prod\nurl=OLD\n", "2", `"part":2,"condition":"prod"`},
		"shop/pods.yml":           {object("a", "OLD") + "---\n" + object("b", "dev"), "1", `"part":1`},
	} {
		path := "/v1/docs/" + doc
		first := s.put(doc, c.text)
		change := `"keys":[{"key":"url","change":"changed","old":"OLD","new":"db7",` + c.in + `}]`
		s.do("PUT "+path+"?dry-run", strings.Replace(c.text, "OLD", "db7", 1)).is(200, change)
		second := s.do("PUT "+path+"/keys/url?part="+c.part, "db7").field("version")
		s.get(path+"/diff").is(200, change)
		s.get("/v1/search?q=db7").is(200, `{"key":"url","value":"db7",`+c.in+`}`)
		s.get(path+"/blame?key=url").is(200, c.in+`,"version":`+second, `"version":`+first)
		s.get(path+"/keys?parts").is(200, `{`+c.in+`,"key":"url","value":"db7"}`)
		s.get(path + "/keys/url?part=" + c.part).says("db7")
		s.get(path + "/keys/url").says("dev")
		s.do("PUT "+path+"/schema", `{"properties": {"url": {"enum": ["dev"]}}}`).is(422, "url")
		s.do("DELETE "+path, "").is(200)
	}
}

func TestADefaultLeavesAProfilesValue(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/base", onProfile+": live\nport: 443")
	s.get("/v1/docs/shop/base/keys/port").is(404, "--part 1")
	s.do("PUT /v1/docs/shop/base/keys/port", "8080").is(200)
	s.get("/v1/config/shop/base,live").says(`{"port":443}`)
	s.get("/v1/config/shop/base").says(`{"port":8080}`)
}

func TestAProposalKeepsItsPartAndType(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/base", "v: 1\n---\nv: 2\n")
	id := s.propose("PUT /v1/docs/shop/base/keys/v?part=1&string", "1.10", s.admin)
	s.send("POST /v1/proposals/"+id+"/approve", "", s.user("second", "editor", "shop")).is(200)
	s.get("/v1/docs/shop/base").is(200, "v: \"1.10\"\n---\nv: 2\n")
}

func TestOnlyDuicTakesAnEmptyHeadingForNull(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/base", "t:\n  v: 1\npassword: dev")
	s.put("shop/prod", "t:\n#  v: 2\npassword:")
	for range 3 { // the later rounds come from caches, which the two must not share
		s.get("/v1/config/shop/base,prod?format=env").is(200, "T_V=1\nPASSWORD=\n")
		s.get("/v1/config/shop/base,prod?key=t").says(`{"v":1}`)
		s.get("/api/v1/apps/shop/base,prod").says(`{}`)
		s.get("/api/v1/apps/shop/base,prod/t").says(`{}`)
	}
}

func TestWhatSpringWouldMisreadIsNotPublished(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("PUT /v1/docs/shop/default.yml", "a: 1\nspring.config.import: more.yml").is(422, "as a profile of its own", `"line":2`)
	s.put("shop/default.yml", "a: 1")
	s.do("PUT /v1/docs/shop/default.yml/keys/spring.config.import", "more.yml").is(422, "as a profile of its own")
	s.do("POST /v1/docs/shop/default.yml/draft", `{"content": "spring.config.import: x"}`).is(200, `"fault"`)
	s.do("PUT /v1/docs/shop/default.yml/keys/a", "{cipher}0a1b").is(200, "only a client with the key")
}

func TestABinaryDocument(t *testing.T) {
	t.Parallel()
	const bytes, other = "\xff\xfe\x00\x01\r\n\x80", "\xef\xbb\xbfab"
	encoded := base64.StdEncoding.EncodeToString([]byte(bytes))
	s := start(t, func(_ *transport.Options, limits *core.Limits) { limits.DocumentSize = 1000 })
	is := func(doc, want string) {
		t.Helper()
		reply := s.get("/v1/docs/" + doc).is(200)
		equal(t, doc, reply.Body, want)
		equal(t, "its type", reply.Header.Get("Content-Type"), "application/octet-stream")
	}
	s.do("PUT /v1/docs/tls/store", "\x80").is(422, "format binary")
	first := s.do("PUT /v1/docs/tls/store?format=binary", bytes).field("version")
	is("tls/store", bytes)
	s.get("/v1/watch?doc=tls/store").is(200, `"format":"binary","content":"`+encoded+`"`)
	s.put("tls/store", other)
	is("tls/store", other)
	s.get("/v1/docs/tls/store/diff").is(200, "has 7 bytes", "has 5")
	s.get("/v1/docs/tls").is(200, `"size":5`)
	s.do("POST /v1/docs/tls/store/rollback?version="+first, "").is(200)
	is("tls/store", bytes)
	s.get("/v1/search?q=" + encoded[2:6]).says(`{"results":[]}`)

	put := func(more string) string {
		return `{"ops": [{"op": "put", "namespace": "tls", "dataId": "a.p12", ` + more + `}]}`
	}
	s.do("POST /v1/txn", put(`"content": "abcd"`)).is(422, "must name its format")
	s.do("POST /v1/txn", put(`"format": "binary", "content": "a b"`)).is(422, "base64")
	s.do("POST /v1/txn", put(`"format": "binary", "content": "`+encoded+`"`)).is(200)
	is("tls/a.p12", bytes)
	s.do("PUT /v1/docs/tls/a.p12", strings.Repeat("\x80", 1000)).is(200)
	s.do("PUT /v1/docs/tls/a.p12", strings.Repeat("\x80", 1001)).is(413)
	s.do("PUT /v1/docs/tls/a.p12/keys/a", "1").is(422, "no keys")
}

// An ignored ?version=3 would pass today's values off as that version's.
func TestAReadTakesJustTheParametersThatAreDescribed(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1")
	all := map[string]bool{"at": true}
	taken := map[string][]string{}
	for path, item := range description().Paths.Map() {
		if item.Get == nil {
			continue
		}
		taken[path] = nil
		for _, parameter := range item.Get.Parameters {
			if parameter.Value.In == "query" {
				all[parameter.Value.Name], taken[path] = true, append(taken[path], parameter.Value.Name)
			}
		}
	}
	delete(all, "consistency")
	for path, known := range taken {
		for name := range maps.Keys(all) {
			filled := strings.NewReplacer("{ns}", "shop", "{id}", "prod", "{profiles}", "prod").Replace(path)
			reply := s.get(regexp.MustCompile(`\{\w+\}`).ReplaceAllString(filled, "a") + "?" + name + "=1")
			refused := reply.Status == http.StatusBadRequest && strings.Contains(reply.Body, "has no parameter")
			equal(t, path+" refuses ?"+name, refused, !slices.Contains(known, name))
		}
	}
	s.get("/spring/shop/prod?version=3").is(200)
	s.get("/api/v1/apps/shop/prod?version=3").is(200)
}
