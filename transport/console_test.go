package transport_test

import (
	"encoding/base64"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport"
)

func TestTheConsoleIsServedUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	s := start(t)
	page := s.send("GET /", "").is(200, "<title>Keelson</title>")
	policy := page.Header.Get("Content-Security-Policy")
	for part, wanted := range map[string]bool{"default-src 'none'": true, "frame-ancestors 'none'": true, "unsafe": false} {
		equal(t, part+" in the policy", strings.Contains(policy, part), wanted)
	}
	equal(t, "caching of the page", page.Header.Get("Cache-Control"), "no-cache")
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page.Body, -1)
	equal(t, "the page has links", len(links) > 0, true)
	for _, link := range links {
		path, relative := strings.CutPrefix(link[1], "./")
		equal(t, link[1]+" is relative", relative, true)
		asset := s.send("GET /"+path, "").is(200)
		equal(t, "caching of "+path, asset.Header.Get("Cache-Control"), "public, max-age=31536000, immutable")
		equal(t, path+" has a type", strings.HasPrefix(asset.Header.Get("Content-Type"), "text/plain"), false)
	}
	for _, path := range []string{"/assets/absent.js", "/assets/..%2Findex.html", "/v1/absent", "/api/absent", "/metadata/absent", "/absent"} {
		absent := s.send("GET "+path, "").is(404, `"code":"not_found"`)
		equal(t, "caching of "+path, absent.Header.Get("Cache-Control"), "private, no-cache")
	}
}

func TestTheWholeConsoleIsUnder300KBCompressed(t *testing.T) {
	t.Parallel()
	s := start(t)
	size := len(s.send("GET /", "").Body)
	for _, file := range must(os.ReadDir("console/dist/assets")) {
		size += len(s.send("GET /assets/"+file.Name(), "", "Accept-Encoding: gzip").is(200).Body)
	}
	if size > 300_000 {
		t.Fatalf("it is %d bytes", size)
	}
}

func TestOtherOriginsCannotLogInOrWrite(t *testing.T) {
	t.Parallel()
	basic := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("admin:"+password))
	const login, write = `{"username":"admin","password":"` + password + `"}`, `{"ops":[{"op":"put","namespace":"a","dataId":"b","content":""}]}`
	for _, c := range []struct {
		name           string
		origins, marks []string
		token, basic   int
	}{
		{"no browser", nil, nil, 200, 200},
		{"the console", nil, []string{"Sec-Fetch-Site: same-origin", "Origin: https://proxy.example"}, 200, 200},
		{"another site", nil, []string{"Sec-Fetch-Site: cross-site", "Origin: https://a.example"}, 403, 403},
		{"another port", nil, []string{"Sec-Fetch-Site: same-site"}, 403, 403},
		{"plain HTTP", nil, []string{"Origin: http://a.example"}, 403, 403},
		{"listed", []string{"https://*.example"}, []string{"Sec-Fetch-Site: cross-site", "Origin: https://a.example"}, 200, 200},
		{"not listed", []string{"https://b.example"}, []string{"Sec-Fetch-Site: cross-site", "Origin: https://a.example"}, 403, 403},
		{"any", []string{"*"}, []string{"Sec-Fetch-Site: cross-site", "Origin: https://a.example"}, 200, 403},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := start(t, func(options *transport.Options, _ *core.Limits) { options.Origins = c.origins })
			before := s.store.Revision()
			s.send("POST /v1/login", login, c.marks...).is(c.token)
			s.send("POST /api/v1/auth/login", login, c.marks...).is(c.token)
			s.send("POST /v1/txn", write, append(c.marks, basic)...).is(c.basic)
			equal(t, "written", s.store.Revision() > before, c.basic == 200)
			s.do("POST /v1/txn", write, c.marks...).is(c.token)
			s.get("/v1/me", c.marks...).is(200)
		})
	}
}

func TestRulesAreListedToTheirAdmins(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, doc := range []string{"web/flags", "web/gone", "shop/prod"} {
		s.put(doc, "a: 1")
		s.do("PUT /v1/docs/"+doc+"/access", `{"public":true}`).is(200)
	}
	s.do("DELETE /v1/docs/web/gone", "").is(200)
	s.do("PUT /v1/docs/shop/prod/access", `{"allow":["10.0.0.0/8"]}`).is(200)
	const flags = `{"namespace":"web","dataId":"flags","public":true,"allow":[]}`
	s.get("/v1/rules").says(`{"rules":[{"namespace":"shop","dataId":"prod","public":false,"allow":["10.0.0.0/8"]},` + flags + `]}`)
	admin, _ := s.token("admin", "web")
	s.send("GET /v1/rules", "", admin).says(`{"rules":[` + flags + `]}`)
	editor, _ := s.token("editor", "*")
	s.send("GET /v1/rules", "", editor).is(403)
}

func TestTheClusterCountsWatchers(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.get("/v1/cluster").is(200, `"lag":0,"watchers":0`)
	s.stream("doc=shop/prod", s.admin)()
	s.get("/v1/cluster").is(200, `"watchers":1`)
}

func TestAListNamesTheRevisionToWatchFrom(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/listed", "a: 1")
	s.do("PUT /v1/docs/shop/listed/access", `{"allow":["127.0.0.1"]}`).is(200)
	revision := s.get("/v1/docs/shop").Header.Get("Keelson-Revision")
	s.put("shop/later", "a: 1")
	s.get("/v1/watch?doc=shop/*&after="+revision).is(200, "later").hides("listed", "reset")
}
