package http1

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"sync"
	"time"
)

// replyBuffer is the size of the write buffer. A body up to this size
// is also held until the handler returns, so that it can get a Content-Length.
const replyBuffer = 16 << 10

// A reply takes its buffers from these pools and returns them, so a waiting connection holds none.
var (
	writers     = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, replyBuffer) }}
	bodyBuffers = sync.Pool{New: func() any { return bytes.NewBuffer(make([]byte, 0, replyBuffer)) }}
)

func getWriter(to io.Writer) *bufio.Writer {
	out := writers.Get().(*bufio.Writer)
	out.Reset(to)
	return out
}

func putWriter(out *bufio.Writer) {
	out.Reset(nil)
	writers.Put(out)
}

// reply is the http.ResponseWriter. If the handler sets "Connection: close" and no length, the body is not
// chunked and ends when the connection closes. A stream can therefore go on writing it after Hijack.
type reply struct {
	conn        *conn
	header      http.Header
	request     *http.Request
	requestBody *body
	began       time.Time
	status      int

	// buffered holds the start of the body until the headers are written.
	buffered *bytes.Buffer
	// committed is set once the headers are in out. The body then goes to chunks, if that is set, or else to out.
	committed bool
	out       *bufio.Writer
	chunks    io.WriteCloser
	// remaining is what is left of a declared length, and negative without one.
	remaining int64
	// closeAfter is set if this is the last reply on the connection.
	closeAfter bool
	hijacked   bool

	// date is the Date header for dateSecond. It is kept from one reply to the next.
	date       []byte
	dateSecond int64
}

func (r *reply) reset(request *http.Request, began time.Time) {
	clear(r.header)
	*r = reply{conn: r.conn, header: r.header, request: request, began: began, date: r.date, dateSecond: r.dateSecond}
}

func (r *reply) Header() http.Header { return r.header }

func (r *reply) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }

func (r *reply) Write(p []byte) (int, error) {
	if holds, err := r.prepareWrite(len(p)); holds {
		return r.buffered.Write(p)
	} else if err != nil {
		return 0, err
	}
	return r.sink().Write(p)
}

func (r *reply) WriteString(text string) (int, error) {
	if holds, err := r.prepareWrite(len(text)); holds {
		return r.buffered.WriteString(text)
	} else if err != nil {
		return 0, err
	}
	return io.WriteString(r.sink(), text)
}

// prepareWrite accounts for size more bytes of the body, and reports whether they go to r.buffered.
func (r *reply) prepareWrite(size int) (holds bool, err error) {
	if r.hijacked {
		return false, http.ErrHijacked
	}
	if !r.committed && len(r.header["Content-Length"]) == 0 {
		if r.buffered == nil {
			r.buffered = bodyBuffers.Get().(*bytes.Buffer)
		}
		if size <= r.buffered.Available() {
			return true, nil
		}
	}
	r.commit(false)
	if r.remaining >= 0 && int64(size) > r.remaining {
		return false, http.ErrContentLength
	}
	r.remaining -= int64(size)
	return false, nil
}

func (r *reply) sink() io.Writer {
	switch {
	case !r.carriesBody():
		return io.Discard
	case r.chunks != nil:
		return r.chunks
	}
	return r.out
}

func (r *reply) statusHasBody() bool {
	return r.status != http.StatusNoContent && r.status != http.StatusNotModified
}

func (r *reply) carriesBody() bool { return r.statusHasBody() && r.request.Method != http.MethodHead }

// commit writes the headers and the buffered part of the body. whole says that no more of the body will follow.
// Write errors are ignored here, because a bufio.Writer keeps its first error and Flush returns it.
func (r *reply) commit(whole bool) {
	if r.committed {
		return
	}
	r.WriteHeader(http.StatusOK)
	r.committed, r.out = true, getWriter(&r.conn.socket)
	var held []byte
	if r.buffered != nil {
		held = r.buffered.Bytes()
	}
	head := append(strconv.AppendInt(append(r.out.AvailableBuffer(), "HTTP/1.1 "...), int64(r.status), 10), ' ')
	head = append(append(head, http.StatusText(r.status)...), "\r\n"...)
	head = r.appendDate(r.appendFraming(head, whole, len(held)))
	_, _ = r.out.Write(append(appendHeaders(head, r.header), "\r\n"...))
	if r.buffered != nil {
		_, _ = r.Write(held)
		r.buffered.Reset()
		bodyBuffers.Put(r.buffered)
		r.buffered = nil
	}
}

// appendFraming decides how the client finds the end of the reply, and whether another may follow.
func (r *reply) appendFraming(head []byte, whole bool, held int) []byte {
	r.requestBody.skipIfArrived()
	handlerCloses, http10 := len(r.header["Connection"]) > 0, r.request.ProtoMinor == 0
	r.closeAfter = handlerCloses || r.request.Close || !r.requestBody.finished() || r.conn.server.stopping.Load()
	r.remaining = -1
	switch declared := r.header["Content-Length"]; {
	case !r.statusHasBody():
	case len(declared) > 0:
		r.remaining, _ = strconv.ParseInt(declared[0], 10, 64) // a bad one is 0, and lets no body out
	case whole:
		head = append(strconv.AppendInt(append(head, "Content-Length: "...), int64(held), 10), "\r\n"...)
	case !r.carriesBody():
	case handlerCloses || http10:
		r.closeAfter = true
		r.conn.resetOnClose(true)
	default:
		r.chunks = httputil.NewChunkedWriter(r.out)
		head = append(head, "Transfer-Encoding: chunked\r\n"...)
	}
	switch {
	case r.closeAfter && !handlerCloses:
		head = append(head, "Connection: close\r\n"...)
	case !r.closeAfter && http10:
		head = append(head, "Connection: keep-alive\r\n"...)
	}
	return head
}

func (r *reply) appendDate(head []byte) []byte {
	if second := r.began.Unix(); second != r.dateSecond {
		r.date = r.began.UTC().AppendFormat(r.date[:0], "Date: "+http.TimeFormat+"\r\n")
		r.dateSecond = second
	}
	return append(head, r.date...)
}

// appendHeaders is http.Header.Write without the sorting. Names come from the program and are
// trusted. A value may hold a client's text, so its line ends are replaced to prevent header injection.
func appendHeaders(head []byte, header http.Header) []byte {
	for name, values := range header {
		for _, value := range values {
			head = append(append(append(head, name...), ": "...), value...)
			for i := len(head) - len(value); i < len(head); i++ {
				if head[i] == '\r' || head[i] == '\n' {
					head[i] = ' '
				}
			}
			head = append(head, "\r\n"...)
		}
	}
	return head
}

// Flush implements http.Flusher.
func (r *reply) Flush() {
	if !r.hijacked {
		r.commit(false)
		_ = r.out.Flush()
	}
}

// Hijack implements http.Hijacker. It returns no buffers, and the connection has no deadline for reading.
func (r *reply) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	r.conn.ctx.stopWatching(r.began)
	if r.committed {
		if err := r.out.Flush(); err != nil {
			return nil, nil, err
		}
		putWriter(r.out)
	}
	r.hijacked = true
	r.conn.resetOnClose(false)
	r.conn.socket.setReadDeadline(time.Time{})
	taken := &socket{Conn: r.conn.socket.Conn, writeTime: r.conn.socket.writeTime, readLimit: math.MaxInt64}
	return taken, nil, nil
}

// finish sends what is left, and reports whether the connection can carry another reply.
func (r *reply) finish() bool {
	r.commit(true)
	if r.chunks != nil && r.chunks.Close() == nil {
		_, _ = r.out.WriteString("\r\n")
	}
	sent := r.out.Flush() == nil
	if sent {
		r.conn.resetOnClose(false)
	}
	reusable := sent && !r.closeAfter && (r.remaining <= 0 || !r.carriesBody())
	putWriter(r.out)
	r.out, r.request = nil, nil
	return reusable
}
