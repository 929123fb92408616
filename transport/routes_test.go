package transport_test

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// public routes look at no credential.
var public = []string{"POST /v1/login", "GET /v1/health", "GET /v1/health/live", "POST /api/v1/auth/login", "GET /api/health", "GET /api/oai.yml", "GET /", "GET /assets/:file"}

// unscoped routes are for any caller with a credential, and show nothing of documents beyond the caller's scopes.
var unscoped = []string{
	"GET /v1/cluster", "GET /metrics", "GET /v1/openapi.yaml", "GET /v1/me", "GET /v1/docs", "GET /v1/docs/:ns", "GET /v1/search", "GET /v1/tokens", "GET /v1/rules",
	"GET /v1/schemas", "GET /v1/rollouts", "GET /v1/review", "GET /v1/proposals",
	"GET /metadata/v1/config/cluster", "POST /metadata/v1/watch", "GET /metadata/v1/config/getNamespaces", "GET /metadata/v1/config/getDataIds",
}

func outOfScope(route string) int {
	switch {
	case strings.Contains(route, " /api/v1/"):
		return 401 // as duic answers
	case route == "DELETE /v1/tokens/:id", strings.Contains(route, " /v1/proposals/:id"):
		return 404 // another's token or proposal does not exist
	}
	return 403
}

const (
	hiddenSchema  = `{"title":"hidden"}`
	hiddenRollout = `{"content":"key: hidden too","percent":1}`
)

// aimed turns a route into a call that would read or change vault/prod, and succeeds for the administrator.
func (s *server) aimed(route, tokenID, proposal, version string) (call, body, header string) {
	fill := strings.NewReplacer(
		"/tokens/:id", "/tokens/"+tokenID, "/proposals/:id", "/proposals/"+proposal, "/users/:name", "/users/someone", "/nodes/:id", "/nodes/"+s.nodeID, ":profiles", "prod", ":profile", "heap", "/spring/:first/:second", "/spring/vault/prod", "/spring/:first", "/spring/vault-prod.yml",
		":ns", "vault", ":name", "vault", ":id", "prod", "*key", "key", ":key", "key", ":label", "main",
	)
	method, path, _ := strings.Cut(route, " ")
	call = fill.Replace(route) + "?"
	if !strings.HasPrefix(path, "/v1/") {
		call += "doc=vault/prod&namespace=vault&dataId=prod&key=key&value=hidden&q=e&timeout=1&version=" + version
	}
	switch path {
	case "/v1/watch":
		call += "doc=vault/prod"
	case "/v1/search":
		call += "q=e"
	case "/v1/docs/:ns/:id/rollback":
		call += "version=" + version
	case "/v1/docs/:ns/:id/clone":
		call += "&to=elsewhere/copy"
	case "/metadata/v1/config/watch":
		call = strings.Replace(call, "&version="+version, "", 1)
	case "/v1/cluster/transfer":
		call += "&to=" + s.nodeID
	case "/metadata/v1/changeConfigCluster":
		call += "&raftClusterStr=" + s.raftAddress
	case "/v1/txn":
		body = `{"ops":[{"op":"put","namespace":"vault","dataId":"prod","content":"key: hidden"}]}`
	case "/v1/docs/:ns/:id/draft":
		body = `{"content":"key: hidden"}`
	case "/v1/docs/:ns/:id/access":
		body = `{"public":false}`
	case "/v1/docs/:ns/:id/schema", "/v1/config/:ns/:profiles/schema":
		body = hiddenSchema
	case "/v1/docs/:ns/:id/rollout":
		body = hiddenRollout
	case "/v1/docs/:ns/:id/rollout/widen":
		body = `{"percent":50}`
	case "/v1/docs/:ns/:id/rollout/abort", "/v1/proposals/:id/approve", "/v1/proposals/:id/decline", "/v1/proposals/:id/renew":
		body = `{}`
	case "/v1/reports":
		body, header = `{"reports":[{"doc":"vault/prod","version":`+version+`,"status":"applied"}]}`, "Keelson-Client: walker"
	case "/v1/review/:ns":
		body = `{"required":false}`
	case "/v1/users":
		body = `{"name":"newcomer","password":"p","role":"reader","scopes":["vault/*"]}`
	case "/v1/users/:name":
		body = `{"role":"reader","scopes":["vault/*"]}`
	case "/v1/tokens":
		body = `{"name":"n","role":"reader","scopes":["vault/*"]}`
	case "/v1/me/password":
		body = `{"old":"` + password + `","new":"` + password + `"}`
	case "/metadata/v1/config/upload":
		body, header = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.yml\"\r\n\r\nkey: hidden\r\n--b--\r\n", "Content-Type: multipart/form-data; boundary=b"
	case "/v1/docs/:ns/:id", "/v1/docs/:ns/:id/keys/*key":
		body = "key: hidden"
	}
	if method == http.MethodGet || method == http.MethodHead || method == http.MethodDelete {
		body = ""
	}
	return call, body, header
}

func (s *server) routes() (routes []string) {
	for _, route := range s.Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return routes
}

func TestEveryRouteRefusesABadCredential(t *testing.T) {
	t.Parallel()
	s := start(t)
	version := s.put("vault/prod", "key: hidden")
	s.do("POST /v1/users", `{"name":"someone","password":"p","role":"reader","scopes":["vault/*"]}`).is(200)
	_, tokenID := s.token("reader", "vault/*")
	outsider, _ := s.token("admin", "elsewhere/*", "vault/other")
	revoked, revokedID := s.token("admin", "*")
	s.send("GET /v1/me", "", revoked).is(200)
	s.do("DELETE /v1/tokens/"+revokedID, "").is(200)
	reader, _ := s.token("reader", "*")
	proposal := s.propose("PUT /v1/docs/vault/prod", "key: hidden", s.admin)
	s.do("PUT /v1/docs/vault/prod/schema", hiddenSchema).is(200)
	s.do("PUT /v1/config/vault/prod/schema", hiddenSchema).is(200)
	s.do("POST /v1/docs/vault/prod/rollout", hiddenRollout).is(200)
	s.do("PUT /v1/review/production", `{"required":true}`).is(200)
	before := s.store.Revision()

	var walking sync.WaitGroup
	for _, route := range s.routes() {
		declared := strings.Replace(route, "HEAD ", "GET ", 1)
		if slices.Contains(public, declared) {
			continue
		}
		call, body, header := s.aimed(route, tokenID, proposal, version)
		// The watches of Seata and duic hold each failure back for a second.
		if testing.Short() && strings.Contains(call, "/watch") && !strings.Contains(call, " /v1/watch") {
			continue
		}
		walking.Go(func() {
			for _, credential := range []string{"", "Authorization: Bearer wrong", revoked, strings.Replace(revoked, "Authorization: Bearer", "X-Config-Token:", 1)} {
				if answer := s.send(call, body, header, credential); answer.Status != 401 {
					t.Errorf("%s with %q: %d %s", route, credential, answer.Status, answer.Body)
				}
			}
			answer := s.send(call, body, header, outsider)
			if slices.Contains(unscoped, declared) {
				if strings.Contains(answer.Body, "prod") || strings.Contains(answer.Body, `"vault"`) {
					t.Errorf("%s shows what is out of scope: %s", route, answer.Body)
				}
			} else if answer.Status != outOfScope(route) || strings.Contains(answer.Body, "hidden") {
				t.Errorf("%s out of scope: %d %s", route, answer.Status, answer.Body)
			}
			if !strings.HasPrefix(declared, "GET ") && !strings.HasSuffix(route, "/watch") && route != "POST /v1/reports" {
				if answer := s.send(call, body, header, reader); answer.Status != 403 {
					t.Errorf("%s by a reader: %d %s", route, answer.Status, answer.Body)
				}
			}
		})
	}
	walking.Wait()
	equal(t, "revision after all those refusals", s.store.Revision(), before)
}

// The refusals above mean something only if the same calls succeed with the right credential.
// Each reply is checked against the description on the way.
func TestEveryRouteAnswersTheAdministrator(t *testing.T) {
	t.Parallel()
	s := start(t)
	colleague := s.user("colleague", "editor", "vault/*")
	for _, route := range s.routes() {
		if strings.HasSuffix(route, "/login") || strings.HasSuffix(route, "/assets/:file") {
			continue
		}
		if strings.Contains(route, "/users/") {
			s.do("POST /v1/users", `{"name":"someone","password":"p","role":"reader","scopes":["vault/*"]}`)
		}
		_, tokenID := s.token("reader", "vault/*")
		version, proposal := s.put("vault/prod", "key: hidden"), ""
		switch {
		case strings.HasSuffix(route, "/approve"):
			proposal = s.propose("PUT /v1/docs/vault/prod", "key: hidden", colleague)
		case strings.Contains(route, "/proposals/"):
			proposal = s.propose("PUT /v1/docs/vault/prod", "key: hidden", s.admin)
		case strings.HasSuffix(route, "/schema"):
			s.do("PUT /v1/docs/vault/prod/schema", hiddenSchema).is(200)
			s.do("PUT /v1/config/vault/prod/schema", hiddenSchema).is(200)
		case strings.Contains(route, "/rollout") && route != "POST /v1/docs/:ns/:id/rollout":
			s.do("POST /v1/docs/vault/prod/rollout", hiddenRollout).is(200)
		}
		call, body, header := s.aimed(route, tokenID, proposal, version)
		want := cmp.Or(map[string]int{"POST /metadata/v1/watch": 304, "DELETE /v1/cluster/nodes/:id": 409}[route], 200)
		if answer := s.do(call, body, header); answer.Status != want || strings.Contains(answer.Body, `"success":false`) {
			t.Errorf("%s: %d %s", route, answer.Status, answer.Body)
		}
		if route == "PUT /v1/me/password" {
			s.admin = s.login("admin", password)
		}
		// Either would refuse the writes of later routes.
		s.do("POST /v1/docs/vault/prod/rollout/abort", "")
		s.do("DELETE /v1/config/vault/prod/schema", "")
	}
}

func TestTheDescriptionHasEveryNativeRoute(t *testing.T) {
	t.Parallel()
	s := start(t)
	if err := description().Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	var described, served []string
	for path, item := range description().Paths.Map() {
		for method, operation := range item.Operations() {
			route := method + " " + regexp.MustCompile(`\{(\w+)\}`).ReplaceAllString(path, ":$1")
			described = append(described, route)
			equal(t, route+" is described as public", operation.Security != nil && len(*operation.Security) == 0, slices.Contains(public, route))
		}
	}
	for _, route := range s.routes() {
		if strings.Contains(route, " /v1/") && !strings.HasPrefix(route, http.MethodHead) {
			served = append(served, strings.Replace(route, "*", ":", 1))
		}
	}
	for _, route := range served {
		if !slices.Contains(described, route) {
			t.Errorf("%s is served, but missing from transport/native/openapi.yaml; "+
				"describe it there and in docs/api.md, and run make console", route)
		}
	}
	for _, route := range described {
		if !slices.Contains(served, route) {
			t.Errorf("%s is in transport/native/openapi.yaml, but not in routes.go", route)
		}
	}
	s.get("/v1/openapi.yaml").is(200, "openapi: 3.0")
}
