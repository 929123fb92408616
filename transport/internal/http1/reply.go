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

// replyBuffer is the most that goes out in one write, and the most that is held back to learn a reply's length.
const replyBuffer = 16 << 10

// Buffers are lent for the length of a reply, so a waiting connection holds none.
var (
	writers   = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, replyBuffer) }}
	heldBacks = sync.Pool{New: func() any { return bytes.NewBuffer(make([]byte, 0, replyBuffer)) }}
)

func lendWriter(to io.Writer) *bufio.Writer {
	out := writers.Get().(*bufio.Writer)
	out.Reset(to)
	return out
}

func returnWriter(out *bufio.Writer) {
	out.Reset(nil)
	writers.Put(out)
}

// reply is the http.ResponseWriter. One whose handler sets "Connection: close" and no length
// lasts until the connection closes, unchunked, so it can be carried on after Hijack.
type reply struct {
	conn    *conn
	header  http.Header
	request *http.Request
	asked   *body
	began   time.Time
	status  int

	heldBack *bytes.Buffer
	// committed is set once the headers are in out. The body then goes to chunks, if that is set, or else to out.
	committed bool
	out       *bufio.Writer
	chunks    io.WriteCloser
	// owed is what is left of a declared length, and negative without one.
	owed           int64
	last, hijacked bool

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
	if holds, err := r.admit(len(p)); holds {
		return r.heldBack.Write(p)
	} else if err != nil {
		return 0, err
	}
	return r.sink().Write(p)
}

func (r *reply) WriteString(text string) (int, error) {
	if holds, err := r.admit(len(text)); holds {
		return r.heldBack.WriteString(text)
	} else if err != nil {
		return 0, err
	}
	return io.WriteString(r.sink(), text)
}

// admit makes ready for more of the body, and reports whether to hold it back.
func (r *reply) admit(size int) (holds bool, err error) {
	if r.hijacked {
		return false, http.ErrHijacked
	}
	if !r.committed && len(r.header["Content-Length"]) == 0 {
		if r.heldBack == nil {
			r.heldBack = heldBacks.Get().(*bytes.Buffer)
		}
		if size <= r.heldBack.Available() {
			return true, nil
		}
	}
	r.commit(false)
	if r.owed >= 0 && int64(size) > r.owed {
		return false, http.ErrContentLength
	}
	r.owed -= int64(size)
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

// commit writes the headers and what was held back, which is all of the body if whole.
// Here as everywhere, out keeps its first error, and Flush reports it.
func (r *reply) commit(whole bool) {
	if r.committed {
		return
	}
	r.WriteHeader(http.StatusOK)
	r.committed, r.out = true, lendWriter(&r.conn.socket)
	var held []byte
	if r.heldBack != nil {
		held = r.heldBack.Bytes()
	}
	head := append(strconv.AppendInt(append(r.out.AvailableBuffer(), "HTTP/1.1 "...), int64(r.status), 10), ' ')
	head = append(append(head, http.StatusText(r.status)...), "\r\n"...)
	head = r.appendDate(r.appendFraming(head, whole, len(held)))
	_, _ = r.out.Write(append(appendHeaders(head, r.header), "\r\n"...))
	if r.heldBack != nil {
		_, _ = r.Write(held)
		r.heldBack.Reset()
		heldBacks.Put(r.heldBack)
		r.heldBack = nil
	}
}

// appendFraming decides how the caller finds the end of the reply, and whether another may follow.
func (r *reply) appendFraming(head []byte, whole bool, held int) []byte {
	r.asked.skipIfArrived()
	handlerCloses, old := len(r.header["Connection"]) > 0, r.request.ProtoMinor == 0
	r.last = handlerCloses || r.request.Close || !r.asked.finished() || r.conn.server.stopping.Load()
	r.owed = -1
	switch declared := r.header["Content-Length"]; {
	case !r.statusHasBody():
	case len(declared) > 0:
		r.owed, _ = strconv.ParseInt(declared[0], 10, 64) // a bad one is 0, and lets no body out
	case whole:
		head = append(strconv.AppendInt(append(head, "Content-Length: "...), int64(held), 10), "\r\n"...)
	case !r.carriesBody():
	case handlerCloses || old:
		r.last = true
		r.conn.resetOnClose(true)
	default:
		r.chunks = httputil.NewChunkedWriter(r.out)
		head = append(head, "Transfer-Encoding: chunked\r\n"...)
	}
	switch {
	case r.last && !handlerCloses:
		head = append(head, "Connection: close\r\n"...)
	case !r.last && old:
		head = append(head, "Connection: keep-alive\r\n"...)
	}
	return head
}

func (r *reply) appendDate(head []byte) []byte {
	if second := r.began.Unix(); second != r.dateSecond {
		r.date, r.dateSecond = r.began.UTC().AppendFormat(r.date[:0], "Date: "+http.TimeFormat+"\r\n"), second
	}
	return append(head, r.date...)
}

// appendHeaders is http.Header.Write without the sorting. Names are the program's own; a value may hold a caller's text.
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
	r.conn.presence.stopListening(r.began)
	if r.committed {
		if err := r.out.Flush(); err != nil {
			return nil, nil, err
		}
		returnWriter(r.out)
	}
	r.hijacked = true
	r.conn.resetOnClose(false)
	r.conn.socket.setReadDeadline(time.Time{})
	return &socket{Conn: r.conn.socket.Conn, writeTime: r.conn.socket.writeTime, allowance: math.MaxInt64}, nil, nil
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
	reusable := sent && !r.last && (r.owed <= 0 || !r.carriesBody())
	returnWriter(r.out)
	r.out, r.request = nil, nil
	return reusable
}
