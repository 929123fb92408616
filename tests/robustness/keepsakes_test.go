//go:build linux && (amd64 || arm64)

package robustness

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// keepsakes are one of everything that a cluster stores, for an upgrade to carry along. Add each new kind of record.
// They are made and read over plain HTTP, as a program written for the previous release would.
type keepsakes struct {
	*cluster
	// name is that of their namespace, user and tokens. Another namespace, NAME-reviewed, requires review.
	name string
	made time.Time

	token, revokedToken, session, proposal string
	// firstVersion is of app.yaml, and deletedVersion the last text of gone.yaml.
	firstVersion, deletedVersion uint64
	// answers holds what each of some paths gave when all had been made.
	answers map[string]any
}

const keepsakePassword = "the password of a keepsake"

// reply has the fields of several routes' answers.
type reply struct {
	Version   uint64
	ID, Token string
	Proposal  struct{ ID string }
}

// expect repeats a call until it has a definite answer, and requires a status. Headers may replace the defaults.
func (c *cluster) expect(status int, m *member, token, route, body string, headers ...string) (got answer) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	caller := client{token: token, http: c.client.http}
	if method != http.MethodGet {
		headers = append([]string{"Idempotency-Key", rand.Text()}, headers...)
	}
	harness.Eventually(c.t, route+" on "+m.name, func() error {
		ctx, cancel := context.WithTimeout(c.t.Context(), askPatience)
		defer cancel()
		if got = caller.call(ctx, m, method, path, body, headers...); got.status == 0 || got.status >= 503 {
			return fmt.Errorf("%v", got)
		}
		return nil
	})
	if got.status != status {
		c.t.Fatalf("%s on %v got %v, not %d", route, m, got, status)
	}
	return got
}

// as makes a call that must succeed. NAME in the route or the body stands for the keepsakes' name.
func (k *keepsakes) as(token string, m *member, route, body string, headers ...string) (decoded reply) {
	k.t.Helper()
	must(k.t, k.expect(http.StatusOK, m, token, k.named(route), k.named(body), headers...).decode(&decoded))
	return decoded
}

func (k *keepsakes) named(text string) string { return strings.ReplaceAll(text, "NAME", k.name) }

func (k *keepsakes) logIn(m *member) string {
	return k.as("", m, "POST /v1/login", `{"username": "NAME", "password": "`+keepsakePassword+`"}`).Token
}

func (k *keepsakes) writeFirstVersion(m *member) uint64 {
	return k.as(k.client.token, m, "PUT /v1/docs/NAME/app.yaml?message=first", "pool: 10 # per node\n",
		"Idempotency-Key", k.name).Version
}

// The answers are recorded from witness, which runs the previous release, since a later one may add fields.
func (c *cluster) storeKeepsakes(name string, m, witness *member) *keepsakes {
	k := &keepsakes{cluster: c, name: name, made: time.Now(), answers: map[string]any{}}
	admin := func(route, body string) reply { return k.as(c.client.token, m, route, body) }

	k.firstVersion = k.writeFirstVersion(m)
	admin("PUT /v1/docs/NAME/app.yaml/keys/pool?message=second", "20")
	admin("PUT /v1/docs/NAME/app.yaml/schema", `{"properties": {"pool": {"type": "integer", "maximum": 100}}}`)
	admin("PUT /v1/config/NAME/app/schema", `{"required": ["pool"]}`)

	k.deletedVersion = admin("PUT /v1/docs/NAME/gone.yaml", "gone: true\n").Version
	admin("DELETE /v1/docs/NAME/gone.yaml?message=unused", "")

	admin("PUT /v1/docs/NAME/public.yaml", "open: true\n")
	admin("PUT /v1/docs/NAME/public.yaml/access", `{"public": true, "allow": ["127.0.0.0/8"]}`)
	admin("PUT /v1/docs/NAME/fenced.yaml", "open: false\n")
	admin("PUT /v1/docs/NAME/fenced.yaml/access", `{"allow": ["192.0.2.0/24"]}`)

	admin("POST /v1/users", `{"name": "NAME", "password": "`+keepsakePassword+`",
		"grants": [{"role": "editor", "scopes": ["NAME/*", "NAME-reviewed/*"]}]}`)
	k.session = k.logIn(m)
	// The secrets are chosen here, since the answer to a repeated call would lack them.
	k.token, k.revokedToken = "the-readers-secret-of-"+name, "the-revoked-secret-of-"+name
	const reader = `{"name": "NAME-%s", "role": "reader", "scopes": ["NAME/*"], "secret": %q}`
	admin("POST /v1/tokens", fmt.Sprintf(reader, "reader", k.token))
	admin("DELETE /v1/tokens/"+admin("POST /v1/tokens", fmt.Sprintf(reader, "revoked", k.revokedToken)).ID, "")

	admin("PUT /v1/docs/NAME/canary.yaml", "color: blue\n")
	admin("POST /v1/docs/NAME/canary.yaml/rollout", `{"key": "color", "value": "green", "labels": ["ring=first"]}`)

	admin("PUT /v1/docs/NAME-reviewed/app.yaml", "pool: 1\n")
	admin("PUT /v1/review/NAME-reviewed", `{"required": true}`)
	k.proposal = admin("PUT /v1/docs/NAME-reviewed/app.yaml/keys/pool?propose", "2").Proposal.ID

	for _, path := range []string{
		"/v1/docs/NAME", "/v1/docs/NAME?deleted", "/v1/docs/NAME/gone.yaml/history",
		"/v1/docs/NAME/app.yaml/history", "/v1/docs/NAME/app.yaml/diff", "/v1/docs/NAME/app.yaml/blame",
		"/v1/docs/NAME/app.yaml/schema", "/v1/config/NAME/app/schema", "/v1/docs/NAME/canary.yaml/rollout",
		"/v1/users", "/v1/tokens", "/v1/rules", "/v1/audit", "/v1/review", "/v1/proposals/" + k.proposal,
	} {
		k.answers[path] = k.read(witness, path)
	}
	return k
}

func (k *keepsakes) read(m *member, path string) (decoded any) {
	must(k.t, k.expect(http.StatusOK, m, k.client.token, "GET "+k.named(path), "").decode(&decoded))
	return decoded
}

// includes reports whether a JSON value has all that an earlier one had. Objects may gain fields, and lists items.
func includes(later, earlier any) bool {
	switch earlier := earlier.(type) {
	case map[string]any:
		fields, isObject := later.(map[string]any)
		for name, value := range earlier {
			if !includes(fields[name], value) {
				return false
			}
		}
		return isObject
	case []any:
		items, isList := later.([]any)
		for _, wanted := range earlier {
			at := slices.IndexFunc(items, func(item any) bool { return includes(item, wanted) })
			if at < 0 {
				return false
			}
			items = items[at+1:]
		}
		return isList
	default:
		return later == earlier
	}
}

// check requires every node to show the keepsakes as they were, and to enforce them. It changes nothing.
func (k *keepsakes) check() {
	for _, m := range k.members {
		for path, earlier := range k.answers {
			if later := k.read(m, path); !includes(later, earlier) {
				was, _ := json.Marshal(earlier) // both came from JSON
				is, _ := json.Marshal(later)
				k.t.Fatalf("%s on %v has changed\nfrom %s\nto   %s", k.named(path), m, was, is)
			}
		}
		call := func(status int, token, route, body, wanted string, headers ...string) {
			k.t.Helper()
			if got := k.expect(status, m, token, k.named(route), body, headers...); !strings.Contains(got.body, wanted) {
				k.t.Fatalf("%s on %v got %v, which lacks %q", k.named(route), m, got, wanted)
			}
		}
		call(200, k.session, fmt.Sprint("GET /v1/docs/NAME/app.yaml?version=", k.firstVersion), "", "pool: 10 # per node")
		call(200, k.token, "GET /v1/docs/NAME/app.yaml", "", "pool: 20 # per node")
		call(404, k.token, "GET /v1/docs/NAME/gone.yaml", "", "not_found")
		call(403, k.token, "PUT /v1/docs/NAME/app.yaml", "pool: 30", "forbidden")
		call(401, k.revokedToken, "GET /v1/docs/NAME/app.yaml", "", "unauthenticated")
		call(200, "", "GET /v1/config/NAME/public", "", "open")
		call(403, k.token, "GET /v1/config/NAME/fenced", "", "address_refused")
		call(422, k.session, "PUT /v1/docs/NAME/app.yaml", "pool: 500", "maximum")
		call(422, k.session, "PUT /v1/docs/NAME/app.yaml", "other: 1", "required")
		call(200, k.token, "GET /v1/config/NAME/canary", "", "blue")
		call(200, k.token, "GET /v1/config/NAME/canary", "", "green", "Keelson-Labels", "ring=first")
		call(409, k.session, "PUT /v1/docs/NAME/canary.yaml", "color: red", "rollout_in_progress")
		call(409, k.session, "PUT /v1/docs/NAME-reviewed/app.yaml", "pool: 3", "review_required")
	}
}

// finish completes what was left under way. The keepsakes no longer pass check after it.
func (k *keepsakes) finish(m *member) {
	// A key is remembered for ten minutes, which only a starved machine takes to get here.
	if again := k.writeFirstVersion(m); again != k.firstVersion && time.Since(k.made) < 10*time.Minute {
		k.t.Errorf("a write that was repeated under its idempotency key got version %d, not %d", again, k.firstVersion)
	}
	session := k.logIn(m)
	k.as(session, m, fmt.Sprint("POST /v1/docs/NAME/gone.yaml/rollback?version=", k.deletedVersion), "")
	k.as(session, m, "POST /v1/docs/NAME/canary.yaml/rollout/promote", "")
	k.as(session, m, "POST /v1/proposals/"+k.proposal+"/approve", "{}")
	for doc, wanted := range map[string]string{
		"NAME/gone.yaml": "gone: true\n", "NAME/canary.yaml": "color: green\n", "NAME-reviewed/app.yaml": "pool: 2\n",
	} {
		if got := k.expect(http.StatusOK, m, session, k.named("GET /v1/docs/"+doc), ""); got.body != wanted {
			k.t.Errorf("%s is %q, not %q", k.named(doc), got.body, wanted)
		}
	}
}
