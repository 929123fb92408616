package access

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/keelson-config/keelson/core"
)

// Token describes an access token. Its secret is stored only as a hash.
type Token struct {
	ID   string
	Name string
	Grant
	// Expires is zero for a token that never expires.
	Expires   time.Time
	Created   time.Time
	CreatedBy string
}

const (
	// secretPrefix makes a token easy to recognize, for people and for secret scanners.
	secretPrefix  = "kls_"
	maxSecretSize = 256
	maxTokenName  = 255
	// An adopted secret shorter than minStrongSecretSize gets a warning.
	minStrongSecretSize = 16
)

func hashSecret(key []byte, secret string) string {
	mac := hmac.New(sha256.New, key)
	// The prefix keeps this apart from a login's signature, which is made with the same key.
	mac.Write([]byte("secret\x00" + secret))
	return hex.EncodeToString(mac.Sum(nil))
}

// requireAdminOf returns an error unless the caller is an admin of all of the scopes.
func (c *Caller) requireAdminOf(scopes []string) error {
	for _, scope := range scopes {
		if !c.May(Admin, scopeID(scope)) {
			return c.Refusal("is not an admin of %s", scope)
		}
	}
	return nil
}

func (c *Caller) requireSomeAdmin() error {
	if !c.anyScope(Admin, func(string) bool { return true }) {
		return c.Refusal("is not an admin of anything")
	}
	return nil
}

// Tokens lists the tokens whose scopes the caller administers, oldest first.
func (a *Authority) Tokens(caller *Caller) ([]Token, error) {
	if err := caller.requireSomeAdmin(); err != nil {
		return nil, err
	}
	var tokens []Token
	a.Store.Read(func(v core.State) {
		for secretHash := range v.Records(tokenRecords) {
			tokens = append(tokens, readTokens(v, secretHash)...)
		}
	})
	tokens = slices.DeleteFunc(tokens, func(token Token) bool { return caller.requireAdminOf(token.Scopes) != nil })
	slices.SortFunc(tokens, func(a, b Token) int {
		return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID))
	})
	return tokens, nil
}

// NewToken asks for an access token.
type NewToken struct {
	Name string
	Grant
	// Secret, if set, adopts a token that existing clients already hold.
	Secret string
	// At most one of Expires and Lifetime is set.
	Expires  time.Time
	Lifetime time.Duration
}

// Issued is a token that has just been created.
type Issued struct {
	core.Result
	ID string
	// Secret is empty if an earlier try of the request generated it, because only its hash is kept.
	Secret string
}

// normalize validates the request, and normalizes its grant.
func (n *NewToken) normalize() (err error) {
	unprintable := func(r rune) bool { return !unicode.IsGraphic(r) }
	unfitForHeader := func(r rune) bool { return r <= ' ' || r > '~' || r == ',' }
	switch {
	case n.Name == "" || len(n.Name) > maxTokenName || strings.ContainsFunc(n.Name, unprintable):
		return core.Errorf(core.ErrInvalid, "a token needs a name: one line of up to %d bytes", maxTokenName)
	case len(n.Secret) > maxSecretSize || strings.ContainsFunc(n.Secret, unfitForHeader):
		return core.Errorf(core.ErrInvalid,
			"a secret is up to %d characters of printable ASCII, without spaces or commas", maxSecretSize)
	case n.Lifetime < 0 || expired(n.Expires):
		return core.Errorf(core.ErrInvalid, "the token would have expired already")
	case n.Lifetime > 0 && !n.Expires.IsZero():
		return core.Errorf(core.ErrInvalid, "give the token a time to expire or a lifetime, not both")
	}
	n.Grant, err = n.normalized()
	return err
}

// CreateToken issues an access token. The caller must be an admin of all of the token's scopes.
func (a *Authority) CreateToken(ctx context.Context, request Request, asked NewToken) (Issued, error) {
	if err := request.Caller.requireSomeAdmin(); err != nil {
		return Issued{}, err
	}
	if err := asked.normalize(); err != nil {
		return Issued{}, err
	}
	key, err := a.signingKey()
	if err != nil {
		return Issued{}, err
	}
	secret := cmp.Or(asked.Secret, secretPrefix+rand.Text())
	secretHash := hashSecret(key, secret)
	terms := fmt.Sprint(asked.Grant, asked.Expires.Unix(), asked.Lifetime)
	parts := []string{"token", asked.Name, terms, hashSecret(key, asked.Secret)}
	// The id is derived from the request, so that a retry under the same idempotency key reports the same id.
	nonce := cmp.Or(request.IdempotencyKey, rand.Text())
	id := hashSecret(key, fmt.Sprint(request.Caller.Identity(), nonce, parts))[:16]
	token := Token{
		ID: id, Name: asked.Name, Grant: asked.Grant, Expires: asked.Expires.UTC(),
		Created: now(), CreatedBy: cmp.Or(request.Caller.Person(), request.Caller.Name),
	}
	if asked.Lifetime > 0 {
		token.Expires = token.Created.Add(asked.Lifetime)
	}

	event := Event{Action: "token.create", Target: id, Detail: asked.Name + ": " + asked.String()}
	result, err := a.Change(ctx, request, parts, func(v core.State, caller *Caller) (Event, []core.RecordOp, error) {
		if err := caller.requireAdminOf(asked.Scopes); err != nil {
			return event, nil, err
		}
		tokens := append(slices.Clone(readTokens(v, secretHash)), token)
		return event, []core.RecordOp{tokensOp(secretHash, tokens)}, nil
	})
	if err != nil {
		return Issued{}, err
	}

	issued := Issued{Result: result, ID: id}
	// A retry has generated another secret, which was never stored and must not be shown.
	a.Store.Read(func(v core.State) {
		if readTokens(v, secretHash) != nil {
			issued.Secret = secret
		}
	})
	if issued.Secret == "" {
		issued.Warnings = append(issued.Warnings,
			"an earlier try created this token, and only its answer had the secret; revoke it and create another")
	} else if len(secret) < minStrongSecretSize {
		issued.Warnings = append(issued.Warnings,
			fmt.Sprintf("a secret of under %d characters is easy to guess", minStrongSecretSize))
	}
	return issued, nil
}

// RevokeToken removes a token. The caller must be an admin of all of its scopes;
// an admin of other scopes is told that there is no such token.
func (a *Authority) RevokeToken(ctx context.Context, request Request, id string) (core.Result, error) {
	plan := func(v core.State, caller *Caller) (Event, []core.RecordOp, error) {
		event := Event{Action: "token.revoke", Target: id}
		if err := caller.requireSomeAdmin(); err != nil {
			return event, nil, err
		}
		revoked := func(token Token) bool { return token.ID == id && caller.requireAdminOf(token.Scopes) == nil }
		var records []core.RecordOp
		for secretHash := range v.Records(tokenRecords) {
			tokens := readTokens(v, secretHash)
			if i := slices.IndexFunc(tokens, revoked); i >= 0 {
				event.Detail = tokens[i].Name
				records = append(records, tokensOp(secretHash, slices.DeleteFunc(slices.Clone(tokens), revoked)))
			}
		}
		if records == nil {
			return event, nil, core.Errorf(core.ErrNotFound, "there is no token with the id %.50q", id)
		}
		return event, records, nil
	}
	return a.Change(ctx, request, []string{"revoke token", id}, plan)
}
