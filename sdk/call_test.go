package sdk_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func TestNewChecksItsConfig(t *testing.T) {
	for _, config := range []sdk.Config{
		{Addresses: []string{"ftp://a"}}, {Addresses: []string{"http://me:secret@a"}}, {Addresses: []string{":1"}},
		{Username: "admin"}, {Password: "secret"}, {RetryFor: -1}, {ProbeAfter: -1},
	} {
		_, err := sdk.New(config)
		is(t, err, sdk.ErrInvalid)
	}
	t.Setenv("KEELSON_ADDR", "a, https://b/keelson/,a:7091")
	equal(t, connect(t, sdk.FromEnv()).Nodes(), []string{"http://a:7091", "https://b/keelson"})
}

func TestEditing(t *testing.T) {
	t.Parallel()
	client, ctx := borrow(t, nil).Client, t.Context()
	written := func(result sdk.Result, err error) uint64 {
		t.Helper()
		check(t, err)
		return result.Version
	}
	doc, key, once := "商店/eu."+rand.Text()+".yaml", "a/b?c#d %2F", sdk.IdempotencyKey(rand.Text())
	first := written(client.Put(ctx, doc, "n: 1 # kept\n", sdk.IfVersion(0), sdk.Message("first")))
	second := written(client.Set(ctx, doc, key, "x", sdk.IfVersion(first)))
	value, err := client.GetKey(ctx, doc, key)
	check(t, err)
	equal(t, value, "x")
	diff, err := client.Diff(ctx, doc, sdk.Comparison{})
	check(t, err)
	equal(t, diff.Keys, []sdk.KeyChange{{Key: key, Change: "added", New: "x"}})

	_, err = client.Put(ctx, doc, "n: 2", sdk.IfVersion(first))
	is(t, err, sdk.ErrVersionMismatch)
	_, err = client.Put(ctx, doc, "n: 1\nn: 2")
	is(t, err, sdk.ErrBadContent)
	failure, _ := errors.AsType[*sdk.Error](err)
	equal(t, failure.Line, 2)
	_, err = client.Transact(ctx, []sdk.Op{{Doc: "shop/other", Text: "a: 1"}, {Doc: doc, Delete: true, IfVersion: &first}})
	is(t, err, sdk.ErrVersionMismatch)
	_, err = client.Get(ctx, "shop/other")
	is(t, err, sdk.ErrNotFound)
	_, err = client.Get(ctx, "shop")
	is(t, err, sdk.ErrInvalid)

	deleted := written(client.Delete(ctx, doc, sdk.IfVersion(second), once))
	equal(t, written(client.Delete(ctx, doc, sdk.IfVersion(second), once)), deleted)
	_, err = client.Put(ctx, doc, "n: 3", once)
	is(t, err, sdk.ErrKeyReused)
	restored := written(client.Rollback(ctx, doc, first))
	got, err := client.Get(ctx, doc)
	check(t, err)
	equal(t, got, sdk.Document{Text: "n: 1 # kept\n", Format: "yaml", Version: restored})
}

func TestWriteWhoseAnswerIsLostAppliesOnce(t *testing.T) {
	t.Parallel()
	server := borrow(t, nil)
	front := newFront(t, server)
	var attempts atomic.Int32
	front.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if attempts.Add(1) < 3 {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	doc := "shop/" + rand.Text()
	result, err := connect(t, sdk.Config{Addresses: []string{front.URL}, Token: server.Token}).Put(t.Context(), doc, "n: 1", sdk.IfVersion(0))
	check(t, err)
	versions, err := server.History(t.Context(), doc)
	check(t, err)
	equal(t, []uint64{uint64(len(versions)), versions[0].Version}, []uint64{1, result.Version})
}

func TestWriteSaysWhetherItMayHaveApplied(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	answering := func(handler http.HandlerFunc) string { return serve(t, handler).URL }
	for address, kind := range map[string]sdk.Code{
		harness.FreeAddress(): sdk.ErrUnavailable,
		untrusted.URL:         sdk.ErrUnavailable,
		answering(func(w http.ResponseWriter, _ *http.Request) { problem(w, 503, sdk.ErrUnavailable) }): sdk.ErrUnavailable,
		answering(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }):             sdk.ErrOutcomeUnknown,
		answering(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(502) }):                  sdk.ErrOutcomeUnknown,
		answering(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }):             sdk.ErrUnexpected,
		answering(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP):          sdk.ErrUnexpected,
	} {
		client := connect(t, sdk.Config{Addresses: []string{address}, RetryFor: 1, HTTPClient: &http.Client{Transport: &http.Transport{}}})
		_, err := client.Put(t.Context(), "shop/prod", "n: 1")
		is(t, err, kind)
	}
}

func TestWriteToAPausedNodeHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		network := memoryNetwork{}
		paused := network.fakeNode(t, 1)
		paused.paused.Store(true)
		client := connect(t, sdk.Config{Addresses: []string{paused.URL}, RetryFor: 1, HTTPClient: network.client()})
		_, err := client.Put(t.Context(), "shop/prod", "n: 1")
		is(t, err, sdk.ErrOutcomeUnknown)
	})
}

func TestCallPassesPausedNodesAndWaitsForASlowOne(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		network := memoryNetwork{}
		paused := network.fakeNode(t, 1)
		paused.paused.Store(true)
		probes := make(chan struct{}, 1000)
		slow := network.serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/v1/health" {
				probes <- struct{}{}
				problem(w, 503, sdk.ErrUnavailable)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the caller leave
			for range 2 {
				select {
				case <-probes:
				case <-r.Context().Done():
				}
			}
			fmt.Fprint(w, `{"version":7}`)
		})
		const down = "127.0.0.1:100"
		client := connect(t, sdk.Config{Addresses: []string{paused.URL, down, slow.URL}, HTTPClient: network.client()})
		result, err := client.Put(t.Context(), "shop/prod", "n: 1")
		check(t, err)
		equal(t, result.Version, 7)
	})
}

// leaderless answers as a node does that waits for a leader in vain.
type leaderless struct{ attempts int }

func (l *leaderless) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path != "/v1/health" {
		l.attempts++
		time.Sleep(4900 * time.Millisecond)
	}
	answer := httptest.NewRecorder()
	problem(answer, http.StatusServiceUnavailable, sdk.ErrUnavailable)
	return answer.Result(), nil
}

func TestNoSlowAttemptBeginsJustBeforeTheTimeIsUp(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		node := &leaderless{}
		client := connect(t, sdk.Config{RetryFor: 10 * time.Second, HTTPClient: &http.Client{Transport: node}})
		_, err := client.Put(t.Context(), "shop/prod", "n: 1")
		is(t, err, sdk.ErrUnavailable)
		equal(t, node.attempts, 2)
	})
}
