package http1_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// The standard server would ignore the header.
func TestHTTP10CannotSendChunks(t *testing.T) {
	t.Parallel()
	_, address := start(t, generous, varied)
	const put, chunks = "PUT /echo HTTP/1.0\r\nConnection: keep-alive\r\n", "\r\n2\r\nhi\r\n0\r\n\r\n"
	const harmless = put + "Content-Length: 28\r\n\r\nTransfer-Encoding: chunked\r\n"
	for _, headers := range []string{
		"Transfer-Encoding: chunked\r\n",
		"transfer-encoding: gzip\r\n",
		"Content-Length: 12\r\nTransfer-Encoding: chunked\r\n",
		"Long: " + strings.Repeat("x", 10<<10) + "\r\nTransfer-Encoding: chunked\r\n",
	} {
		dial(t, address, put+headers+chunks).expect(t, "refused", "closed")
		dial(t, address, harmless+put+headers+chunks).expect(t, "200 Transfer-Encoding: chunked\r\n", "refused", "closed")
	}
}

func TestAReplyWithoutALengthShowsThatItWasCutShort(t *testing.T) {
	t.Parallel()
	cut := make(chan bool)
	_, address := start(t, generous, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "part")
		w.(http.Flusher).Flush()
		if <-cut {
			panic(http.ErrAbortHandler)
		}
	})
	for _, cuts := range []bool{false, true} {
		reply := must(http.ReadResponse(dial(t, address, "GET / HTTP/1.0\r\n\r\n").in, nil)) //nolint:bodyclose // It is closed below.
		cut <- cuts
		_, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		if (err != nil) != cuts {
			t.Errorf("the reply was cut short: %v, but its reader got the error %v", cuts, err)
		}
	}
}
