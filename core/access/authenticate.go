package access

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"net/netip"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"
	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
)

const (
	// decoyHash is checked for an unknown user, so that the time taken does not tell who exists.
	decoyHash = "$2a$10$......................................................"
	// maxTokensPerRequest bounds the hashing that one request can ask for.
	maxTokensPerRequest = 64
)

var (
	errNoCredential  = core.Errorf(core.ErrUnauthenticated, "this needs a valid credential: send Authorization: Bearer TOKEN, or Basic credentials")
	errWrongPassword = core.Errorf(core.ErrUnauthenticated, "wrong user name or password")
	errBadToken      = core.Errorf(core.ErrUnauthenticated, "the token is not valid for this cluster, or has expired or been revoked")
)

// Credentials are what a request brings.
type Credentials struct {
	// Authorization is the value of that header: Bearer with a login or an access token, or Basic. If it is set, it must hold.
	Authorization string
	// Tokens are access tokens with commas between. Those that hold add their grants.
	Tokens  string
	Address netip.Addr
}

// proof says whose a credential is. Whether it still holds is looked up each time.
type proof struct {
	// record is the user's for a password or a login, and else the access token's.
	// It is an array so that callers can share it as a slice, and no request allocates one.
	record [1]core.RecordID
	// stamp is that of the user's password.
	stamp   string
	expires time.Time // zero: never
}

func newProof(kind, name, stamp string, expires time.Time) *proof {
	return &proof{record: [1]core.RecordID{{Kind: kind, Name: name}}, stamp: stamp, expires: expires}
}

type claims struct {
	jwt.RegisteredClaims
	Stamp string `json:"stamp"`
}

// Login exchanges a password for a token that every node accepts, until it expires or the password changes. It needs no leader.
func (a *Authority) Login(name, password string, from netip.Addr, lifetime time.Duration) (token string, expires time.Time, err error) {
	proven, err := a.provePassword(name, password, from)
	if err != nil {
		return "", expires, err
	}
	key, err := a.signingKey()
	if err != nil {
		return "", expires, err
	}
	expiry := jwt.NewNumericDate(time.Now().Add(lifetime))
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, claims{jwt.RegisteredClaims{Subject: name, ExpiresAt: expiry}, proven.stamp}).SignedString(key)
	return token, expiry.UTC(), err
}

// Authenticate returns an anonymous caller if there is no Authorization and no token holds.
func (a *Authority) Authenticate(credentials Credentials) (*Caller, error) {
	caller := &Caller{Address: credentials.Address, credentials: credentials}
	if credentials.Authorization == "" {
		a.Store.Read(func(v core.View) { caller.judged = v.Revision() })
	} else {
		proven, err := a.proveAuthorization(credentials)
		if err != nil {
			return nil, err
		}
		if !a.grant(caller, proven) {
			return nil, errBadToken
		}
	}
	if credentials.Tokens == "" {
		return caller, nil
	}
	if strings.Count(credentials.Tokens, ",") >= maxTokensPerRequest {
		return nil, core.Errorf(core.ErrInvalid, "a request can bring at most %d tokens", maxTokensPerRequest)
	}
	for secret := range strings.SplitSeq(credentials.Tokens, ",") {
		if proven, err := a.proveToken(strings.TrimSpace(secret)); err == nil {
			a.grant(caller, proven)
		}
	}
	return caller, nil
}

// Again authenticates a caller's credentials as things stand now.
func (a *Authority) Again(caller *Caller) (*Caller, error) {
	if caller == operator {
		return caller, nil
	}
	return a.Authenticate(caller.credentials)
}

// grant adds what a proof is good for to the caller, and reports whether there is anything.
func (a *Authority) grant(caller *Caller, proven *proof) (holds bool) {
	if expired(proven.expires) {
		return false
	}
	caller.holdsUntil(proven.expires)
	a.Store.Read(func(v core.View) {
		if caller.judged == 0 {
			caller.judged = v.Revision()
		}
		id := proven.record[0]
		if id.Kind == userRecords {
			record := v.Record(id)
			found := core.DecodeRecord[user](record)
			if holds = found != nil && found.Stamp == proven.stamp; holds {
				// The capacity is cut so that a token's grants are never appended to the shared slice.
				caller.Name, caller.user, caller.Grants = id.Name, id.Name, found.Grants[:len(found.Grants):len(found.Grants)]
				if found.Regranted {
					caller.regranted = record.Version
				}
			}
			return
		}
		for _, token := range tokensOf(v, id.Name) {
			if expired(token.Expires) {
				continue
			}
			caller.holdsUntil(token.Expires)
			if holds, caller.Grants = true, append(caller.Grants, token.Grant); caller.Name == "" {
				caller.Name, caller.token, caller.issuer = "token:"+token.Name, token.ID, token.CreatedBy
			}
		}
	})
	switch {
	case !holds:
	case caller.records == nil:
		caller.records = proven.record[:]
	default:
		caller.records = append(caller.records, proven.record[0])
	}
	return holds
}

func expired(expires time.Time) bool { return !expires.IsZero() && !time.Now().Before(expires) }

func (a *Authority) proveAuthorization(credentials Credentials) (*proof, error) {
	scheme, credential, _ := strings.Cut(credentials.Authorization, " ")
	credential = strings.TrimSpace(credential)
	switch {
	case strings.EqualFold(scheme, "bearer"):
		return a.proveToken(credential)
	case strings.EqualFold(scheme, "basic"):
		decoded, err := base64.StdEncoding.DecodeString(credential)
		if err != nil {
			return nil, core.Errorf(core.ErrUnauthenticated, "the Basic credentials are not valid base64")
		}
		name, password, _ := strings.Cut(string(decoded), ":")
		return a.provePassword(name, password, credentials.Address)
	}
	return nil, errNoCredential
}

// proveOnce shares one verification between the callers that bring the same credential, now and later.
func (a *Authority) proveOnce(key [sha256.Size]byte, verify func() (*proof, error)) (*proof, error) {
	return a.verified.Get(context.Background(), key, otter.LoaderFunc[[sha256.Size]byte, *proof](
		func(context.Context, [sha256.Size]byte) (*proof, error) { return verify() }))
}

func (a *Authority) proveToken(token string) (*proof, error) {
	var buffer [512]byte
	key := sha256.Sum256(append(append(buffer[:0], 't'), token...))
	if proven, cached := a.verified.GetIfPresent(key); cached {
		return proven, nil
	}
	return a.proveOnce(key, func() (*proof, error) {
		signingKey, err := a.signingKey()
		if err != nil {
			return nil, err
		}
		if proven := newProof(tokenRecords, hashSecret(signingKey, token), "", time.Time{}); a.grant(&Caller{}, proven) {
			return proven, nil
		}
		var claimed claims
		keyFor := func(*jwt.Token) (any, error) { return signingKey, nil }
		if _, err := jwt.ParseWithClaims(token, &claimed, keyFor, jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired()); err != nil {
			return nil, errBadToken
		}
		return newProof(userRecords, claimed.Subject, claimed.Stamp, claimed.ExpiresAt.Time), nil
	})
}

// provePassword takes no context: others may be waiting for the same check, so it does not end with its caller.
func (a *Authority) provePassword(name, password string, from netip.Addr) (*proof, error) {
	found := a.user(name)
	if found == nil {
		found = &user{PasswordHash: decoyHash}
	}
	proven := newProof(userRecords, name, found.Stamp, time.Time{})
	// The stamp is in the key, so a changed password leaves nothing behind in the caches that could match.
	key := sha256.Sum256([]byte("p" + found.Stamp + ":" + name + ":" + password))
	return proven, a.throttle.try(from, name, key, func() error {
		_, err := a.proveOnce(key, func() (*proof, error) {
			return proven, a.hashing.pass(context.Background(), func() error {
				if bcrypt.CompareHashAndPassword([]byte(found.PasswordHash), []byte(password)) != nil || len(password) > maxPasswordSize {
					return errWrongPassword
				}
				return nil
			})
		})
		return err
	})
}
