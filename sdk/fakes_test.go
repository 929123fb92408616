package sdk_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
)

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func problem(w http.ResponseWriter, status int, code sdk.Code) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"code":%q,"detail":"as the test arranged"}`, code)
}

// front stands before a real node, and lets a test answer in its place.
type front struct {
	*httptest.Server
	target atomic.Pointer[keelsontest.Server]
	// intercept is given the real node as next.
	intercept atomic.Pointer[func(w http.ResponseWriter, r *http.Request, next http.Handler)]
}

func newFront(t testing.TB, target *keelsontest.Server) *front {
	f := &front{}
	f.target.Store(target)
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: f.target.Load().Address}) },
		Transport: &http.Transport{DisableKeepAlives: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	f.Server = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if intercept := f.intercept.Load(); intercept != nil {
			(*intercept)(w, r, proxy)
		} else {
			proxy.ServeHTTP(w, r)
		}
	})
	return f
}

func (f *front) set(intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	f.intercept.Store(&intercept)
}

// fakeNode streams the view shop/prod, whose one key n is the revision. It sends no heartbeats of its own.
type fakeNode struct {
	*httptest.Server
	revision      atomic.Uint64
	stale, paused atomic.Bool
	// members is what /v1/cluster lists. Without it, that route is refused.
	members atomic.Pointer[[]string]
	streams atomic.Int32
	// lines go to the open stream. The empty one ends it.
	lines chan string
}

func newFakeNode(t testing.TB, revision uint64) *fakeNode {
	n := &fakeNode{lines: make(chan string)}
	n.revision.Store(revision)
	n.Server = serve(t, n.answer)
	return n
}

func event(revision uint64) string {
	return fmt.Sprintf("id: %d\ndata: {\"revision\":%[1]d,\"changes\":[{\"view\":\"shop/prod\",\"version\":%[1]d,\"values\":{\"n\":%[1]d}}]}\n\n", revision)
}

func (n *fakeNode) answer(w http.ResponseWriter, r *http.Request) {
	switch {
	case n.paused.Load():
		_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the caller leave
		<-r.Context().Done()
	case r.URL.Path == "/v1/cluster" && n.members.Load() == nil:
		problem(w, http.StatusUnauthorized, sdk.ErrUnauthenticated)
	case r.URL.Path == "/v1/cluster":
		var cluster sdk.Cluster
		for _, address := range *n.members.Load() {
			cluster.Nodes = append(cluster.Nodes, sdk.Node{Address: address})
		}
		_ = json.NewEncoder(w).Encode(cluster) // the caller may have left
	case n.stale.Load() && (r.URL.Path == "/v1/health" || r.URL.Query().Has("consistency")):
		problem(w, http.StatusServiceUnavailable, sdk.ErrUnavailable)
	case r.URL.Path == "/v1/watch":
		n.stream(w, r)
	}
}

func (n *fakeNode) stream(w http.ResponseWriter, r *http.Request) {
	n.streams.Add(1)
	w.Header().Set("Content-Type", "text/event-stream")
	if n.stale.Load() {
		w.Header().Set("Keelson-Stale", "true")
	}
	for line := event(n.revision.Load()); line != ""; {
		fmt.Fprint(w, line)
		w.(http.Flusher).Flush()
		select {
		case line = <-n.lines:
		case <-r.Context().Done():
			return
		}
	}
}
