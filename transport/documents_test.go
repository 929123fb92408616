package transport_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport"
)

func TestTextComesBackAsWritten(t *testing.T) {
	t.Parallel()
	s := start(t)
	const text = "# 说明\r\ncity: 北京\r\nmark: 🚀\r\nhtml: <script>alert(1)</script>"
	version := s.do("PUT /v1/docs/shop/prod", text, "Content-Type: application/x-www-form-urlencoded").is(200).field("version")
	read := s.get("/v1/docs/shop/prod").says(text)
	equal(t, "headers", []string{read.Header.Get("ETag"), read.Header.Get("Keelson-Format"), read.Header.Get("X-Content-Type-Options")},
		[]string{`"` + version + `"`, "yaml", "nosniff"})
	s.get("/v1/docs/shop/prod/keys").says(`{"city":"北京","mark":"🚀","html":"<script>alert(1)</script>"}`)
	equal(t, "a value's type", s.get("/v1/docs/shop/prod/keys/mark").says("🚀").Header.Get("Content-Type"), "text/plain; charset=utf-8")
	s.put("shop/page.html", "<script>alert(1)</script>")
	equal(t, "a page's type", s.get("/v1/docs/shop/page.html").Header.Get("Content-Type"), "text/plain; charset=utf-8")
	s.get("/v1/docs/shop/page.html/keys").says("{}")
	s.do("PUT /v1/docs/shop/page.html/keys/a", "1").is(422, "plain text")
	s.put("shop/empty", "")
	s.get("/v1/docs/shop/empty/keys").says("{}")
}

func TestCharsets(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, marked := range []string{"\xef\xbb\xbfport=1", "\xff\xfep\x00o\x00r\x00t\x00=\x001\x00"} {
		s.put("a/b.properties", marked)
		s.get("/v1/docs/a/b.properties/keys").says(`{"port":"1"}`)
	}
	const gbk = "a=1\ncity=\xb1\xb1\xbe\xa9"
	s.do("PUT /v1/docs/a/b.properties", gbk).is(422, `"line":2`, "charset")
	s.do("PUT /v1/docs/a/b.properties", gbk, "Content-Type: text/plain; charset=GBK").is(200)
	s.get("/v1/docs/a/b.properties/keys/city").says("北京")
	s.do("PUT /v1/docs/a/b.properties?charset=klingon", "a=1").is(422, "klingon")
	s.do("POST /v1/txn", `{"ops":[{"op":"put","namespace":"a","dataId":"c.txt","content":"a=\ud83d"}]}`).is(400)
}

func TestFormats(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("PUT /v1/docs/a/app.properties?format=conf", "a { b = 1 }").is(200)
	s.put("a/app.properties", "a { b = 2 }")
	equal(t, "a format stays", s.get("/v1/docs/a/app.properties/keys/a.b").says("2").Header.Get("Keelson-Format"), "hocon")
	s.do("PUT /v1/docs/a/app.properties", "a { b = ").is(422, `"line":1`, `"code":"invalid_content"`)
	s.do("PUT /v1/docs/a/app.properties?format=ini", "").is(400, "ini", "toml")
	s.do("PUT /v1/docs/a/twice.txt", "a=1\na=2").is(200, `"warnings"`, "line 2")
	s.do("PUT /v1/docs/a/twice.yaml", "ttl: 1\nx: 2\nttl: 3").is(422, "ttl", "line 1", `"line":3`)
	s.get("/v1/docs/a/twice.yaml").is(404)
}

func TestNames(t *testing.T) {
	t.Parallel()
	s := start(t)
	accepted := []string{"eu.west", "pre-prod", "a:b", "Prod", "prod", "配置", "हिन्दी", "keys", strings.Repeat("n", 255)}
	for _, name := range accepted {
		s.put(url.PathEscape(name)+"/"+url.PathEscape(name)+"?format=text", name)
	}
	for _, name := range accepted {
		s.get("/v1/docs/" + url.PathEscape(name) + "/" + url.PathEscape(name)).says(name)
	}
	for _, name := range []string{"a%2Fb", "a%252Fb", "a,b", "..", ".hidden", "a+b", "a%20b", "a%00", "e%CC%81", "*", strings.Repeat("n", 256)} {
		s.do("PUT /v1/docs/ns/"+name, "a: 1").is(400, "dataId")
		s.do("PUT /v1/docs/"+name+"/id", "a: 1").is(400, "namespace")
	}
	s.do("PUT /v1/docs/config_version/id", "a: 1").is(400, "reserved")
	s.get("/v1/docs/prod%2Fprod").is(400)

	for _, key := range []string{"a+b", "a/b", "a b", "100%", "..", "路径[0]"} {
		s.do("PUT /v1/docs/odd/k.properties/keys/"+url.PathEscape(key), key).is(200)
	}
	s.get("/v1/docs/odd/k.properties/keys").says(`{"a+b":"a+b","a/b":"a/b","a b":"a b","100%":"100%","..":"..","路径[0]":"路径[0]"}`)
	s.get("/v1/docs/odd/k.properties/keys/a/b").says("a/b")
}

func TestSizeLimit(t *testing.T) {
	t.Parallel()
	s := start(t)
	const limit = 2 << 20
	full := "a=" + strings.Repeat("x", limit-2)
	s.put("big/doc.txt", full)
	s.do("PUT /v1/docs/big/doc.txt", full+"x").is(413, fmt.Sprint(limit))
	s.do("PUT /v1/docs/big/doc.txt/keys/b", "1").is(413, fmt.Sprint(limit))
	equal(t, "size", len(s.get("/v1/docs/big/doc.txt").Body), limit)
	s.do("PUT /v1/docs/big/deep.json", strings.Repeat(`{"a":`, 101)+"1"+strings.Repeat("}", 101)).is(422, "100")
}

func TestConditions(t *testing.T) {
	t.Parallel()
	s := start(t)
	first := s.do("PUT /v1/docs/a/b", "n: 1", "If-None-Match: *").is(200).field("version")
	s.do("PUT /v1/docs/a/b", "n: 2", "If-None-Match: *").is(412, "version_mismatch")
	s.do("PUT /v1/docs/a/b", "n: 2", `If-Match: "0"`).is(412)
	s.get("/v1/docs/a/b", `If-None-Match: "other", W/"`+first+`"`).is(304)
	s.do("PUT /v1/docs/a/b", "n: 2", `If-Match: "`+first+`"`).is(200)
	for _, path := range []string{"/v1/docs/a/b", "/v1/docs/a/b/keys/n"} {
		s.do("PUT "+path, "n: 3", "If-Match: "+first).is(412)
		s.do("DELETE "+path, "", "If-Match: "+first).is(412)
	}
	s.do("PUT /v1/docs/a/b", "n: 3", "If-Match: soon").is(400, "If-Match")
	s.get("/v1/docs/a/b", `If-None-Match: "`+first+`"`).says("n: 2")

	old := s.put("a/b", "n: 4")
	s.do("DELETE /v1/docs/a/b", "").is(200)
	s.do("DELETE /v1/docs/a/b", "").is(404)
	s.do("PUT /v1/docs/a/b", "n: 5", "If-Match: *").is(412)
	s.put("a/b", "n: 4")
	s.do("PUT /v1/docs/a/b", "n: 5", "If-Match: "+old).is(412)
	s.get("/v1/watch?doc=a/b&after="+old).is(200, `"content":"n: 4"`)
}

func TestIdempotencyKey(t *testing.T) {
	t.Parallel()
	s := start(t)
	const key = "Idempotency-Key: k"
	version := s.do("PUT /v1/docs/a/b", "n: 1", key, "If-None-Match: *").is(200).field("version")
	s.put("a/b", "n: 2")
	equal(t, "a retry's version", s.do("PUT /v1/docs/a/b", "n: 1", key, "If-None-Match: *").is(200).field("version"), version)
	s.get("/v1/docs/a/b").says("n: 2")
	s.do("PUT /v1/docs/a/b", "n: 3", key).is(409, "idempotency_key_reused")
	other, _ := s.token("editor", "a/*")
	s.send("PUT /v1/docs/a/b", "n: 3", other, key).is(200)

	cloned := s.do("POST /v1/docs/a/b/clone?to=a/c", "", "Idempotency-Key: c").is(200).field("version")
	s.do("DELETE /v1/docs/a/b", "").is(200)
	equal(t, "a retry whose source has gone", s.do("POST /v1/docs/a/b/clone?to=a/c", "", "Idempotency-Key: c").is(200).field("version"), cloned)
}

func TestLists(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.get("/v1/docs").says(`{"namespaces":[]}`)
	for _, doc := range []string{"b/1", "a/2", "a/1", "a/3", "gone/1"} {
		s.put(doc, "")
	}
	s.do("DELETE /v1/docs/gone/1", "").is(200)
	s.get("/v1/docs?limit=1").says(`{"namespaces":["a"],"next":"a"}`)
	s.get("/v1/docs?limit=1&after=a").says(`{"namespaces":["b"]}`)
	s.get("/v1/docs/a?limit=1&after=1").is(200, `"dataId":"2"`, `"next":"2"`, `"author":"admin"`).hides(`"dataId":"1"`, `"dataId":"3"`)
	s.get("/v1/docs/gone").says(`{"documents":[]}`)
	s.get("/v1/docs?limit=0").is(400, "limit")
	s.get("/v1/docs?after=%zz").is(400, "query")
	s.get("/v2/docs").is(404, "no route")
	s.do("POST /v1/docs/a/1", "").is(405, "PUT")
}

func TestListsOfDeletedDocuments(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.get("/v1/docs?deleted").says(`{"namespaces":[]}`)
	s.put("a/kept", "")
	s.put("live/1", "")
	kept := s.put("gone/1", "n: 1")
	s.do("DELETE /v1/docs/gone/1", "").is(200)
	for _, doc := range []string{"a/3", "a/1", "a/2"} {
		s.put(doc, "")
		s.do("DELETE /v1/docs/"+doc+"?message=retired", "").is(200)
	}
	s.get("/v1/docs?deleted&limit=1").says(`{"namespaces":["a"],"next":"a"}`)
	s.get("/v1/docs?deleted&limit=1&after=a").says(`{"namespaces":["gone"]}`)
	s.get("/v1/docs?deleted=false").says(`{"namespaces":["a","live"]}`)
	s.get("/v1/docs/a?deleted&limit=1&after=1").
		is(200, `"dataId":"2"`, `"next":"2"`, `"deleted":true`, `"author":"admin"`, `"message":"retired"`).hides(`"dataId":"1"`, `"dataId":"3"`)
	s.get("/v1/docs/a?deleted&after=2").is(200, `"dataId":"3"`).hides("kept", "next", `"dataId":"1"`)
	s.get("/v1/docs/live?deleted").says(`{"documents":[]}`)
	s.get("/v1/docs?deleted=maybe").is(400, "true or false")
	s.get("/v1/docs/a?deleted=maybe").is(400, "true or false")

	s.do("POST /v1/docs/gone/1/rollback?version="+kept, "").is(200)
	s.get("/v1/docs/gone?deleted").says(`{"documents":[]}`)
	s.get("/v1/docs?deleted").says(`{"namespaces":["a"]}`)
}

func TestDeletedDocumentsAreListedToThoseWhoMayReadTheirHistory(t *testing.T) {
	t.Parallel()
	s := start(t)
	for doc, rule := range map[string]string{"a/mine": `{}`, "a/fenced": `{"allow": ["10.1.0.0/16"]}`, "a/open": `{"public": true}`, "b/other": `{}`} {
		s.put(doc, "")
		s.do("PUT /v1/docs/"+doc+"/access", rule).is(200)
		s.do("DELETE /v1/docs/"+doc, "").is(200)
	}
	reader, _ := s.token("reader", "a/mine", "a/fenced")
	for name, status := range map[string]int{"mine": 200, "fenced": 403, "open": 403} {
		s.send("GET /v1/docs/a/"+name+"/history", "", reader).is(status)
	}
	s.send("GET /v1/docs/a?deleted", "", reader).is(200, "mine").hides("fenced", "open")
	s.send("GET /v1/docs/b?deleted", "", reader).says(`{"documents":[]}`)
	s.send("GET /v1/docs?deleted", "", reader).says(`{"namespaces":["a"]}`)
	s.send("GET /v1/docs/a?deleted", "").is(401)
}

func TestHistory(t *testing.T) {
	t.Parallel()
	s := start(t, func(_ *transport.Options, limits *core.Limits) { limits.History = 4 })
	dropped := s.put("a/b", "kept: 1\nn: 0\n")
	first := s.do("PUT /v1/docs/a/b/keys/n?message=count+from+one", "1").is(200).field("version")
	second := s.put("a/b", "kept: 1\nn: 2\nnew: ''\n")
	deleted := s.do("DELETE /v1/docs/a/b", "").is(200).field("version")
	s.get("/v1/docs/a/b?version=" + dropped).says("kept: 1\nn: 0\n")
	s.do("POST /v1/docs/a/b/rollback?version="+deleted, "").is(404, "deletion")
	s.do("POST /v1/docs/a/b/rollback", "").is(400, "version")
	s.do("POST /v1/docs/a/b/rollback?version="+second, "").is(200)

	s.get("/v1/docs/a/b/history").is(200, "count from one", `"deleted":true`, "Roll back to version "+second).hides(`"version":` + dropped + ",")
	s.get("/v1/docs/a/b?version="+dropped).is(404, "no longer keeps")
	s.get("/v1/docs/a/b/keys/n?version=" + first).says("1")
	s.get("/v1/docs/a/b/diff?from="+first).is(200, `-n: 1\n+n: 2\n`, `[{"key":"n","change":"changed","old":"1","new":"2"},{"key":"new","change":"added","new":""}]`)
	s.get("/v1/docs/a/b/diff?to="+deleted).is(200, `{"key":"kept","change":"removed","old":"1"}`)
	s.get("/v1/docs/a/b/diff?with=a/never").is(404)
	s.get("/v1/docs/a/never/history").is(404)

	s.put("c/d", "kept: 1\nn: 0\n")
	var oldest, last string
	for i := range 4 {
		if last = s.do("PUT /v1/docs/c/d/keys/n", fmt.Sprint(i+1)).is(200).field("version"); i == 0 {
			oldest = last
		}
	}
	s.get("/v1/docs/c/d/blame?key=kept").is(200, `{"key":"kept","version":`+oldest, `"orEarlier":true`)
	s.get("/v1/docs/c/d/blame?key=n").is(200, `{"key":"n","version":`+last, `"orEarlier":false`)

	s.put("e/f", "size: 1\n")
	changed := s.put("e/f", "size: 2\n")
	s.put("e/f", "size: 2\n")
	s.get("/v1/docs/e/f/blame").is(200, `{"key":"size","version":`+changed+",")
	// The same text in another format has other values.
	s.do("PUT /v1/docs/e/g?format=properties", "size: '2'").is(200)
	changed = s.do("PUT /v1/docs/e/g?format=yaml", "size: '2'").is(200).field("version")
	s.get("/v1/docs/e/g/blame").is(200, `{"key":"size","version":`+changed+",")
}

func TestTransactions(t *testing.T) {
	t.Parallel()
	s := start(t, func(_ *transport.Options, limits *core.Limits) { limits.WriteDocuments = 3 })
	old := s.put("a/old", "n: 1")
	txn := func(ops ...string) reply { return s.do("POST /v1/txn", `{"ops":[`+strings.Join(ops, ",")+`]}`) }
	const create = `{"op":"put","namespace":"b","dataId":"new","content":"n: 2","ifVersion":0}`
	remove := `{"op":"delete","namespace":"a","dataId":"old","ifVersion":` + old + `}`

	txn(create, `{"op":"delete","namespace":"a","dataId":"old","ifVersion":999}`).is(412, "a/old")
	txn(create, `{"op":"put","namespace":"a","dataId":"bad","content":"a: ["}`).is(422, "a/bad")
	txn(create, `{"op":"put","namespace":"a","dataId":"old"}`).is(400, "without content")
	txn(create, `{"op":"delete","namespace":"a","dataId":"old","ifVersoin":1}`).is(400, "ifVersoin")
	txn(create, `{"op":"delete","namespace":"a","dataId":"old","ifVersion":"1"}`).is(400, "ifVersion")
	txn(create, create).is(400, "twice")
	txn(create, create, create, create).is(413, "limit is 3")
	txn().is(400)
	s.get("/v1/docs/b/new").is(404)

	next := s.stream("doc=a/*&doc=b/new&after="+old, s.admin)
	equal(t, "greeting", next(), ": ok\n\n")
	version := txn(create, remove).is(200).field("version")
	equal(t, "event", next(), fmt.Sprintf(`id: %[1]s`+"\n"+`data: {"revision":%[1]s,"changes":[`+
		`{"namespace":"a","dataId":"old","version":%[1]s,"deleted":true,"format":"yaml","content":""},`+
		`{"namespace":"b","dataId":"new","version":%[1]s,"deleted":false,"format":"yaml","content":"n: 2"}]}`+"\n\n", version))
}

func TestSearch(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod.yaml", "db:\n  hosts: [Alpha-7, beta]\n")
	s.put("shop/escaped.properties", `city=\u5317\u4eac`)
	s.put("shop/joined.conf", "a = gam\nb = ${a}ma")
	s.put("alpha/notes.md", "one\ntwo ALPHA\n"+strings.Repeat("x", 5000)+"needle"+strings.Repeat("y", 5000))

	s.get("/v1/search?q=db.hosts%5B1").is(200, `"matches":[{"key":"db.hosts[1]","value":"beta"}]`)
	s.get("/v1/search?q=%E5%8C%97").is(200, `"key":"city"`)
	s.get("/v1/search?q=gamma").is(200, `"key":"b"`)
	s.get("/v1/search?q=alpha&limit=1").is(200, `"inName":true`, `{"line":2,"value":"two ALPHA"}`, `"next":"alpha/notes.md"`).hides("shop")
	s.get("/v1/search?q=alpha&after=alpha/notes.md").is(200, "Alpha-7").hides("notes", "next")
	s.get("/v1/search?q=alpha-7&namespace=alpha").says(`{"results":[]}`)
	if found := s.get("/v1/search?q=needle").is(200, "xneedley"); len(found.Body) > 500 {
		t.Errorf("a long line was not cut: %d bytes", len(found.Body))
	}
	s.get("/v1/search").is(400)
}

func TestAWriteWithAnUnknownParameterChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("a/b", "n: 1")
	s.do("PUT /v1/docs/a/b?dryRun=true", "n: 2").is(400, "dry-run")
	s.do("PUT /v1/docs/a/b/keys/n?ifVersion=1", "2").is(400, "ifVersion")
	s.do("DELETE /v1/docs/a/b?key=n", "").is(400, "key")
	s.do("PUT /v1/docs/a/b/keys/", "2").is(400, "empty")
	s.get("/v1/docs/a/b").says("n: 1")
}

func TestAProfileTakenForItsDocument(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("PUT /v1/docs/a/prod.yaml", "db: {host: h}").is(200).hides("warnings")
	s.get("/v1/docs/a/prod").is(404, "did you mean a/prod.yaml?")
	s.get("/v1/docs/a/prod.yaml/keys/db").is(404, "db.host")
	s.do("PUT /v1/docs/a/prod/access", `{"allow":["10.0.0.1"]}`).is(404, "a/prod.yaml")
	s.do("POST /v1/tokens", `{"name":"n","role":"reader","scopes":["a/prod"]}`).is(200, "does not cover a/prod.yaml")
	narrow, _ := s.token("editor", "a/prod")
	s.send("GET /v1/docs/a/prod", "", narrow).is(404).hides("yaml")
	s.do("PUT /v1/docs/a/prod.json", "{}").is(200, "take a/prod.yaml")
	s.do("PUT /v1/docs/a/prod/keys/n", "1").is(409, "would hide a/prod.yaml")
	s.do("PUT /v1/docs/a/prod/keys/n?dry-run", "1").is(200, `"ok":false`, "would hide a/prod.yaml")
	s.do("PUT /v1/docs/b/prod.json", "{}").is(200)
	for _, way := range []string{"?dry-run", "?propose", ""} {
		s.do("PUT /v1/docs/b/prod.yml"+way, "").is(200, "hides b/prod.json")
	}
	s.seataPut("namespace=b&dataId=prod", "n", "1").is(200, `"success":true`)
	s.get("/v1/config/a/base/prod").is(404, "/v1/config/NAMESPACE/PROFILE,PROFILE")
	s.do("PUT /v1/docs/a/prod/keys/n", "1", "If-None-Match: *").is(200, "hides a/prod.yaml")
	s.do("PUT /v1/docs/a/prod/keys/n", "2").is(200).hides("warnings")
}

func TestAFileSentAsAFormIsPointedOut(t *testing.T) {
	t.Parallel()
	s := start(t)
	const form = "Content-Type: application/x-www-form-urlencoded"
	s.do("PUT /v1/docs/a/b", "# settingsk: 1", form).is(200, "--data-binary")
	s.do("PUT /v1/docs/a/b.properties", "--b\r\nk=1\r\n--b--\r\n", "Content-Type: multipart/form-data; boundary=b").is(200, "--data-binary")
	s.do("PUT /v1/docs/a/b", "# settings\nk: 1", form).is(200).hides("warnings")
}
