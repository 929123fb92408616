package http1_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-config/keelson/transport/internal/http1"
)

var generous = http1.Limits{HeaderSize: 64 << 10, HeaderTime: time.Minute, BodyTime: time.Minute, WriteTime: time.Minute, IdleTime: time.Minute}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, limits http1.Limits, handler http.HandlerFunc) (*http1.Server, string) {
	server := &http1.Server{Handler: handler, Limits: limits, Logger: slog.New(slog.DiscardHandler)}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() {
		server.Shutdown(context.Background())
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return server, listener.Addr().String()
}

type caller struct {
	*net.TCPConn
	in *bufio.Reader
}

func dial(t *testing.T, address, text string) caller {
	conn := must(net.Dial("tcp", address)).(*net.TCPConn)
	t.Cleanup(func() { conn.Close() })
	must(0, conn.SetDeadline(time.Now().Add(time.Minute)))
	c := caller{conn, bufio.NewReader(conn)}
	c.send(text)
	return c
}

func (c caller) send(text string) { must(io.WriteString(c, text)) }

// next describes a reply, as "STATUS BODY", or why there is none.
func (c caller) next(method string) string {
	reply, err := http.ReadResponse(c.in, &http.Request{Method: method})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		panic(err)
	}
	if err != nil {
		return "closed"
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	switch {
	case err != nil:
		return "cut short"
	case reply.StatusCode >= 400:
		return "refused"
	}
	return fmt.Sprint(reply.StatusCode, " ", reply.Header.Get("Echo"), string(body))
}

func (c caller) expect(t *testing.T, replies ...string) {
	t.Helper()
	for _, want := range replies {
		if got := c.next("GET"); got != want {
			t.Fatalf("got %.200q, want %.200q", got, want)
		}
	}
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: h\r\n\r\n" }

func varied(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.URL.Query().Get("size"))
	text := strings.Repeat("x", size)
	switch r.URL.Path {
	case "/echo":
		body, err := io.ReadAll(r.Body)
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		text = string(body)
	case "/declared":
		w.Header().Set("Content-Length", strconv.Itoa(size))
	case "/short":
		w.Header().Set("Content-Length", strconv.Itoa(size+1))
	case "/flushed":
		w.(http.Flusher).Flush()
	case "/unmodified":
		w.WriteHeader(http.StatusNotModified)
	case "/header":
		w.Header().Set("Echo", "a\r\nContent-Length: 0\r\n\r\nb")
	case "/abort":
		_, _ = io.WriteString(w, text)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(w, text[:len(text)/2])
	_, _ = w.Write([]byte(text[len(text)/2:]))
}

// Each conversation ends with one more request, whose fate shows whether the connection was still in step.
func TestAnswersAsTheStandardServerDoes(t *testing.T) {
	t.Parallel()
	const put, hidden = "PUT /echo HTTP/1.1\r\nHost: h\r\n", "GET /?size=7 HTTP/1.1\r\nHost: h\r\n\r\n"
	conversations := []string{
		get("/header"), get("/unmodified?size=3"), get("/short?size=3"), get("/abort?size=3"), get("http://other/?size=1"),
		"GET /?size=1 HTTP/1.0\r\n\r\n", "GET /?size=1 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", "GET /flushed?size=1 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
		"GET / HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n", "GET / HTTP/1.1\nHost: h\n\n",
		"GET / HTTP/1.1\r\n\r\n", "GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n", "GET / HTTP/1.1\r\nHost: a b\r\n\r\n", "GET / HTTP/3.0\r\nHost: h\r\n\r\n",
		"GET /%zz HTTP/1.1\r\nHost: h\r\n\r\n", "hello\r\n\r\n", "GET / HTTP/1.1\r\nHost: h\r\nA: \x00\r\n\r\n",
		put + "Content-Length: 2\r\n\r\nhi", "POST /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhi\r\n",
		put + "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n1\r\n!\r\n0\r\nTrailer: t\r\n\r\n", put + "Transfer-Encoding: chunked\r\n\r\nzz\r\n",
		put + "Transfer-Encoding: gzip\r\n\r\n", put + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nhi", put + "Content-Length: -1\r\n\r\n",
		put + "Content-Length : 2\r\n\r\nhi", put + "Expect: more\r\nContent-Length: 2\r\n\r\nhi", put + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\nhi",
		fmt.Sprintf("PUT /unread HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n%s", len(hidden), hidden),
		"GET / HTTP/1.1\r\nHost: h\r\nLong: " + strings.Repeat("x", 60<<10) + "\r\n\r\n", "GET / HTTP/1.1\r\nHost: h\r\nLong: " + strings.Repeat("x", 80<<10) + "\r\n\r\n",
	}
	for _, path := range []string{"/", "/declared", "/flushed"} {
		for _, size := range []int{0, 1, 16 << 10, 16<<10 + 1, 32<<10 + 2, 1 << 20} {
			request := get(fmt.Sprint(path, "?size=", size))
			conversations = append(conversations, request, strings.Replace(request, "GET", "HEAD", 1))
		}
	}
	_, ours := start(t, generous, varied)
	standard := httptest.NewUnstartedServer(http.HandlerFunc(varied))
	standard.Config.MaxHeaderBytes = generous.HeaderSize
	standard.Start()
	defer standard.Close()
	for _, conversation := range conversations {
		hold := func(address string) (replies []string) {
			c := dial(t, address, conversation+"GET /?size=2 HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n")
			defer c.Close()
			for reply := c.next(strings.Fields(conversation)[0]); reply != "closed"; reply = c.next("GET") {
				replies = append(replies, reply)
			}
			return replies
		}
		if diff := cmp.Diff(hold(standard.Listener.Addr().String()), hold(ours)); diff != "" {
			t.Errorf("%.100q: %.500s", conversation, diff)
		}
	}
}

func TestRequestsMayArriveInAnyPieces(t *testing.T) {
	t.Parallel()
	_, address := start(t, generous, varied)
	random := rand.New(rand.NewPCG(1, 1))
	var sent string
	var want []string
	for i := range 200 {
		body := strings.Repeat(strconv.Itoa(i), 1+random.IntN(2000))
		framed := []string{fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body), fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body)}
		sent, want = sent+"PUT /echo HTTP/1.1\r\nHost: h\r\n"+framed[i%2], append(want, "200 "+body)
	}
	c := dial(t, address, "")
	go func() {
		for sent != "" {
			size := min(len(sent), 1+random.IntN(1<<random.IntN(13)))
			c.send(sent[:size])
			sent = sent[size:]
		}
	}()
	c.expect(t, want...)
}

func TestAnUnreadBodyIsNeverTakenForARequest(t *testing.T) {
	t.Parallel()
	_, address := start(t, generous, varied)
	body := strings.Repeat(get("/?size=7"), 200_000)
	for _, framing := range []string{fmt.Sprintf("Content-Length: %d\r\n\r\n", len(body)), fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n", len(body))} {
		c := dial(t, address, "PUT /?size=1 HTTP/1.1\r\nHost: h\r\n"+framing)
		go func() { _, _ = io.WriteString(c, body) }()
		c.expect(t, "200 x", "closed")
	}
}

func TestABodyIsAskedForOnlyIfItIsRead(t *testing.T) {
	t.Parallel()
	_, address := start(t, generous, varied)
	const rest = " HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
	c := dial(t, address, "PUT /echo"+rest)
	c.expect(t, "100 ")
	c.send("hi" + "PUT /?size=1" + rest)
	c.expect(t, "200 hi", "200 x", "closed")
}

func TestSlowCallersAreDropped(t *testing.T) {
	t.Parallel()
	const short = 50 * time.Millisecond
	for name, c := range map[string]struct {
		limit   func(*http1.Limits) *time.Duration
		sent    string
		replies []string
	}{
		"silent":     {func(l *http1.Limits) *time.Duration { return &l.HeaderTime }, "", nil},
		"in headers": {func(l *http1.Limits) *time.Duration { return &l.HeaderTime }, "GET / HT", nil},
		"in a body":  {func(l *http1.Limits) *time.Duration { return &l.BodyTime }, "PUT /echo HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nh", nil},
		"idle":       {func(l *http1.Limits) *time.Duration { return &l.IdleTime }, get("/"), []string{"200 "}},
	} {
		t.Run(name, func(t *testing.T) {
			limits := http1.Limits{HeaderSize: 1000, HeaderTime: time.Hour, BodyTime: time.Hour, WriteTime: time.Hour, IdleTime: time.Hour}
			*c.limit(&limits) = short
			_, address := start(t, limits, varied)
			slow := dial(t, address, c.sent)
			slow.expect(t, c.replies...)
			if last := slow.next("GET"); last != "refused" && last != "closed" {
				t.Fatal(last)
			}
			slow.expect(t, "closed")
			slow.Close()
		})
	}
	t.Run("not reading", func(t *testing.T) {
		limits, failed := generous, make(chan error)
		limits.WriteTime = short
		_, address := start(t, limits, func(w http.ResponseWriter, _ *http.Request) {
			var err error
			for i := 0; err == nil && i < 1000; i++ {
				_, err = w.Write(make([]byte, 1<<20))
			}
			failed <- err
		})
		dial(t, address, get("/"))
		if err := <-failed; !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal(err)
		}
	})
}

// waiter answers /wait once it is released, and tells of each arrival and of each caller who leaves.
type waiter struct{ arrived, release, left chan struct{} }

func newWaiter() waiter { return waiter{make(chan struct{}), make(chan struct{}), make(chan struct{})} }

func (h waiter) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/wait" {
		_, _ = io.Copy(io.Discard, r.Body)
		done := r.Context().Done()
		h.arrived <- struct{}{}
		select {
		case <-done:
			h.left <- struct{}{}
		case <-h.release:
		}
	}
	_, _ = io.WriteString(w, r.URL.Path)
}

func TestAWaitingRequestHearsItsCallerLeave(t *testing.T) {
	t.Parallel()
	h := newWaiter()
	_, address := start(t, generous, h.serve)
	for _, request := range []string{get("/wait"), "POST /wait HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhi"} {
		c := dial(t, address, request)
		<-h.arrived
		c.Close()
		<-h.left
	}
}

func TestAConnectionOutlastsItsWaits(t *testing.T) {
	t.Parallel()
	h := newWaiter()
	_, address := start(t, generous, h.serve)
	c := dial(t, address, "")
	for _, early := range []bool{false, true, false} {
		// Once a later caller is heard to leave, the first is being listened to as well.
		c.send(get("/wait"))
		<-h.arrived
		other := dial(t, address, get("/wait"))
		<-h.arrived
		other.Close()
		<-h.left
		if early {
			c.send(get("/next"))
		}
		h.release <- struct{}{}
		c.expect(t, "200 /wait")
		if !early {
			c.send(get("/next"))
		}
		c.expect(t, "200 /next")
	}
}

func TestShutdownLetsRequestsFinishAndThenCutsThemOff(t *testing.T) {
	t.Parallel()
	h := newWaiter()
	server, address := start(t, generous, h.serve)
	idle := dial(t, address, get("/"))
	idle.expect(t, "200 /")
	first := dial(t, address, get("/wait"))
	<-h.arrived
	patience, giveUp := context.WithCancel(t.Context())
	second := dial(t, address, get("/wait"))
	<-h.arrived
	stopped := make(chan struct{})
	go func() {
		server.Shutdown(patience)
		close(stopped)
	}()
	idle.expect(t, "closed")
	h.release <- struct{}{}
	replies := make(chan string, 2)
	for _, c := range []caller{first, second} {
		go func() { replies <- c.next("GET") + ", " + c.next("GET") }()
	}
	if got := <-replies; got != "200 /wait, closed" {
		t.Fatal(got)
	}
	giveUp()
	<-stopped
	<-h.left
	if got := <-replies; got != "closed, closed" {
		t.Fatal(got)
	}
}
