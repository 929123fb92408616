package sdk

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"
)

// Grant is a role on some documents.
type Grant struct {
	// Role is "reader", "editor" or "admin".
	Role string `json:"role"`
	// Scopes are NAMESPACE/DATAID, NAMESPACE/*, or * for everything.
	Scopes []string `json:"scopes"`
}

// User is someone who can log in.
type User struct {
	Name    string    `json:"name"`
	Grants  []Grant   `json:"grants"`
	Created time.Time `json:"created,omitzero"`
	// Address is set only by Me. It is the caller's address as the node sees it, which is what a Rule is checked
	// against.
	Address string `json:"address,omitempty"`
}

// Me returns the caller: a user, or token:NAME.
func (c *Client) Me(ctx context.Context) (me User, err error) {
	err = c.decode(ctx, newCall(http.MethodGet, "/v1/me", nil, nil), &me)
	return me, err
}

// Users lists all users. Like the other calls on users, it requires an admin of everything.
func (c *Client) Users(ctx context.Context) ([]User, error) {
	var reply struct{ Users []User }
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/users", nil, nil), &reply)
	return reply.Users, err
}

// CreateUser fails with ErrExists if there is one of that name.
func (c *Client) CreateUser(ctx context.Context, name, password string, grants ...Grant) (Result, error) {
	body := mustMarshal(map[string]any{"name": name, "password": password, "grants": grants})
	return c.write(ctx, newCall(http.MethodPost, "/v1/users", nil, nil), body)
}

// SetGrants replaces a user's grants.
func (c *Client) SetGrants(ctx context.Context, name string, grants ...Grant) (Result, error) {
	body := mustMarshal(map[string]any{"grants": grants})
	return c.write(ctx, newCall(http.MethodPatch, "/v1/users", []string{name}, nil), body)
}

// SetPassword gives a user a new password, which ends their logins.
func (c *Client) SetPassword(ctx context.Context, name, password string) (Result, error) {
	body := mustMarshal(map[string]any{"password": password})
	return c.write(ctx, newCall(http.MethodPatch, "/v1/users", []string{name}, nil), body)
}

// ChangePassword changes the caller's own password, which ends their logins.
func (c *Client) ChangePassword(ctx context.Context, old, password string) (Result, error) {
	body := mustMarshal(map[string]any{"old": old, "new": password})
	return c.write(ctx, newCall(http.MethodPut, "/v1/me/password", nil, nil), body)
}

// DeleteUser ends the user's logins. Tokens that they created stay.
func (c *Client) DeleteUser(ctx context.Context, name string) (Result, error) {
	return c.write(ctx, newCall(http.MethodDelete, "/v1/users", []string{name}, nil), nil)
}

// Token describes an access token.
type Token struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	Grant
	// Secret is set only by CreateToken.
	Secret string `json:"token,omitempty"`
	// Expires is zero for a token that never expires.
	Expires   time.Time `json:"expires,omitzero"`
	Created   time.Time `json:"created,omitzero"`
	CreatedBy string    `json:"createdBy,omitempty"`
	Warnings  []string  `json:"warnings,omitempty"`
}

// Tokens lists the tokens whose scopes the caller administers.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	var reply struct{ Tokens []Token }
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/tokens", nil, nil), &reply)
	return reply.Tokens, err
}

// CreateToken takes a Name, a Grant, and perhaps Expires or a Secret that existing clients already hold.
// It returns the token with its ID and its Secret, which cannot be had again.
func (c *Client) CreateToken(ctx context.Context, token Token) (Token, error) {
	asked := map[string]any{"name": token.Name, "role": token.Role, "scopes": token.Scopes, "secret": token.Secret}
	if !token.Expires.IsZero() {
		asked["expires"] = token.Expires
	}
	for {
		r := newCall(http.MethodPost, "/v1/tokens", nil, []Option{IdempotencyKey(rand.Text())})
		r.body = mustMarshal(asked)
		created := token
		if err := c.decode(ctx, r, &created); err != nil || created.Secret != "" {
			return created, err
		}
		// The answer that had the secret was lost, so that token is of no use to anyone.
		if _, err := c.RevokeToken(ctx, created.ID); err != nil {
			return Token{}, err
		}
	}
}

// RevokeToken takes effect on every connected node before it returns, open watches included.
func (c *Client) RevokeToken(ctx context.Context, id string) (Result, error) {
	return c.write(ctx, newCall(http.MethodDelete, "/v1/tokens", []string{id}, nil), nil)
}

// Rule says who may read a document, beside those with a role on it.
type Rule struct {
	// Public lets anyone read the current version.
	Public bool `json:"public"`
	// Allow, unless empty, lists the only addresses, ranges and CIDR blocks that may read.
	Allow []string `json:"allow"`
}

// Rule returns a document's rule. Like SetRule, it requires an admin of the document.
func (c *Client) Rule(ctx context.Context, doc string) (Rule, error) {
	return readDoc[Rule](ctx, c, doc, nil, "access")
}

// SetRule replaces a document's rule.
func (c *Client) SetRule(ctx context.Context, doc string, rule Rule) (Result, error) {
	return c.writeDoc(ctx, http.MethodPut, doc, string(mustMarshal(rule)), nil, "access")
}

// AuditEvent is one change to users, tokens or rules.
type AuditEvent struct {
	Revision uint64    `json:"revision"`
	Time     time.Time `json:"time"`
	Actor    string    `json:"actor"`
	Address  string    `json:"address,omitempty"`
	Action   string    `json:"action"`
	Target   string    `json:"target"`
	Detail   string    `json:"detail,omitempty"`
}

// Audit returns the newest events, newest first: up to limit or, for 0, a hundred.
func (c *Client) Audit(ctx context.Context, limit int) ([]AuditEvent, error) {
	var reply struct{ Events []AuditEvent }
	if limit < 0 {
		return nil, errorf(ErrInvalid, "the limit cannot be negative")
	}
	r := newCall(http.MethodGet, "/v1/audit", nil, []Option{withNumber("limit", uint64(limit))})
	err := c.decode(ctx, r, &reply)
	return reply.Events, err
}
