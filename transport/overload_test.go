package transport_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
)

func TestBodiesInProgressAreBounded(t *testing.T) {
	t.Parallel()
	s := start(t)
	large := "a=" + strings.Repeat("x", 2<<20-2)
	until := func(status int, meanwhile func()) {
		for giveUp := time.Now().Add(time.Minute); s.do("PUT /v1/docs/a/large.txt", large).Status != status; meanwhile() {
			if time.Now().After(giveUp) {
				t.Fatalf("a large write never got %d", status)
			}
		}
	}
	var stalled []net.Conn
	until(429, func() {
		// Each of these announces 2 MiB, and then stalls.
		for range 20 {
			conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
			t.Cleanup(func() { conn.Close() })
			must(fmt.Fprintf(conn, "PUT /v1/docs/a/b HTTP/1.1\r\nHost: h\r\n%s\r\nContent-Length: %d\r\n\r\n", s.admin, 2<<20))
			stalled = append(stalled, conn)
		}
	})
	s.put("a/small", "a: 1")
	s.get("/v1/config/a/small").is(200)
	for _, conn := range stalled {
		conn.Close()
	}
	until(200, func() {})
}
