package transport_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/raft"
	"github.com/keelson-config/keelson/transport"
)

const password = "a password for tests"

// server is a whole node in this process.
type server struct {
	*transport.Server
	t   *testing.T
	url string
	// client is the server's own, so that closing its connections disturbs no parallel test.
	client *http.Client
	store  core.ConfigStoreManager
	node   *raft.Node
	// admin is the header of the first administrator's login.
	admin string

	nodeID, raftAddress string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func start(t *testing.T, adjust ...func(*transport.Options, *core.Limits)) *server {
	t.Helper()
	logger := slog.New(slog.DiscardHandler)
	options, limits, listener := transport.Options{Logger: logger}, core.Limits{}, listen()
	for _, change := range adjust {
		change(&options, &limits)
	}
	peers := listen()
	node := must(raft.Open(raft.Config{Dir: t.TempDir(), Listener: peers, HTTPAddress: listener.Addr().String(), Logger: logger}))
	store := must(center.OpenStore(t.Context(), leveldb.Provider, core.Options{Dir: t.TempDir(), Log: node, Limits: limits, Logger: logger}))
	options.Center = must(center.New(center.Options{Store: store, Cluster: node, PasswordCost: bcrypt.MinCost, Logger: logger}))
	s := &server{Server: transport.New(options), t: t, url: "http://" + listener.Addr().String(), store: store, node: node, nodeID: node.NodeID(), raftAddress: peers.Addr().String()}
	s.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableCompression: true}}
	served := make(chan error, 1)
	go func() { served <- s.Serve(listener) }()
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		s.Shutdown(context.Background())
		for _, err := range []error{<-served, node.Close(), store.Close()} {
			if err != nil {
				t.Error(err)
			}
		}
	})
	if err := node.Start(store); err != nil {
		t.Fatal(err)
	}
	genesis := center.Genesis{Admin: "admin", Password: func() (string, error) { return password, nil }}
	if err := options.Center.Initialize(t.Context(), genesis); err != nil {
		t.Fatal(err)
	}
	if options.TLS == nil {
		s.admin = s.login("admin", password)
	}
	return s
}

var (
	description = sync.OnceValue(func() *openapi3.T { return must(openapi3.NewLoader().LoadFromFile("native/openapi.yaml")) })
	operations  = sync.OnceValue(func() routers.Router { return must(gorillamux.NewRouter(description())) })
)

type reply struct {
	t      *testing.T
	call   string
	Status int
	Header http.Header
	Body   string
}

// request takes a call such as "GET /v1/docs", and headers such as "If-Match: 3".
func (s *server) request(call, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(call, " ")
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body)))
	for _, header := range headers {
		if name, value, given := strings.Cut(header, ": "); given {
			request.Header.Set(name, value)
		}
	}
	return request
}

// send checks every reply of the native API against its description.
func (s *server) send(call, body string, headers ...string) reply {
	s.t.Helper()
	request := s.request(call, body, headers...)
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatalf("%s: %v", call, err)
	}
	defer response.Body.Close()
	answer := reply{s.t, call, response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
	if route, params, err := operations().FindRoute(request); err == nil && response.Header.Get("Content-Encoding") == "" {
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
			Status:                 answer.Status, Header: answer.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
		}
		if err := openapi3filter.ValidateResponse(s.t.Context(), input.SetBodyBytes([]byte(answer.Body))); err != nil {
			s.t.Errorf("%s: the reply does not fit the description: %v", call, err)
		}
	}
	return answer
}

// do is send as the administrator.
func (s *server) do(call, body string, headers ...string) reply {
	s.t.Helper()
	return s.send(call, body, append([]string{s.admin}, headers...)...)
}

func (s *server) get(path string, headers ...string) reply {
	s.t.Helper()
	return s.do("GET "+path, "", headers...)
}

// put publishes a document, and returns its version.
func (s *server) put(doc, text string) string {
	s.t.Helper()
	return s.do("PUT /v1/docs/"+doc, text).is(200).field("version")
}

func (s *server) login(name, password string) (header string) {
	s.t.Helper()
	return "Authorization: Bearer " + s.send("POST /v1/login", fmt.Sprintf(`{"username":%q,"password":%q}`, name, password)).is(200).field("token")
}

// token returns a new token's header and id.
func (s *server) token(role string, scopes ...string) (header, id string) {
	s.t.Helper()
	created := s.do("POST /v1/tokens", fmt.Sprintf(`{"name":"test","role":%q,"scopes":%s}`, role, must(json.Marshal(scopes)))).is(200)
	return "Authorization: Bearer " + created.field("token"), created.field("id")
}

// user creates one, and returns the header of their login.
func (s *server) user(name, role string, scopes ...string) (header string) {
	s.t.Helper()
	s.do("POST /v1/users", fmt.Sprintf(`{"name":%q,"password":%q,"role":%q,"scopes":%s}`, name, password, role, must(json.Marshal(scopes)))).is(200)
	return s.login(name, password)
}

// propose makes a write's call a proposal, and returns its id.
func (s *server) propose(call, body string, headers ...string) string {
	s.t.Helper()
	return decode[struct{ Proposal release.Proposal }](s.send(flagged(call, "propose"), body, headers...)).Proposal.ID
}

func flagged(call, flag string) string {
	if strings.Contains(call, "?") {
		return call + "&" + flag
	}
	return call + "?" + flag
}

// decode requires 200.
func decode[T any](r reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.is(200).Body), &value); err != nil {
		r.t.Fatalf("%s: %v", r.call, err)
	}
	return value
}

func (r reply) is(status int, mentions ...string) reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: status %d, not %d: %.500s", r.call, r.Status, status, r.Body)
	}
	for _, mention := range mentions {
		if !strings.Contains(r.Body, mention) {
			r.t.Fatalf("%s: %s is missing from %.1000s", r.call, mention, r.Body)
		}
	}
	return r
}

// says requires 200 and exactly this body, but for a last line end.
func (r reply) says(body string) reply {
	r.t.Helper()
	equal(r.t, r.is(200).call, strings.TrimSuffix(r.Body, "\n"), strings.TrimSuffix(body, "\n"))
	return r
}

func (r reply) hides(secrets ...string) {
	r.t.Helper()
	for _, secret := range secrets {
		if strings.Contains(r.Body, secret) {
			r.t.Fatalf("%s: %s shows in %.1000s", r.call, secret, r.Body)
		}
	}
}

func (r reply) field(name string) string {
	r.t.Helper()
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(r.Body), &fields) != nil || fields[name] == nil {
		r.t.Fatalf("%s: no %s in %.500s", r.call, name, r.Body)
	}
	return strings.Trim(string(fields[name]), `"`)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// stream opens a watch, and returns a function that gives its next event or comment, and nothing once it has ended.
func (s *server) stream(query string, headers ...string) func() string {
	s.t.Helper()
	response := must(s.client.Do(s.request("GET /v1/watch?"+query, "", append(headers, "Accept: text/event-stream")...))) //nolint:bodyclose // at the test's end
	s.t.Cleanup(func() { response.Body.Close() })
	equal(s.t, "status of the stream", response.StatusCode, 200)
	lines := bufio.NewReader(response.Body)
	first := true
	return func() (event string) {
		for {
			line, err := lines.ReadString('\n')
			if event += line; err != nil {
				return event
			}
			// How many heartbeats come in between depends on the machine.
			if line == "\n" && !first && event[0] == ':' {
				event = ""
			} else if line == "\n" {
				first = false
				return event
			}
		}
	}
}
