package transport_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport"
)

func TestMergedViews(t *testing.T) {
	t.Parallel()
	s := start(t)
	shared := s.put("common/base.toml", "region = \"eu\"\n[db]\nhost = \"h0\"\n")
	base := s.put("shop/base.yaml", "db: {host: h1, port: 5432}\ntags: [a, b]\ndebug: true\nver: 1.10\n---\nspring.config.activate.on-profile: eu\ntags: [eu]\n")
	prod := s.put("shop/prod.json", `{"db.host": "h2", "debug": null}`)
	const view = "/v1/config/shop/common~base,base,prod"

	equal(t, "ETag", s.get(view).says(`{"region":"eu","db":{"host":"h2","port":5432},"tags":["a","b"],"ver":1.10}`).Header.Get("ETag"), `"`+prod+`"`)
	s.get(view + "?key=db&format=yaml").says("host: h2\nport: 5432")
	s.get(view + "?key=tags[1]").says(`"b"`)
	s.get(view + "?key=db&format=env").says("HOST=h2\nPORT=5432")
	s.get(view + ",eu?key=tags&format=properties").says("tags[0]=eu")
	s.get(view+"?explain&key=db.host").is(200, fmt.Sprintf(`[{"key":"db.host","value":"h2","namespace":"shop","dataId":"prod.json","version":%s,"overrides":[`+
		`{"value":"h1","namespace":"shop","dataId":"base.yaml","version":%s},{"value":"h0","namespace":"common","dataId":"base.toml","version":%s}]}]`, prod, base, shared))
	s.get(view+"?explain&key=debug").is(200, `"removed":true`)
	s.get(view+"?key=debug").is(404, "no key")
	s.get(view+"?format=xml").is(400, "xml")
	s.get(view+",us").is(404, "no profile shop/us")
	s.get(view+",").is(400, "profile")
	s.put("shop/notes.md", "hello")
	s.get(view+",notes.md").is(422, "plain text")

	s.get(view, `If-None-Match: "`+prod+`"`).is(304)
	s.put("shop/prod", "db: {host: h3}")
	s.get(view+"?key=db.host", `If-None-Match: "`+prod+`"`).says(`"h3"`)
	uncovered := s.do("DELETE /v1/docs/shop/prod", "").is(200).field("version")
	equal(t, "a version never falls", s.get(view+"?key=db.host").says(`"h2"`).Header.Get("ETag"), `"`+uncovered+`"`)
}

func TestGzip(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("a/b", "text: "+strings.Repeat("abc ", 1000))
	plain, packed := s.get("/v1/config/a/b", "Accept-Encoding: gzip;q=0"), s.get("/v1/config/a/b", "Accept-Encoding: br, gzip")
	equal(t, "encodings", []string{plain.Header.Get("Content-Encoding"), packed.Header.Get("Content-Encoding"), plain.Header.Get("Vary")}, []string{"", "gzip", "Accept-Encoding"})
	equal(t, "body", string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(packed.Body)))))), plain.Body)
}

func TestLongPoll(t *testing.T) {
	t.Parallel()
	s := start(t, func(_ *transport.Options, limits *core.Limits) { limits.Tombstones = 1 })
	s.put("a/gone", "")
	s.do("DELETE /v1/docs/a/gone", "").is(200)
	version := s.put("a/b", "ver: 1.10")
	s.get("/v1/watch?doc=a/*").is(200, `"reset":true`, `"content":"ver: 1.10"`).hides("gone")
	s.get("/v1/watch?doc=a/*&after=1").is(200, `"dataId":"gone"`).hides("reset")
	latest := s.put("other/b", "")
	s.get("/v1/watch?doc=a/b&doc=a/absent&wait=10ms&after=" + version).says(`{"revision":` + latest + `,"changes":[]}`)
	s.get("/v1/watch?doc=a/b&wait=0s&after=999").is(503, "wrong_cluster", "has not reached revision 999")

	var polling sync.WaitGroup
	polling.Go(func() { s.get("/v1/watch?view=a/b&after="+version).is(200, `"values":{"ver":1.1}`) })
	s.put("a/b", "ver: 1.1")
	polling.Wait()

	for i := range 4 {
		s.put(fmt.Sprint("churn/", i), "")
		s.do(fmt.Sprint("DELETE /v1/docs/churn/", i), "").is(200)
	}
	s.get("/v1/watch?doc=a/*&after=1").is(200, `"reset":true`, "ver: 1.1").hides("gone")

	for query, cause := range map[string]string{"": "doc=", "doc=a": "NAMESPACE/DATAID", "doc=a/b&after=x": "after", "doc=a/b&wait=30": "unit", "view=a": "PROFILE"} {
		s.get("/v1/watch?"+query).is(400, cause)
	}
}

func TestStreamOfAView(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/base", "n: 1")
	next := s.stream("view=shop/base,prod", s.admin)
	expect := func(parts ...string) { t.Helper(); reply{t, "the next event", 200, nil, next()}.is(200, parts...) }
	expect(`"reset":true`, `"deleted":true`, "no profile shop/prod")
	appeared := s.put("shop/prod.properties", "n=2")
	expect("id: "+appeared, `"values":{"n":2}`)
	s.put("shop/unrelated", "n: 3")
	gone := s.do("DELETE /v1/docs/shop/prod.properties", "").is(200).field("version")
	expect("id: "+gone, `"deleted":true`)

	next = s.stream("doc=shop/*&after=1", s.admin, "Last-Event-ID: "+appeared)
	reply{t, "the resumed stream", 200, nil, next()}.is(200, "unrelated", "prod.properties").hides(`"base"`)
}

func TestManyWatchersEndOnTheLastValue(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("a/hot", "n: 0")
	var hot, idle []func() string
	for i := range 500 {
		hot, idle = append(hot, s.stream("doc=a/hot", s.admin)), append(idle, s.stream(fmt.Sprint("doc=a/absent", i%2), s.admin))
		idle[i]()
	}
	for i := range 20 {
		s.put("a/hot", fmt.Sprint("n: ", i+1))
	}
	for _, next := range hot {
		for last, event := 0, ""; !strings.Contains(event, `"n: 20"`); {
			var revision int
			event = next()
			if _, err := fmt.Sscanf(event, "id: %d", &revision); err != nil || revision <= last {
				t.Fatalf("after revision %d came %q", last, event)
			}
			last = revision
		}
	}
	// Had any of those writes woken an idle watcher, its next event would not be this one.
	versions := []string{s.put("a/absent0", ""), s.put("a/absent1", "")}
	for i, next := range idle {
		reply{t, "an idle watcher's first event", 200, nil, next()}.is(200, `"version":`+versions[i%2])
	}
}

func TestStreamsThatAreNotReadHoldUpNoOther(t *testing.T) {
	t.Parallel()
	s := start(t)
	var stuck []net.Conn
	for range 4 * runtime.GOMAXPROCS(0) {
		conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
		defer conn.Close()
		must(0, s.request("GET /v1/watch?doc=a/*", "", s.admin, "Accept: text/event-stream").Write(conn))
		stuck = append(stuck, conn)
	}
	// This is more than a connection's buffers take.
	for i := range 8 {
		s.put(fmt.Sprint("a/", i, ".bin"), strings.Repeat("x", 2<<20))
	}
	next := s.stream("doc=a/small", s.admin)
	next()
	version := s.put("a/small", "n: 1")
	reply{t, "the next event", 200, nil, next()}.is(200, "id: "+version)

	for _, conn := range stuck {
		conn.Close()
	}
	for deadline := time.Now().Add(time.Minute); !strings.Contains(s.get("/metrics").Body, "\nkeelson_watches 1\n"); {
		if time.Now().After(deadline) {
			t.Fatal("the watches of callers who left are still open")
		}
	}
}
