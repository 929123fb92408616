package transport_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/transport"
)

func basic(name, password string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func behindProxy(options *transport.Options, _ *core.Limits) {
	options.Proxies = must(access.ParseAddresses([]string{"localhost", "172.16.0.1"}))
}

func TestUsers(t *testing.T) {
	t.Parallel()
	s := start(t)
	const create = `{"name":"dev@example.com","password":"short","grants":[{"role":"editor","scopes":["dev"]},{"role":"reader","scopes":["prod/app"]}]}`
	s.do("POST /v1/users", create).is(200, "easy to guess")
	s.do("POST /v1/users", create).is(409, "already_exists")
	dev := s.login("dev@example.com", "short")
	s.put("prod/app", "a: 1")
	s.send("PUT /v1/docs/dev/app", "a: 1", dev).is(200)
	s.send("PUT /v1/docs/prod/app", "a: 2", dev).is(403)
	s.send("GET /v1/docs/prod/app", "", basic("dev@example.com", "short")).says("a: 1")
	s.get("/v1/docs/dev/app/history").is(200, `"author":"dev@example.com"`)

	s.do("PATCH /v1/users/dev@example.com", `{"role":"reader","scopes":["dev/*"]}`).is(200)
	s.send("GET /v1/me", "", dev).is(200, `"grants":[{"role":"reader","scopes":["dev/*"]}]`)
	s.send("PUT /v1/me/password", `{"old":"wrong","new":"a longer password"}`, dev).is(403, "old password")
	s.send("PUT /v1/me/password", `{"old":"short","new":"a longer password"}`, dev).is(200)
	s.send("GET /v1/me", "", dev).is(401)
	s.send("GET /v1/me", "", basic("dev@example.com", "short")).is(401)

	dev = s.login("dev@example.com", "a longer password")
	s.do("DELETE /v1/users/dev@example.com", "").is(200)
	s.do("POST /v1/users", `{"name":"dev@example.com","password":"a longer password","role":"reader","scopes":["*"]}`).is(200)
	s.send("GET /v1/me", "", dev).is(401)

	s.do("DELETE /v1/users/admin", "").is(409, "last user")
	s.do("PATCH /v1/users/admin", `{"role":"admin","scopes":["dev"]}`).is(409, "last user")
	s.do("PATCH /v1/users/nobody", `{"password":"p"}`).is(404)
	s.do("POST /v1/users", `{"name":"a:b","password":"p","role":"reader","scopes":["*"]}`).is(400, "user name")
	s.do("POST /v1/users", `{"name":"a","password":"p","role":"boss","scopes":["*"]}`).is(400, "boss")
	s.do("POST /v1/users", `{"name":"a","password":"`+strings.Repeat("p", 73)+`","role":"reader","scopes":["*"]}`).is(400, "72")
	s.get("/v1/users").is(200, "dev@example.com").hides("$2a$")
	s.get("/v1/audit").is(200, `"actor":"dev@example.com","address":"127.0.0.1","action":"user.change"`, "user.delete", "editor on dev/*").hides("short", "a longer password")
	page := s.get("/v1/audit?limit=1").is(200, "user.create")
	s.get("/v1/audit?limit=1&after="+page.field("next")).is(200, "user.delete")
}

func TestTokens(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/base", "a: 1")
	s.put("shop/prod", "b: 2")
	adopt := func(secret, scope string) string {
		return s.do("POST /v1/tokens", fmt.Sprintf(`{"name":"old","role":"reader","scopes":[%q],"secret":%q}`, scope, secret)).is(200, secret).field("id")
	}
	adopt("old-secret-1", "shop/base")
	adopt("old-secret-2", "shop/prod")
	const view = "GET /v1/config/shop/base,prod"
	s.send(view, "", "X-Config-Token: old-secret-1").is(403).hides(`"a"`)
	s.send(view, "", "X-Config-Token: old-secret-2,unknown,old-secret-1").says(`{"a":1,"b":2}`)
	again := adopt("old-secret-1", "shop/prod")
	s.send(view, "", "Authorization: Bearer old-secret-1").is(200)
	s.do("DELETE /v1/tokens/"+again, "").is(200)
	s.send(view, "", "Authorization: Bearer old-secret-1").is(403)
	s.do("DELETE /v1/tokens/"+again, "").is(404)

	owner, _ := s.token("admin", "shop/*")
	s.send("POST /v1/tokens", `{"name":"n","role":"admin","scopes":["*"]}`, owner).is(403)
	s.send("POST /v1/tokens", `{"name":"n","role":"reader","scopes":["shop/a","other/a"]}`, owner).is(403)
	s.send("POST /v1/tokens", `{"name":"n","role":"editor"}`, owner).is(400, "scopes")
	_, foreign := s.token("reader", "other/*")
	s.send("GET /v1/tokens", "", owner).is(200, "shop/base").hides(foreign, "old-secret")

	const create = `{"name":"once","role":"reader","scopes":["shop"],"lifetime":"1h"}`
	created := s.do("POST /v1/tokens", create, "Idempotency-Key: k").is(200, "kls_")
	s.do("POST /v1/tokens", create, "Idempotency-Key: k").is(200, created.field("id"), "revoke it").hides("kls_")
	equal(t, "tokens made by a retried call", strings.Count(s.get("/v1/tokens").is(200, `"expires"`).Body, `"once"`), 1)

	s.store.Read(func(v core.State) {
		for _, kind := range []string{"token", "user", "audit"} {
			equal(t, "there are records of the kind "+kind, v.RecordCount(kind) > 0, true)
			for name, record := range v.Records(kind) {
				reply{t, kind, 200, nil, name + string(record.Value)}.hides(created.field("token"), "old-secret", password)
			}
		}
	})

	s.do("POST /v1/tokens", `{"name":"n","role":"reader","scopes":["*"],"expires":"2001-01-01T00:00:00Z"}`).is(400, "expired")
	brief := "Authorization: Bearer " + s.do("POST /v1/tokens", `{"name":"n","role":"reader","scopes":["*"],"lifetime":"300ms"}`).is(200).field("token")
	for giveUp := time.Now().Add(time.Minute); s.send("GET /v1/me", "", brief).Status != 401; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("the token did not expire")
		}
	}
}

func TestBodiesOfTheAccessRoutes(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("POST /v1/tokens", `{"name":"ci","role":"reader","scopes":["shop"],"lifetime":"1h"}`).is(200)
	s.do("PUT /v1/docs/shop/a/access", `{"allow":["localhost"]}`).is(200)
	varying := regexp.MustCompile(`"(id|created|expires|time|revision|next)":[^,}]+`)
	for path, want := range map[string]string{
		"/v1/me":     `{"address":"127.0.0.1","grants":[{"role":"admin","scopes":["*"]}],"name":"admin"}`,
		"/v1/users":  `{"users":[{"name":"admin","grants":[{"role":"admin","scopes":["*"]}],created}]}`,
		"/v1/tokens": `{"tokens":[{id,"name":"ci","role":"reader","scopes":["shop/*"],expires,created,"createdBy":"admin"}]}`,
		"/v1/rules":  `{"rules":[{"namespace":"shop","dataId":"a","public":false,"allow":["localhost"]}]}`,
		"/v1/audit?limit=1": `{"events":[{revision,time,"actor":"admin","address":"127.0.0.1","action":"rule.set",` +
			`"target":"shop/a","detail":"public: false, allow: [localhost]"}],next}`,
	} {
		equal(t, path, varying.ReplaceAllString(strings.TrimSpace(s.get(path).is(200).Body), "$1"), want)
	}
}

func TestNothingShowsBeyondTheScopes(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/open", "word: shared")
	s.put("shop/closed.yaml", "word: shared secretly")
	s.put("vault/closed", "word: shared secretly")
	narrow, _ := s.token("editor", "shop/open", "shop/copy")
	get := func(path string) reply { return s.send("GET "+path, "", narrow) }

	get("/v1/docs").says(`{"namespaces":["shop"]}`)
	for _, path := range []string{"/v1/docs/shop", "/v1/search?q=shared", "/v1/watch?doc=shop/*", "/metadata/v1/config/getDataIds?namespace=shop"} {
		get(path).is(200, "open").hides("closed", "secretly")
	}
	// What exists and what does not get the same answer.
	for _, path := range []string{
		"/v1/docs/shop/X", "/v1/docs/shop/X/history", "/v1/docs/shop/open/diff?with=shop/X", "/v1/config/shop/open,X", "/v1/config/shop/vault~X",
		"/v1/watch?view=shop/X", "/v1/watch?doc=shop/X", "/api/v1/apps/shop/open,X", "/spring/vault/X", "/metadata/v1/config/getAll?namespace=vault&dataId=X",
	} {
		there, absent := get(strings.Replace(path, "X", "closed", 1)), get(strings.Replace(path, "X", "absent", 1))
		equal(t, path+" is refused", there.Status == 403 || there.Status == 401, true)
		equal(t, path, strings.ReplaceAll(there.Body, "closed", "absent"), absent.Body)
	}
	s.send("POST /v1/docs/vault/closed/clone?to=shop/copy", "", narrow).is(403)
}

func TestPublicDocuments(t *testing.T) {
	t.Parallel()
	s := start(t)
	past := s.put("web/flags.json", `{"password": "oops"}`)
	s.put("web/flags.json", `{"dark": true}`)
	s.put("web/private", "a: 1")
	anonymous := func(path string) reply { return s.send("GET "+path, "") }
	anonymous("/v1/config/web/flags").is(401)
	s.do("PUT /v1/docs/web/absent/access", `{"public": true}`).is(404)
	s.do("PUT /v1/docs/web/flags.json/access", `{"public": true}`).is(200)

	for _, path := range []string{
		"/v1/config/web/flags", "/v1/docs/web/flags.json", "/v1/docs/web/flags.json/keys", "/v1/watch?doc=web/flags.json", "/v1/watch?view=web/flags",
		"/api/v1/apps/web/flags", "/spring/web/flags", "/metadata/v1/config/getAll?namespace=web&dataId=flags.json",
	} {
		anonymous(path).is(200, "dark")
	}
	for _, path := range []string{
		"/v1/docs/web/flags.json?version=" + past, "/v1/docs/web/flags.json/history", "/v1/docs/web/flags.json/diff", "/v1/docs/web",
		"/v1/config/web/flags,private", "/v1/watch?doc=web/*", "/spring/web/flags,private",
	} {
		anonymous(path).is(401)
	}
	stranger, _ := s.token("reader", "other/*")
	s.send("GET /v1/docs/web/flags.json", "", stranger).is(200)
	for _, path := range []string{"?version=" + past, "/history", "/diff", "/blame"} {
		s.send("GET /v1/docs/web/flags.json"+path, "", stranger).is(403)
	}
	s.send("PUT /v1/docs/web/flags.json", "{}").is(401)

	next := s.stream("doc=web/flags.json")
	next()
	s.do("DELETE /v1/docs/web/flags.json", "").is(200)
	reply{t, "the event of the deletion", 200, nil, next()}.is(200, `"deleted":true`)
	s.put("web/flags.json", `{"another": "owner's secret"}`)
	reply{t, "the event after a new document took the name", 200, nil, next()}.is(200, "event: problem").hides("secret")
	anonymous("/v1/config/web/flags").is(401)
	s.get("/v1/docs/web/flags.json/access").says(`{"public":false,"allow":[]}`)
}

func TestAddressRules(t *testing.T) {
	t.Parallel()
	direct, s := start(t), start(t, behindProxy)
	const rule = `{"allow": ["10.1.0.0/16", "10.2.0.5 - 10.2.0.9", "10.3.0.1", "fd00::/8"]}`
	for _, each := range []*server{direct, s} {
		each.put("a/fenced", "word: hidden")
		each.do("PUT /v1/docs/a/fenced/access", rule).is(200)
	}
	direct.get("/v1/config/a/fenced", "X-Forwarded-For: 10.3.0.1", "X-Real-IP: 10.3.0.1").is(403, "address_refused", "127.0.0.1")

	for headers, want := range map[string]int{
		"":                           403,
		"X-Real-IP: 10.1.255.255":    200,
		"X-Forwarded-For: 10.2.0.9":  200,
		"X-Forwarded-For: 10.2.0.10": 403,
		"X-Forwarded-For: fd12::1":   200,
		"X-Forwarded-For: [::ffff:10.3.0.1]:4711":                     200,
		"X-Forwarded-For: 10.3.0.1, 172.16.0.1":                       200,
		"X-Forwarded-For: 10.3.0.1, 10.9.9.9":                         403,
		"X-Forwarded-For: nonsense":                                   403,
		"X-Forwarded-For: 10.3.0.1|X-Real-IP: 10.9.9.9":               403,
		"X-Forwarded-For: 10.9.9.9|X-Real-IP: 10.3.0.1":               403,
		"X-Forwarded-For: 127.0.0.1|X-Real-IP: 10.9.9.9":              403,
		"X-Forwarded-For: 10.3.0.1, 172.16.0.1|X-Real-IP: 172.16.0.1": 200,
	} {
		if got := s.get("/v1/config/a/fenced", strings.Split(headers, "|")...); got.Status != want {
			t.Errorf("with %q: %d, not %d", headers, got.Status, want)
		}
	}
	for _, path := range []string{"/v1/docs/a/fenced", "/v1/docs/a/fenced/history", "/api/v1/apps/a/fenced", "/spring/a/fenced", "/metadata/v1/config/getAll?namespace=a&dataId=fenced"} {
		s.get(path).is(403)
	}
	s.get("/v1/search?q=hidden").says(`{"results":[]}`)
	s.send("GET /v1/config/a/fenced", "").is(401).hides("address")
	s.do("PUT /v1/docs/a/fenced/access", `{"allow": ["10.0.0.9-10.0.0.1"]}`).is(400, "10.0.0.9-10.0.0.1")

	next := s.stream("doc=a/*", s.admin)
	reply{t, "the first event", 200, nil, next()}.is(200, `"withheld":["a/fenced"],"changes":[]`)
	reader, _ := s.token("reader", "*")
	s.send("GET /v1/watch?doc=a/*", "", reader).is(200).hides("fenced")
	s.send("GET /v1/docs", "", reader).says(`{"namespaces":[]}`)
	s.do("PUT /v1/docs/a/fenced/access", `{"allow": ["localhost"]}`).is(200)
	reply{t, "the event once the document is in sight", 200, nil, next()}.is(200, `"reset":true`, "hidden")
}

func TestOpenWatchesEndWithTheirRight(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("a/b", "n: 1")
	header, id := s.token("reader", "a/*")
	byToken, byAddress := s.stream("doc=a/b", header), s.stream("view=a/b", s.admin)
	byToken()
	byAddress()
	s.do("DELETE /v1/tokens/"+id, "").is(200)
	reply{t, "the revoked token's stream", 200, nil, byToken()}.is(200, "event: problem", "unauthenticated")
	s.do("PUT /v1/docs/a/b/access", `{"allow": ["10.0.0.1"]}`).is(200)
	reply{t, "the fenced stream", 200, nil, byAddress()}.is(200, "event: problem", "address_refused")
	equal(t, "what follows", byToken()+byAddress(), "")
}

func TestFailedLoginsAreThrottledButGoodOnesNever(t *testing.T) {
	t.Parallel()
	s := start(t, behindProxy)
	s.do("POST /v1/users", `{"name":"second","password":"right","role":"reader","scopes":["*"]}`).is(200)
	from := func(address, name, password string) reply {
		return s.send("GET /v1/me", "", basic(name, password), "X-Real-IP: "+address)
	}
	from("10.0.0.1", "admin", password).is(200)
	for _, name := range []string{"second", "admin", "unknown"} {
		for range 5 {
			from("10.0.0.1", name, "guess").is(401, "wrong user name or password")
		}
		from("10.0.0.1", name, "guess").is(429, "failed logins")
	}
	from("10.0.0.2", "admin", "guess").is(401)

	var crowd sync.WaitGroup
	for i := range 200 {
		crowd.Go(func() {
			address := []string{"10.0.0.1", fmt.Sprint("10.0.1.", i)}[i%2]
			// The failing address has proved the first of these before, but not the second.
			for name, password := range map[string]string{"admin": password, "second": "right"} {
				if got := from(address, name, password); got.Status != 200 {
					t.Errorf("the right password of %s from %s: %d %s", name, address, got.Status, got.Body)
				}
			}
		})
	}
	crowd.Wait()
}

func TestCORS(t *testing.T) {
	t.Parallel()
	closed := start(t)
	equal(t, "by default", closed.get("/v1/me", "Origin: https://app.example.com").Header.Get("Access-Control-Allow-Origin"), "")
	s := start(t, func(options *transport.Options, _ *core.Limits) { options.Origins = []string{"https://*.example.com"} })
	preflight := s.send("OPTIONS /api/v1/apps/a/b", "", "Origin: https://app.example.com", "Access-Control-Request-Method: GET", "Access-Control-Request-Headers: x-config-token")
	equal(t, "preflight", preflight.is(204).Header.Get("Access-Control-Allow-Headers"), "x-config-token")
	allowed := s.get("/v1/me", "Origin: https://app.example.com").Header
	equal(t, "origin", allowed.Get("Access-Control-Allow-Origin"), "https://app.example.com")
	equal(t, "the state is readable", strings.Contains(allowed.Get("Access-Control-Expose-Headers"), "X-Duic-Config-State"), true)
	equal(t, "the revision is readable", strings.Contains(allowed.Get("Access-Control-Expose-Headers"), "Keelson-Revision"), true)
	equal(t, "another origin", s.get("/v1/me", "Origin: https://example.org").Header.Get("Access-Control-Allow-Origin"), "")
}

func TestHTTPS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	if _, err := transport.LoadTLS(certFile, keyFile, slog.Default()); err == nil || !strings.Contains(err.Error(), certFile) {
		t.Fatalf("a missing certificate: %v", err)
	}
	pair := donor.TLS.Certificates[0]
	write := func(chain ...[]byte) {
		var encoded []byte
		for _, certificate := range chain {
			encoded = append(encoded, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
		}
		key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})
		if err := errors.Join(os.WriteFile(certFile, encoded, 0o600), os.WriteFile(keyFile, key, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write(pair.Certificate[0])
	s := start(t, func(options *transport.Options, _ *core.Limits) {
		options.TLS = must(transport.LoadTLS(certFile, keyFile, slog.Default()))
	})
	equal(t, "plain HTTP", s.send("GET /plain", "").Status, 400)

	served := func() *tls.ConnectionState {
		defer donor.Client().CloseIdleConnections()
		response, err := donor.Client().Get(strings.Replace(s.url, "http", "https", 1) + "/v1/health")
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatal(response, err)
		}
		response.Body.Close()
		return response.TLS
	}
	equal(t, "certificates", len(served().PeerCertificates), 1)
	write(pair.Certificate[0], pair.Certificate[0])
	for giveUp := time.Now().Add(time.Minute); len(served().PeerCertificates) != 2; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("the renewed files were not picked up")
		}
	}
}
