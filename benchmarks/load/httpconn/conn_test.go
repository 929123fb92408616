package httpconn

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// serve echoes a request's body, framed as its path says.
func serve(t *testing.T) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/sized":
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		case "/chunked":
			w.(http.Flusher).Flush()
		case "/closing":
			w.Header().Set("Connection", "close")
		case "/short":
			w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
		case "/silent":
			<-r.Context().Done()
		default:
			http.Error(w, "refused "+r.Header.Get("Who"), http.StatusForbidden)
		}
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestRepliesArriveWholeInEveryFraming(t *testing.T) {
	c := New(t.Context(), serve(t), time.Minute)
	for _, size := range []int{0, 1, bufferSize, bufferSize + 1, 7, 1 << 20, 3} {
		for _, path := range []string{"/sized", "/chunked", "/sized", "/closing"} {
			want := strings.Repeat(path, size)[:size]
			if got, err := c.Do(http.MethodPut, []byte(path), []byte(want)); err != nil || string(got) != want {
				t.Fatalf("%s, %d bytes: got %d, %v", path, size, len(got), err)
			}
		}
	}
}

func TestFailuresAreErrors(t *testing.T) {
	address := serve(t)
	c := New(t.Context(), address, time.Minute, "Who: me")
	if _, err := c.Do(http.MethodGet, []byte("/"), nil); err == nil || !strings.Contains(err.Error(), "403: refused me") {
		t.Errorf("got %v", err)
	}
	if _, err := c.Do(http.MethodPut, []byte("/short"), []byte("text")); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	if _, err := c.Stream([]byte("/")); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("got %v", err)
	}
	if _, err := New(t.Context(), address, 10*time.Millisecond).Do(http.MethodGet, []byte("/silent"), nil); !os.IsTimeout(errors.Unwrap(err)) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := New(ctx, address, 0).Do(http.MethodGet, []byte("/silent"), nil); err == nil {
		t.Error("a request outlived its context")
	}
}
