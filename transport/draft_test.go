package transport_test

import (
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/transport"
)

func TestADraftIsRefusedBeforeItsBodyIsRead(t *testing.T) {
	t.Parallel()
	s := start(t)
	reader, _ := s.token("reader", "*")
	s.send("POST /v1/docs/shop/prod/draft", "not JSON", reader).is(403)
}

func TestADraftIsEditedLosslesslyAndNotStored(t *testing.T) {
	t.Parallel()
	s := start(t)
	before := s.store.Revision()
	s.do("POST /v1/docs/shop/prod.yaml/draft", `{"content":"2: b\r\n1: 9007199254740993 # exact\r\nold: x\r\n","edits":[
		{"op":"set","key":"2","value":"c"},{"op":"delete","key":"old"},{"op":"set","key":"db.pool","value":"5"}]}`).
		says(`{"content":"2: c\r\n1: 9007199254740993 # exact\r\ndb:\r\n  pool: 5\r\n","format":"yaml","keys":[["2","c"],["1","9007199254740993"],["db.pool","5"]]}`)
	s.do("POST /v1/docs/shop/a.properties/draft", `{"content":"a=1\na=2\n"}`).is(200, `"keys":[["a","2"]]`, `"warnings":["`)
	equal(t, "revision", s.store.Revision(), before)
}

func TestADraftTakesTheFormatThatAWriteWould(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("PUT /v1/docs/shop/prod?format=toml", "secret = 1").is(200)
	s.do("POST /v1/docs/shop/prod/draft", `{}`).says(`{"content":"","format":"toml","keys":[]}`)
	s.do("POST /v1/docs/shop/prod/draft", `{"format":"text","content":"["}`).says(`{"content":"[","format":"text","keys":[]}`)
	s.do("POST /v1/docs/shop/other/draft", `{}`).is(200, `"format":"yaml"`)
}

func TestADraftsFaults(t *testing.T) {
	t.Parallel()
	s := start(t, func(_ *transport.Options, limits *core.Limits) { limits.DocumentSize = 1000 })
	const call = "POST /v1/docs/shop/prod.json/draft"
	s.do(call, `{"content":"{\n  \"a\": ,\n}"}`).is(200, `{"fault":{"detail":"`, `"line":2,"column":8`)
	s.do(call, `{"content":"{}","edits":[{"op":"delete","key":"absent"}]}`).is(200, `"fault"`, "absent")
	s.do(call, `{"content":"[1,2]","edits":[{"op":"delete","key":"[0]"}]}`).is(200, `"fault"`, "renumber")
	s.do(call, `{"edits":[{"op":"set","key":"a"}]}`).is(400, "edits[0]")
	s.do(call, `{"edits":[{"op":"delete","key":"a","value":""}]}`).is(400, "edits[0]")
	s.do(call, `{"format":"xml"}`).is(400, "xml")
	s.do(call, `{"content":"`+strings.Repeat(" ", 1001)+`"}`).is(413, "1000")
	s.do(call, `{"content":"{}","edits":[{"op":"set","key":"a","value":"`+strings.Repeat("x", 1000)+`"}]}`).is(413, "1000")
	const edit = `{"op":"set","key":"a","value":""}`
	s.do(call, `{"edits":[`+strings.Repeat(edit+",", center.MaxDraftEdits)+edit+`]}`).is(413, "100 edits")
}
