package http1_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson-config/keelson/transport/internal/http1"
)

// The tests here send the same bytes to this package's server and to net/http's, over connections in memory.
// Both must show the handler the same requests and send the same replies, but for the listed differences.
// To search for more: go test -fuzz FuzzAgainstTheStandardServer ./transport/internal/http1

// A difference is a point at which the two servers part on purpose.
// It must say what this server does there, so that it excuses nothing else.
type difference struct {
	name string
	// example must show the difference.
	example string
	applies func(p parting) bool
}

// parting is the first exchange that differs. An exchange with the status 0 means that the connection was closed.
type parting struct {
	ours, standard exchange
	// sent is the request in question, and previous the one before it.
	sent, previous sentRequest
	// agreed is the exchange of the previous request.
	agreed exchange
}

const (
	host    = " HTTP/1.1\r\nHost: h\r\n"
	chunked = "Transfer-Encoding: chunked\r\n\r\n"
	plain   = "GET /" + host + "\r\n"
)

var differences = []difference{
	{
		"Transfer-Encoding on HTTP/1.0 gets 400; net/http ignores the header, and takes the chunks for a request",
		"PUT / HTTP/1.0\r\n" + chunked + "0\r\n\r\n",
		func(p parting) bool {
			return p.ours.refused(400) && p.sent.is(1, 0) && p.sent.header["Transfer-Encoding"] != nil
		},
	},
	{
		"any Transfer-Encoding but chunked gets 400, not 501",
		"PUT /" + host + "Transfer-Encoding: gzip\r\n\r\n",
		func(p parting) bool { return p.ours.refused(400) && p.standard.refused(501) },
	},
	{
		"the preface of HTTP/2 gets 505; net/http passes it to the handler",
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
		func(p parting) bool { return p.ours.refused(505) && p.sent.is(2, 0) },
	},
	{
		"empty lines before any request are skipped; net/http skips only a few, and only after a POST",
		"\r\n" + plain,
		func(p parting) bool { return p.sent.afterEmptyLines && p.standard.refused(400) },
	},
	{
		"a request that ends within its first bytes gets 400; net/http just closes",
		plain + "GE",
		func(p parting) bool { return p.ours.refused(400) && p.standard.status == 0 && p.sent.request == nil },
	},
	{
		"HTTP/1.1 needs a host, from the URL or else from a Host header; net/http checks only the header, which may be empty",
		"GET / HTTP/1.1\r\nHost:\r\n\r\n",
		func(p parting) bool {
			if p.sent.request == nil {
				return false
			}
			if p.sent.request.URL.Host != "" {
				return p.ours.refused(400) != p.standard.refused(400)
			}
			return p.sent.request.Host == "" && p.ours.refused(400)
		},
	},
	{
		"Expect must be 100-continue and nothing else; net/http takes an empty one, or a list",
		"PUT /" + host + "Expect: 100-continue, more\r\n\r\n",
		func(p parting) bool {
			expect := p.sent.header["Expect"]
			return p.ours.refused(417) && expect != nil && !strings.EqualFold(expect[0], "100-continue")
		},
	},
	{
		"a body that the handler leaves closes the connection, unless all of it has arrived; net/http waits for more",
		"PUT /unread" + host + chunked + "0\r\n\r\n" + plain,
		func(p parting) bool { return p.ours.status == 0 && p.previous.hasUnreadBody() },
	},
	{
		"a body that was sent without waiting for 100 Continue can be skipped; net/http closes",
		"PUT /unread" + host + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\nhi" + plain,
		func(p parting) bool {
			return p.standard.status == 0 && p.previous.hasUnreadBody() && p.previous.header["Expect"] != nil
		},
	},
	{
		"on HTTP/1.0, a reply of up to 16 KiB gets a length, and so keeps its connection; net/http holds back 2 KiB",
		"PUT / HTTP/1.0\r\nConnection: keep-alive\r\nContent-Length: 3000\r\n\r\n" + strings.Repeat("x", 3000) + plain,
		func(p parting) bool {
			return p.standard.status == 0 && p.previous.is(1, 0) && len(p.agreed.body) > 2<<10
		},
	},
	{
		"Connection is a list with commas, in which close wins; net/http also splits it at spaces, and reads only the first",
		"GET / HTTP/1.0\r\nConnection: keep-alive please\r\n\r\n" + plain,
		func(p parting) bool {
			options := strings.ToLower(strings.Join(p.previous.header["Connection"], ","))
			if options == "" || options == "close" || options == "keep-alive" {
				return false
			}
			if p.previous.request.Close {
				return p.ours.status == 0
			}
			return p.standard.status == 0
		},
	},
	{
		"a chunk's size line, and the trailers, must fit a buffer of 2 KiB; net/http's has 4 KiB",
		"PUT /" + host + chunked + "0\r\nLong: " + strings.Repeat("x", 3<<10) + "\r\n\r\n",
		func(p parting) bool {
			return p.ours.status == http.StatusUnprocessableEntity && p.sent.request.ContentLength < 0 && p.sent.framing > 2<<10
		},
	},
}

// observe is the handler of both servers. Its reply holds all that it saw of the request.
func observe(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Method", r.Method)
	w.Header().Set("Seen", describe(r))
	var body []byte
	var err error
	switch r.URL.Path {
	case "/unread":
	case "/partly":
		_, _ = io.CopyN(io.Discard, r.Body, 1)
	default:
		body, err = io.ReadAll(r.Body)
	}
	if err != nil {
		// How much of a broken body is delivered depends on the sizes of buffers, so that is not compared.
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	switch r.URL.Path {
	case "/unread", "/partly":
	case "/empty":
		w.WriteHeader(http.StatusNoContent)
	case "/flushed":
		w.(http.Flusher).Flush()
		fallthrough
	default:
		fmt.Fprintf(w, "%q %q", body, r.Trailer)
	}
}

func describe(r *http.Request) string {
	return fmt.Sprintf("%+q", []any{r.Method, r.RequestURI, r.Proto, r.Host, r.Header, r.TransferEncoding, fmt.Sprint(r.ContentLength)})
}

// exchange is what a client learns of one request.
type exchange struct {
	continued bool
	status    int
	// seen and body are empty if the server refused the request without calling the handler.
	seen, body string
}

func (e exchange) refused(status int) bool { return e.status == status && e.seen == "" }

// exchanges parses all that a server sent, which must be whole replies.
func exchanges(t *testing.T, output []byte) (all []exchange) {
	in := bufio.NewReader(bytes.NewReader(output))
	var next exchange
	for {
		if _, err := in.Peek(1); err != nil {
			return all
		}
		reply, err := http.ReadResponse(in, nil)
		if err != nil {
			t.Fatalf("%v in the replies %q", err, output)
		}
		var body []byte
		if reply.Header.Get("Seen") != "" && reply.Header.Get("Method") != http.MethodHead {
			body, err = io.ReadAll(reply.Body)
			reply.Body.Close()
		}
		if err != nil {
			t.Fatalf("%v in the replies %q", err, output)
		}
		if reply.StatusCode == http.StatusContinue {
			next.continued = true
			continue
		}
		next.status, next.seen = reply.StatusCode, reply.Header.Get("Seen")
		if next.seen == "" {
			return append(all, next) // a refusal ends the connection, and each server words its own
		}
		next.body = string(body)
		all, next = append(all, next), exchange{}
	}
}

// sentRequest is one request of the input, as a parser with no server around it finds it.
type sentRequest struct {
	// request is nil if the bytes are no request.
	request *http.Request
	// header is as it was sent: http.ReadRequest removes some fields.
	header          textproto.MIMEHeader
	afterEmptyLines bool
	// framing is how many bytes of the body were not data: chunk sizes and trailers.
	framing int
}

func (s sentRequest) is(major, minor int) bool {
	return s.request != nil && s.request.ProtoMajor == major && s.request.ProtoMinor == minor
}

func (s sentRequest) hasUnreadBody() bool {
	return s.request != nil && s.request.ContentLength != 0 && (s.request.URL.Path == "/unread" || s.request.URL.Path == "/partly")
}

// split finds the requests in the input, up to and including the first that is broken.
func split(input string) (all []sentRequest) {
	for input != "" {
		text := strings.TrimLeft(input, "\r\n")
		sent := sentRequest{afterEmptyLines: text != input}
		lines := textproto.NewReader(bufio.NewReader(strings.NewReader(text)))
		_, _ = lines.ReadLine()
		sent.header, _ = lines.ReadMIMEHeader()

		source := strings.NewReader(text)
		in := bufio.NewReader(source)
		left := func() int { return source.Len() + in.Buffered() }
		request, err := http.ReadRequest(in)
		if err != nil {
			return append(all, sent)
		}
		sent.request = request
		afterHead := left()
		size, err := io.Copy(io.Discard, request.Body)
		sent.framing = afterHead - left() - int(size)
		all = append(all, sent)
		if err != nil {
			return all
		}
		input = text[len(text)-left():]
	}
	return all
}

func nth[T any](list []T, i int) (item T) {
	if i >= 0 && i < len(list) {
		return list[i]
	}
	return item
}

// bothServers are the two servers, each behind a listener in memory.
type bothServers struct{ ours, standard memoryListener }

func startBoth(t testing.TB) bothServers {
	both := bothServers{newMemoryListener(), newMemoryListener()}
	both.standard.endsAtCloseWrite = true
	ours := &http1.Server{Handler: http.HandlerFunc(observe), Limits: generous, Logger: slog.Default()}
	standard := &http.Server{Handler: ours.Handler, DisableGeneralOptionsHandler: true, ErrorLog: log.New(io.Discard, "", 0)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = ours.Serve(both.ours) })
	serving.Go(func() { _ = standard.Serve(both.standard) })
	t.Cleanup(func() {
		ours.Shutdown(context.Background())
		standard.Close()
		serving.Wait()
	})
	return both
}

// compare sends the input in pieces of a size. It returns the name of the difference that it met, if any.
func (b bothServers) compare(t *testing.T, input string, piece int) string {
	ours, standard := exchanges(t, b.ours.converse(t, input, piece)), exchanges(t, b.standard.converse(t, input, piece))
	sent := split(input)
	// This holds even after the servers have parted: no part of a body is ever taken for a request.
	for i, got := range ours {
		if request := nth(sent, i).request; got.seen != "" && (request == nil || got.seen != describe(request)) {
			t.Fatalf("%q in pieces of %d: request %d was never sent: %s", input, piece, i, got.seen)
		}
	}
	for i := range max(len(ours), len(standard)) {
		p := parting{nth(ours, i), nth(standard, i), nth(sent, i), nth(sent, i-1), nth(ours, i-1)}
		if p.ours == p.standard {
			continue
		}
		known := slices.IndexFunc(differences, func(d difference) bool { return d.applies(p) })
		if known < 0 {
			t.Fatalf("%q in pieces of %d: request %d:\n    ours %+v\nstandard %+v", input, piece, i, p.ours, p.standard)
		}
		return differences[known].name
	}
	return ""
}

func TestEachDeliberateDifferenceIsReal(t *testing.T) {
	t.Parallel()
	both := startBoth(t)
	for _, d := range differences {
		if got := both.compare(t, d.example, len(d.example)); got != d.name {
			t.Errorf("%.100q: got the difference %q, want %q", d.example, got, d.name)
		}
	}
}

// generate returns a few pipelined requests. Most are sound, so that the later ones are reached.
func generate(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	rarely := func(usual string, odd ...string) string {
		if random.IntN(16) > 0 {
			return usual
		}
		return pick(odd...)
	}
	var text string
	for range 1 + random.IntN(4) {
		end := rarely("\r\n", "\n")
		text += rarely("", "\r\n", "\n", " ") + pick("GET", "HEAD", "PUT", "POST") + " " +
			rarely(pick("/", "/?a=b", "/flushed", "/empty", "/unread", "/partly"), "*", "http://other/", "/%zz", "") + " " +
			rarely("HTTP/1.1", "HTTP/1.0", "HTTP/1.0\r\nConnection: keep-alive", "HTTP/1.2", "HTTP/2.0", "http/1.1") + end +
			rarely("Host: h"+end, "", "Host:"+end, "Host: a b"+end, "Host: a"+end+"Host: b"+end) +
			rarely("", "Connection: close"+end, "A: 1"+end+"\t2"+end, "A : 1"+end, "A: \x00"+end, ": 1"+end, "Expect: more"+end) +
			pick("", "", "", "Expect: 100-continue"+end)
		body := pick("hi", plain, "0\r\n\r\n", strings.Repeat("x", random.IntN(5000)))
		length := fmt.Sprint("Content-Length: ", len(body), end)
		switch random.IntN(3) {
		case 0:
			text += end
		case 1:
			text += rarely(length, length+length, length+"Content-Length: 1"+end, "Content-Length: +2"+end, "Content-Length: 1"+end) + end + body
		case 2:
			text += rarely("", length) + "Transfer-Encoding: " + rarely("chunked", "Chunked", "identity", "gzip, chunked") + end + end
			for body != "" {
				size := 1 + random.IntN(len(body))
				text += fmt.Sprintf("%x%s\r\n%s%s", size, rarely("", ";a=b", " ", "g", "\n"), body[:size], rarely("\r\n", "\n", ""))
				body = body[size:]
			}
			text += "0\r\n" + rarely("", "Sum: 1\r\n", "no colon\r\n", plain) + "\r\n"
		}
	}
	if random.IntN(8) == 0 {
		return text[:random.IntN(len(text))]
	}
	return text
}

func TestGeneratedRequestsAgainstTheStandardServer(t *testing.T) {
	t.Parallel()
	rounds := uint64(10_000)
	if testing.Short() {
		rounds = 1000
	}
	both, alike := startBoth(t), uint64(0)
	for seed := range rounds {
		random := rand.New(rand.NewPCG(seed, 0))
		if both.compare(t, generate(random), 1<<random.IntN(14)) == "" {
			alike++
		}
	}
	if alike < rounds/2 {
		t.Errorf("only %d of %d conversations were compared to their end", alike, rounds)
	}
}

func FuzzAgainstTheStandardServer(f *testing.F) {
	seeds := []string{
		plain + "HEAD /flushed" + host + "\r\n" + "GET /empty" + host + "Connection: close\r\n\r\n" + plain,
		"GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /flushed HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" + plain,
		"POST /" + host + "Content-Length: 2\r\n\r\nhi\r\n" + plain,
		"PUT /" + host + "Trailer: Sum\r\n" + chunked + "2;a=b\r\nhi\r\n1\r\n!\r\n0\r\nSum: 1\r\n\r\n" + plain,
		"PUT /" + host + "Content-Length: 3\r\n" + chunked + "0\r\n\r\n" + plain,
		"PUT /" + host + chunked + "2\nhi\n0\n\n" + plain,
		"PUT /" + host + "Content-Length: 1\r\nContent-Length: 01\r\n\r\nh" + plain,
		"PUT /" + host + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\nhi" + plain,
		"PUT /partly" + host + "Content-Length: 28\r\n\r\nx" + plain + plain,
		"GET http://other/?a=b HTTP/1.1\nHost: h\nFolded: a\n b\n\nOPTIONS *" + host + "\r\n",
		"CONNECT other:1" + host + "\r\nGET /" + host + "Bad Name: \x7f\r\n\r\n",
	}
	for _, d := range differences {
		seeds = append(seeds, d.example)
	}
	for _, seed := range seeds {
		f.Add(seed, uint16(0))
		f.Add(seed, uint16(4095))
	}
	both := startBoth(f)
	f.Fuzz(func(t *testing.T, input string, piece uint16) {
		// The servers count their limits on headers differently; TestAnswersAsTheStandardServerDoes covers those.
		if len(input) < generous.HeaderSize/2 {
			both.compare(t, input, 1+int(piece))
		}
	})
}

// memoryListener hands out connections that need no socket, so a run is quick and does not depend on timing.
type memoryListener struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
	// endsAtCloseWrite is for net/http, which sleeps for half a second between CloseWrite and Close.
	endsAtCloseWrite bool
}

func newMemoryListener() memoryListener {
	closed, cancel := context.WithCancel(context.Background())
	return memoryListener{conns: make(chan net.Conn), closed: closed, close: cancel}
}

func (l memoryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l memoryListener) Close() error { l.close(); return nil }

func (memoryListener) Addr() net.Addr { return &net.TCPAddr{} }

// converse returns all that the server writes to a client that sends the input and then closes its sending side.
func (l memoryListener) converse(t *testing.T, input string, piece int) []byte {
	conn := &memoryConn{input: strings.NewReader(input), piece: piece, output: make(chan []byte, 1), endsAtCloseWrite: l.endsAtCloseWrite}
	l.conns <- conn
	select {
	case output := <-conn.output:
		return output
	case <-time.After(time.Minute):
		t.Fatalf("%q: the server did not close the connection", input)
		return nil
	}
}

type memoryConn struct {
	input   io.Reader
	piece   int
	written []byte
	// output gets what was written, when the server closes the connection.
	output chan []byte
	once   sync.Once

	endsAtCloseWrite bool
}

func (c *memoryConn) Read(p []byte) (int, error) { return c.input.Read(p[:min(len(p), c.piece)]) }

func (c *memoryConn) Write(p []byte) (int, error) {
	c.written = append(c.written, p...)
	return len(p), nil
}

func (c *memoryConn) Close() error {
	c.once.Do(func() { c.output <- c.written })
	return nil
}

// CloseWrite is ignored for this package's server, so that anything it answers afterwards still shows.
func (c *memoryConn) CloseWrite() error {
	if c.endsAtCloseWrite {
		return c.Close()
	}
	return nil
}

func (*memoryConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*memoryConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*memoryConn) SetDeadline(time.Time) error      { return nil }
func (*memoryConn) SetReadDeadline(time.Time) error  { return nil }
func (*memoryConn) SetWriteDeadline(time.Time) error { return nil }
