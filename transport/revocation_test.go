package transport_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/transport"
)

// slowStore lets a test act between a request's authentication and its call to the leader, as if the node were paused there.
type slowStore struct {
	core.ConfigStoreManager
	// Each hook runs before every call of its kind.
	beforeCommit, beforeLinearize atomic.Pointer[func()]
}

func (s *slowStore) Commit(ctx context.Context, write core.Write) (core.Result, error) {
	if hook := s.beforeCommit.Load(); hook != nil {
		(*hook)()
	}
	return s.ConfigStoreManager.Commit(ctx, write)
}

func (s *slowStore) Linearize(ctx context.Context) error {
	if hook := s.beforeLinearize.Load(); hook != nil {
		(*hook)()
	}
	return s.ConfigStoreManager.Linearize(ctx)
}

// slowTwin returns a second HTTP side of the same node, whose store is slow.
func (s *server) slowTwin() (*server, *slowStore) {
	logger, listener := slog.New(slog.DiscardHandler), listen()
	store := &slowStore{ConfigStoreManager: s.store}
	own := must(center.New(center.Options{Store: store, Cluster: s.node, PasswordCost: bcrypt.MinCost, Logger: logger}))
	if err := own.Initialize(s.t.Context(), center.Genesis{}); err != nil {
		s.t.Fatal(err)
	}
	twin := *s
	twin.Server, twin.url = transport.New(transport.Options{Center: own, Logger: logger}), "http://"+listener.Addr().String()
	go func() { _ = twin.Serve(listener) }() // a failure shows in the requests
	s.t.Cleanup(func() { twin.Shutdown(context.Background()) })
	return &twin, store
}

// interrupt sets hooks that change access when the first of them is reached.
// The function that it returns clears them, and gives the revision of that change, or 0 if none was reached.
func (s *server) interrupt(change func(), hooks ...*atomic.Pointer[func()]) (done func() uint64) {
	var revision atomic.Uint64
	for _, hook := range hooks {
		hook.Store(new(func() {
			if revision.Load() == 0 {
				change()
				revision.Store(s.store.Revision())
			}
		}))
	}
	return func() uint64 {
		for _, hook := range hooks {
			hook.Store(nil)
		}
		return revision.Load()
	}
}

// A new route is in this test from its first day.
func TestEveryRouteThatAsksTheLeaderSeesARevocation(t *testing.T) {
	t.Parallel()
	s := start(t)
	slow, store := s.slowTwin()
	version := s.put("vault/prod", "key: hidden")
	proposal := s.propose("PUT /v1/docs/vault/prod", "key: hidden", s.admin)
	// These write nothing with this test's requests, and so need no leader.
	local := []string{"/v1/docs/:ns/:id/draft", "/v1/reports", "/v1/me/password"}

	for _, route := range s.routes() {
		method, path, _ := strings.Cut(route, " ")
		if method == "HEAD" || slices.Contains(public, route) || slices.Contains(local, path) || strings.Contains(path, "watch") {
			continue
		}
		token, id := s.token("admin", "*")
		call, body, header := s.aimed(route, id, proposal, version)
		done := s.interrupt(func() { s.do("DELETE /v1/tokens/"+id, "") }, &store.beforeCommit, &store.beforeLinearize)
		answer := slow.send(call, body, header, token)
		switch revoked := done(); {
		case revoked == 0 && method != "GET":
			t.Errorf("%s did not check its caller with the leader: %d %s", route, answer.Status, answer.Body)
		case revoked != 0 && (answer.Status != 401 || s.store.Revision() != revoked):
			t.Errorf("%s, with a token revoked meanwhile: %d %s", route, answer.Status, answer.Body)
		}
	}
}

func TestNoWriteLandsAfterItsCallerLostTheRight(t *testing.T) {
	t.Parallel()
	s := start(t)
	slow, store := s.slowTwin()
	version := s.put("shop/base", "a: 1")
	s.put("shop/prod", "a: 1")
	rollout := s.do("POST "+rolloutOfProd, `{"content":"a: 2","percent":100}`).is(200).field("version")
	ann := s.user("ann", "editor", "shop/*")
	own, others := s.propose("PUT /v1/docs/shop/base", "a: 2", ann), s.propose("PUT /v1/docs/shop/base", "a: 3", s.admin)
	grant := func(scope string) { s.do("PATCH /v1/users/ann", `{"role":"editor","scopes":["`+scope+`"]}`) }

	refused := func(call, body string, change func(), statuses ...int) {
		t.Helper()
		done := s.interrupt(change, &store.beforeCommit)
		answer := slow.send(call, body, ann, "Keelson-Client: web-1")
		if changed := done(); s.store.Revision() != changed || !slices.Contains(statuses, answer.Status) {
			t.Errorf("%s: access changed at revision %d, the store is at %d, and the answer is %d %s", call, changed, s.store.Revision(), answer.Status, answer.Body)
		}
	}
	for _, write := range [][2]string{
		{"PUT /v1/docs/shop/base", "a: 4"},
		{"PUT /v1/docs/shop/base?propose", "a: 4"},
		{"PUT /v1/docs/shop/base/keys/a", "4"},
		{"POST /v1/txn", `{"ops":[{"op":"put","namespace":"shop","dataId":"new","content":"a: 1"}]}`},
		{"POST /v1/docs/shop/base/rollback?version=" + version, ""},
		{"POST /v1/docs/shop/base/clone?to=shop/copy", ""},
		{"POST /v1/docs/shop/base/rollout", `{"content":"a: 4","percent":1}`},
		{"POST /v1/reports", `{"reports":[` + rejection(`"doc":"shop/prod"`, rollout) + `]}`},
		{"POST " + rolloutOfProd + "/widen", `{"labels":["ring=first"]}`},
		{"POST " + rolloutOfProd + "/promote", ""},
		{"POST " + rolloutOfProd + "/abort", ""},
		{"POST /v1/proposals/" + others + "/approve", ""},
		{"POST /v1/proposals/" + others + "/decline", ""},
		{"POST /v1/proposals/" + own + "/renew", ""},
		{"POST /metadata/v1/config/put?namespace=shop&dataId=base&key=a&value=4", ""},
		{"DELETE /metadata/v1/config/deleteAll?namespace=shop&dataId=base", ""},
	} {
		// A proposal does not exist for those who may not read it.
		refused(write[0], write[1], func() { grant("other/*") }, 403, 404)
		grant("shop/*")
	}
	refused("PUT /v1/docs/shop/base", "a: 5", func() { s.do("PATCH /v1/users/ann", `{"password":"another password"}`) }, 401)
	ann = s.login("ann", "another password")
	refused("PUT /v1/docs/shop/base", "a: 6", func() { s.do("DELETE /v1/users/ann", "") }, 401)
}

// sendLate holds a request's body back until the server has authenticated the caller and asked for it, and meanwhile has returned.
func (s *server) sendLate(call, body string, meanwhile func(), headers ...string) (status int) {
	s.t.Helper()
	reader, writer := io.Pipe()
	asked, answered := make(chan struct{}), make(chan int, 1)
	request := s.request(call, body, append(headers, "Expect: 100-continue")...)
	request = request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(asked) }}))
	request.Body, request.GetBody = reader, nil
	go func() {
		response, err := s.client.Do(request)
		if err != nil {
			s.t.Error(err)
			answered <- 0
			return
		}
		response.Body.Close()
		answered <- response.StatusCode
	}()
	select {
	case <-asked:
	case status = <-answered:
		writer.Close()
		return status
	}
	meanwhile()
	must(io.WriteString(writer, body))
	writer.Close()
	return <-answered
}

func TestABodyThatArrivesAfterItsTokenHasEnded(t *testing.T) {
	t.Parallel()
	s := start(t)
	revoked, id := s.token("editor", "shop/*")
	revoke := func() { s.do("DELETE /v1/tokens/"+id, "").is(200) }
	equal(t, "status after a revocation", s.sendLate("PUT /v1/docs/shop/prod", "a: 1", revoke, revoked), 401)

	// On a slow machine, a short life may end before the request begins.
	for seconds, inTime := 1, false; !inTime; seconds *= 2 {
		created := s.do("POST /v1/tokens", fmt.Sprintf(`{"name":"brief","role":"editor","scopes":["shop/*"],"lifetime":"%ds"}`, seconds))
		brief := "Authorization: Bearer " + created.is(200).field("token")
		equal(t, "status after the expiry", s.sendLate("PUT /v1/docs/shop/prod", "a: 1", func() {
			inTime = true
			harness.Eventually(t, "the token to expire", func() error {
				if status := s.send("GET /v1/me", "", brief).Status; status != 401 {
					return fmt.Errorf("it gets %d", status)
				}
				return nil
			})
		}, brief), 401)
	}
	s.get("/v1/docs/shop/prod").is(404)
}

func TestChangesToAccessDoNotFailACallerWhoKeepsTheRight(t *testing.T) {
	t.Parallel()
	s := start(t)
	slow, store := s.slowTwin()
	ann := s.user("ann", "editor", "shop/*")

	// Someone else's access changes before every try.
	var tries atomic.Int32
	store.beforeCommit.Store(new(func() {
		if tries.Add(1) < 10 {
			s.token("reader", "other/*")
		}
	}))
	slow.send("PUT /v1/docs/shop/prod", "a: 1", ann).is(200)
	equal(t, "tries", tries.Load(), 1)

	done := s.interrupt(func() { s.do("PATCH /v1/users/ann", `{"role":"admin","scopes":["shop/*"]}`) }, &store.beforeCommit)
	version := slow.send("PUT /v1/docs/shop/prod", "a: 2", ann, "Idempotency-Key: once").is(200).field("version")
	equal(t, "version after the caller's own grants changed", version, fmt.Sprint(done()+1))

	// Of two tokens, the one that still holds is enough.
	first, id := s.token("editor", "shop/*")
	second, _ := s.token("editor", "shop/*")
	both := strings.NewReplacer("Authorization: Bearer ", "").Replace("X-Config-Token: " + first + "," + second)
	s.interrupt(func() { s.do("DELETE /v1/tokens/"+id, "") }, &store.beforeCommit)
	slow.send("PUT /v1/docs/shop/prod", "a: 3", both).is(200)
}
