package transport_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// raw sends a request's line and what follows its Authorization header as they are, and then no more.
func (s *server) raw(line, rest string) reply {
	s.t.Helper()
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))).(*net.TCPConn)
	defer conn.Close()
	must(io.WriteString(conn, line+"\r\nHost: h\r\n"+s.admin+"\r\n"+rest))
	must(0, conn.CloseWrite())
	response := must(http.ReadResponse(bufio.NewReader(conn), nil)) //nolint:bodyclose // It is closed below.
	defer response.Body.Close()
	return reply{s.t, fmt.Sprintf("%s %q", line, rest), response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

// filePart is a part of a form whose boundary is b.
func filePart(headers, text string) string {
	return "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.properties\"\r\n" + headers + "\r\n" + text + "\r\n"
}

const (
	uploadRoute = "POST /metadata/v1/config/upload?namespace=app&dataId=a.properties"
	uploadType  = "Content-Type: multipart/form-data; boundary=b"
)

func TestABodyIsTakenWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, route := range []struct{ call, contentType, body string }{
		{"PUT /v1/docs/app/a.properties", "Content-Type: text/plain", "k=new"},
		{"PUT /v1/docs/app/a.properties/keys/k", "Content-Type: text/plain", "new"},
		{"POST /v1/txn", "Content-Type: application/json", `{"ops":[{"op":"put","namespace":"app","dataId":"a.properties","content":"k=new"}]}`},
		{"POST /metadata/v1/config/put", "Content-Type: application/x-www-form-urlencoded", "namespace=app&dataId=a.properties&key=k&value=new"},
		{uploadRoute, uploadType, filePart("", "k=new") + "--b--"},
	} {
		s.put("app/a.properties", "k=old")
		before := s.store.Revision()
		send := func(version, rest string) reply {
			return s.raw(route.call+" HTTP/"+version, route.contentType+"\r\n"+rest)
		}
		whole := fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(route.body), route.body)
		chunks := fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(route.body), route.body)

		send("1.1", "Content-Range: bytes 0-2/100\r\n"+whole).is(400, "Content-Range")
		send("1.1", "Content-Range: bytes */100\r\nContent-Length: 0\r\n\r\n").is(400, "Content-Range")
		send("1.1", "Content-Encoding: gzip\r\n"+whole).is(400, "Content-Encoding")
		send("1.1", "Content-Encoding: identity\r\nContent-Encoding: br\r\n"+chunks).is(400, "Content-Encoding")
		send("1.1", "Content-Transfer-Encoding: base64\r\n"+whole).is(400, "Content-Transfer-Encoding")
		send("1.1", strings.Replace(chunks, "chunked", "gzip, chunked", 1)).is(400, "transfer encoding")
		send("1.0", chunks).is(400, "Transfer-Encoding")
		for _, unfinished := range []reply{
			send("1.1", whole[:len(whole)-2]),
			send("1.1", chunks[:len(chunks)-len("w\r\n0\r\n\r\n")]),
			send("1.0", "\r\n"+route.body),
			send("1.1", "\r\n"+route.body),
		} {
			if strings.Contains(route.call, "/metadata/") {
				unfinished.is(200, `"success":false`) // as Seata refuses
			} else {
				unfinished.is(400)
			}
		}
		equal(t, "the revision after refusals of "+route.call, s.store.Revision(), before)

		for _, framed := range []struct{ version, rest string }{{"1.0", whole}, {"1.1", "Content-Encoding: Identity\r\n" + chunks}} {
			s.put("app/a.properties", "k=old")
			s.raw(route.call+" HTTP/"+framed.version, route.contentType+"\r\n"+framed.rest).is(200)
			s.get("/v1/docs/app/a.properties").says("k=new")
		}
	}
	s.raw("PUT /v1/docs/app/a.properties HTTP/1.0", "Content-Length: 0\r\n\r\n").is(200)
	s.get("/v1/docs/app/a.properties").says("")
}

func TestAnUploadIsTakenWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := start(t)
	for reason, parts := range map[string]string{
		"Content-Transfer-Encoding": filePart("Content-Transfer-Encoding: base64\r\n", "az1uZXc="),
		"Content-Range":             filePart("Content-Range: bytes 0-2/5\r\n", "k=n"),
		"one file":                  filePart("", "a=1") + filePart("", "b=2"),
	} {
		s.do(uploadRoute, parts+"--b--", uploadType).is(200, `"success":false`, reason)
	}
	s.get("/v1/docs/app/a.properties").is(404)
	s.do(uploadRoute, filePart("Content-Transfer-Encoding: binary\r\n", "k=new")+"--b--", uploadType).is(200, `"success":true`)
}

func TestAWriteThatTakesNoBodyRefusesOne(t *testing.T) {
	t.Parallel()
	s := start(t)
	first := s.put("app/a.properties", "k=1")
	s.put("app/a.properties", "k=2")
	before := s.store.Revision()
	for path, item := range description().Paths.Map() {
		for method, operation := range item.Operations() {
			if method == http.MethodGet || operation.RequestBody != nil || path == "/v1/cluster/verify" {
				continue
			}
			path := strings.NewReplacer("{", "", "}", "").Replace(path)
			s.do(method+" "+path, `{"key":"k"}`).is(400, "takes no body")
		}
	}
	s.do("DELETE /v1/docs/app/a.properties", `{"key":"k"}`).is(400, "takes no body")
	equal(t, "the revision", s.store.Revision(), before)
	s.do("POST /v1/docs/app/a.properties/rollback?version="+first, "{}").is(200)
}
