package http1

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"os"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"
)

// refusal is the reply to input that is too malformed, large or slow to reach the handler.
type refusal struct {
	status int
	reason string
}

func (c *conn) readRequest() (*http.Request, *refusal) {
	head := headBuffers.Get().(*bytes.Buffer)
	defer headBuffers.Put(head)
	request, err := c.readRecording(head)
	switch {
	case err != nil && c.socket.readLimit <= 0:
		return nil, &refusal{http.StatusRequestHeaderFieldsTooLarge,
			fmt.Sprintf("the URL and the headers are over the limit of %d bytes", c.server.Limits.HeaderSize)}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, &refusal{http.StatusRequestTimeout,
			fmt.Sprintf("the headers did not arrive within %v", c.server.Limits.HeaderTime)}
	case err != nil:
		return nil, &refusal{http.StatusBadRequest, fmt.Sprintf("this is not an HTTP request: %.200v", err)}
	}
	if request.ProtoMajor == 1 && request.ProtoMinor == 0 && hasTransferEncoding(head) {
		return nil, &refusal{http.StatusBadRequest,
			"HTTP/1.0 has no Transfer-Encoding; send a Content-Length, or use HTTP/1.1"}
	}
	*request = *request.WithContext(c.ctx)
	request.RemoteAddr, request.TLS = c.remote, c.tls
	return request, check(request)
}

var headBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readRecording reads a request, and copies its line and headers to head as they were sent.
// head may also get some of the bytes that follow them.
func (c *conn) readRecording(head *bytes.Buffer) (*http.Request, error) {
	arrived, _ := c.in.Peek(c.in.Buffered()) // it is in the buffer
	head.Reset()
	head.Write(arrived)
	c.socket.recording = head
	defer func() { c.socket.recording = nil }()
	return http.ReadRequest(c.in)
}

// hasTransferEncoding reads the headers again, because http.ReadRequest drops this one from an HTTP/1.0
// request. The chunks would then be taken for no body at all or, with a Content-Length, for the body's text.
func hasTransferEncoding(head *bytes.Buffer) bool {
	lines := textproto.NewReader(bufio.NewReaderSize(head, head.Len()))
	_, _ = lines.ReadLine() // both reads have succeeded once, on the same bytes
	header, _ := lines.ReadMIMEHeader()
	return len(header["Transfer-Encoding"]) > 0
}

// check makes the checks that http.ReadRequest leaves to a server.
func check(request *http.Request) *refusal {
	switch {
	case request.ProtoMajor != 1:
		return &refusal{http.StatusHTTPVersionNotSupported, "this server speaks HTTP/1.1"}
	case request.Host == "" && request.ProtoMinor > 0 || !httpguts.ValidHostHeader(request.Host):
		return &refusal{http.StatusBadRequest, "the Host header is missing or malformed"}
	}
	for name, values := range request.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			return &refusal{http.StatusBadRequest, fmt.Sprintf("%.50q cannot be the name of a header", name)}
		}
		if name == "Expect" && !strings.EqualFold(values[0], "100-continue") {
			return &refusal{http.StatusExpectationFailed, "Expect can only be 100-continue"}
		}
	}
	return nil
}

func expectsContinue(request *http.Request) bool {
	return request.ProtoMinor > 0 && len(request.Header["Expect"]) > 0
}

func (c *conn) refuse(r *refusal) {
	answer := http.Response{
		StatusCode: r.status, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header: http.Header{
			"Content-Type":           {"text/plain; charset=utf-8"},
			"X-Content-Type-Options": {"nosniff"},
		},
		ContentLength: int64(len(r.reason) + 1), Body: io.NopCloser(strings.NewReader(r.reason + "\n")),
	}
	out := getWriter(&c.socket)
	defer putWriter(out)
	if answer.Write(out) == nil && out.Flush() == nil {
		c.linger()
	}
}

// body wraps a request's body, and tracks whether all of it has been read.
// If not, the connection is closed, so that the rest cannot be taken for the next request.
type body struct {
	source io.Reader
	conn   *conn
	// left is negative if the length is unknown.
	left           int64
	awaitsContinue bool
	ended          bool
}

func (b *body) Read(p []byte) (int, error) {
	if b.ended {
		return 0, io.EOF
	}
	if b.awaitsContinue && !b.conn.reply.committed {
		b.awaitsContinue = false
		if _, err := io.WriteString(&b.conn.socket, "HTTP/1.1 100 Continue\r\n\r\n"); err != nil {
			return 0, err
		}
	}
	n, err := b.source.Read(p)
	b.left -= int64(n)
	if err == io.EOF {
		b.ended = true
		b.conn.ctx.allowWatching()
	}
	return n, err
}

// Close does nothing. Closing the source would block until the rest of the body had arrived.
func (*body) Close() error { return nil }

// finished reports whether nothing is left to read. A request without a body has a nil one.
func (b *body) finished() bool { return b == nil || b.ended }

// skipIfArrived discards an unread body if all of it is in the buffer, so that the connection can be reused.
func (b *body) skipIfArrived() {
	if !b.finished() && b.left >= 0 && b.left <= int64(b.conn.in.Buffered()) {
		_, err := io.Copy(io.Discard, b.source)
		b.ended = err == nil
	}
}
