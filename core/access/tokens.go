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
	ID   string `json:"id"`
	Name string `json:"name"`
	Grant
	// Expires is zero for a token that does not.
	Expires   time.Time `json:"expires,omitzero"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"createdBy"`
}

const (
	// secretPrefix lets secret scanners, and people, know a token when they see one.
	secretPrefix    = "kls_"
	maxSecretSize   = 256
	soundSecretSize = 16
	maxTokenName    = 255
)

func hashSecret(key []byte, secret string) string {
	mac := hmac.New(sha256.New, key)
	// The prefix keeps this apart from a login's signature, which is made with the same key.
	mac.Write([]byte("secret\x00" + secret))
	return hex.EncodeToString(mac.Sum(nil))
}

// tokensOf may return several: one secret can be adopted for one document after another, as duic's often are.
func tokensOf(v core.View, secretHash string) []Token {
	if tokens := core.DecodeRecord[[]Token](v.Record(core.RecordID{Kind: tokenRecords, Name: secretHash})); tokens != nil {
		return *tokens
	}
	return nil
}

// administers returns an error unless the caller is an admin of all of the scopes.
func (c *Caller) administers(scopes []string) error {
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

// Tokens lists, oldest first, those whose scopes the caller administers.
func (a *Authority) Tokens(caller *Caller) ([]Token, error) {
	tokens := []Token{}
	a.Store.Read(func(v core.View) {
		for secretHash := range v.Records(tokenRecords) {
			tokens = append(tokens, tokensOf(v, secretHash)...)
		}
	})
	tokens = slices.DeleteFunc(tokens, func(token Token) bool { return caller.administers(token.Scopes) != nil })
	slices.SortFunc(tokens, func(a, b Token) int { return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID)) })
	return tokens, caller.requireSomeAdmin()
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
	// Secret is empty in the answer to a retry: it is shown once.
	Secret string
}

func (n *NewToken) check() (err error) {
	unprintable := func(r rune) bool { return !unicode.IsGraphic(r) }
	switch {
	case n.Name == "" || len(n.Name) > maxTokenName || strings.ContainsFunc(n.Name, unprintable):
		return core.Errorf(core.ErrInvalid, "a token needs a name: one line of up to %d bytes", maxTokenName)
	case len(n.Secret) > maxSecretSize || strings.ContainsFunc(n.Secret, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' }):
		return core.Errorf(core.ErrInvalid, "a secret is up to %d characters of printable ASCII, without spaces or commas", maxSecretSize)
	case n.Lifetime < 0 || expired(n.Expires):
		return core.Errorf(core.ErrInvalid, "the token would have expired already")
	case n.Lifetime > 0 && !n.Expires.IsZero():
		return core.Errorf(core.ErrInvalid, "give the token a time to expire or a lifetime, not both")
	}
	n.Grant, err = n.checked()
	return err
}

// CreateToken is for an admin of all of the token's scopes.
func (a *Authority) CreateToken(ctx context.Context, request Request, asked NewToken) (Issued, error) {
	if err := cmp.Or(request.Caller.requireSomeAdmin(), asked.check()); err != nil {
		return Issued{}, err
	}
	key, err := a.signingKey()
	if err != nil {
		return Issued{}, err
	}
	secret := cmp.Or(asked.Secret, secretPrefix+rand.Text())
	secretHash := hashSecret(key, secret)
	parts := []string{"token", asked.Name, fmt.Sprint(asked.Grant, asked.Expires.Unix(), asked.Lifetime), hashSecret(key, asked.Secret)}
	// A retry arrives at the same id.
	id := hashSecret(key, fmt.Sprint(request.Caller.Identity(), cmp.Or(request.IdempotencyKey, rand.Text()), parts))[:16]
	token := Token{ID: id, Name: asked.Name, Grant: asked.Grant, Expires: asked.Expires.UTC(), Created: now(), CreatedBy: cmp.Or(request.Caller.Person(), request.Caller.Name)}
	if asked.Lifetime > 0 {
		token.Expires = token.Created.Add(asked.Lifetime)
	}

	issued := Issued{ID: id}
	issued.Result, err = a.Change(ctx, request, parts, func(v core.View, caller *Caller) (Event, []core.RecordOp, error) {
		event := Event{Action: "token.create", Target: id, Detail: asked.Name + ": " + asked.String()}
		return event, []core.RecordOp{core.PutRecord(tokenRecords, secretHash, append(slices.Clone(tokensOf(v, secretHash)), token))}, caller.administers(asked.Scopes)
	})
	if err != nil {
		return Issued{}, err
	}
	a.Store.Read(func(v core.View) {
		if tokensOf(v, secretHash) != nil {
			issued.Secret = secret
		}
	})
	if issued.Secret == "" {
		issued.Warnings = append(issued.Warnings, "an earlier try created this token, and only its answer had the secret; revoke it and create another")
	} else if len(secret) < soundSecretSize {
		issued.Warnings = append(issued.Warnings, fmt.Sprintf("a secret of under %d characters is easy to guess", soundSecretSize))
	}
	return issued, nil
}

// RevokeToken is for an admin of all of the token's scopes. To others, the token does not exist.
func (a *Authority) RevokeToken(ctx context.Context, request Request, id string) (core.Result, error) {
	return a.Change(ctx, request, []string{"revoke token", id}, func(v core.View, caller *Caller) (event Event, records []core.RecordOp, err error) {
		for secretHash := range v.Records(tokenRecords) {
			tokens := tokensOf(v, secretHash)
			kept := slices.DeleteFunc(slices.Clone(tokens), func(token Token) bool {
				if token.ID != id || caller.administers(token.Scopes) != nil {
					return false
				}
				event = Event{Action: "token.revoke", Target: id, Detail: token.Name}
				return true
			})
			if len(kept) == 0 {
				records = append(records, core.RemoveRecord(tokenRecords, secretHash))
			} else if len(kept) < len(tokens) {
				records = append(records, core.PutRecord(tokenRecords, secretHash, kept))
			}
		}
		if records == nil {
			err = cmp.Or(caller.requireSomeAdmin(), core.Errorf(core.ErrNotFound, "there is no token with the id %.50q", id))
		}
		return event, records, err
	})
}
