package access

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"net/netip"
	"slices"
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
	errNoCredential = core.Errorf(core.ErrUnauthenticated,
		"this needs a valid credential: send Authorization: Bearer TOKEN, or Basic credentials")
	errWrongPassword = core.Errorf(core.ErrUnauthenticated, "wrong user name or password")
	errBadToken      = core.Errorf(core.ErrUnauthenticated,
		"the token is not valid for this cluster, or has expired or been revoked")
)

// Credentials are what a request brings.
type Credentials struct {
	// Authorization is the value of that header: Bearer with a login or an access token, or Basic.
	// If it is set and not valid, authentication fails.
	Authorization string
	// Tokens are access tokens separated by commas. The valid ones add their grants, and the rest are ignored.
	Tokens  string
	Address netip.Addr
}

// proof is the cached result of verifying a credential: the record that it belongs to.
// Whether the credential has since been revoked is looked up in that record on every request.
type proof struct {
	// record is the user's for a password or a login, and otherwise the access token's.
	// It is an array so that callers can share it as a slice, and no request allocates one.
	record [1]core.RecordID
	// stamp is the account's stamp that the password or login goes with.
	stamp   string
	expires time.Time // zero: never
}

func newProof(kind, name, stamp string, expires time.Time) *proof {
	return &proof{record: [1]core.RecordID{{Kind: kind, Name: name}}, stamp: stamp, expires: expires}
}

// claims are the payload of a login token, a JWT. Its subject is the user's name.
type claims struct {
	jwt.RegisteredClaims
	Stamp string `json:"stamp"`
}

// Login exchanges a password for a token that every node accepts, until it expires or the password changes.
// It writes nothing, so it needs no leader.
func (a *Authority) Login(
	name, password string, from netip.Addr, lifetime time.Duration,
) (token string, expires time.Time, err error) {
	proven, err := a.provePassword(name, password, from)
	if err != nil {
		return "", expires, err
	}
	key, err := a.signingKey()
	if err != nil {
		return "", expires, err
	}
	expiry := jwt.NewNumericDate(time.Now().Add(lifetime))
	payload := claims{jwt.RegisteredClaims{Subject: name, ExpiresAt: expiry}, proven.stamp}
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, payload).SignedString(key)
	return token, expiry.UTC(), err
}

// Authenticate returns the caller that the credentials belong to.
// The caller is anonymous if there is no Authorization and none of the tokens is valid.
func (a *Authority) Authenticate(credentials Credentials) (*Caller, error) {
	caller := &Caller{Address: credentials.Address, credentials: credentials}
	if credentials.Authorization == "" {
		a.Store.Read(func(v core.State) { caller.revision = v.Revision() })
	} else {
		proven, err := a.proveAuthorization(credentials)
		if err != nil {
			return nil, err
		}
		if !a.addGrants(caller, proven) {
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
			a.addGrants(caller, proven)
		}
	}
	return caller, nil
}

// Reauthenticate authenticates a caller's credentials once more, against the current state.
func (a *Authority) Reauthenticate(caller *Caller) (*Caller, error) {
	if caller == operator {
		return caller, nil
	}
	return a.Authenticate(caller.credentials)
}

// addGrants gives the caller the grants that a proof has now, and reports whether its credential is still valid.
func (a *Authority) addGrants(caller *Caller, proven *proof) (valid bool) {
	if expired(proven.expires) {
		return false
	}
	caller.expireBy(proven.expires)
	id := proven.record[0]
	a.Store.Read(func(v core.State) {
		if caller.revision == 0 {
			caller.revision = v.Revision()
		}
		if id.Kind == userRecords {
			valid = caller.setUser(id.Name, v.Record(id), proven.stamp)
		} else {
			valid = caller.addTokens(readTokens(v, id.Name))
		}
	})
	if !valid {
		return false
	}
	if caller.records == nil {
		caller.records = proven.record[:]
	} else {
		caller.records = append(caller.records, id)
	}
	return true
}

// setUser makes the caller this user, unless the user is gone or has changed their password.
func (c *Caller) setUser(name string, record *core.Record, stamp string) bool {
	user := decodeAccount(record)
	if user == nil || user.stamp != stamp {
		return false
	}
	// The grants are shared between requests. Clipping them makes addTokens append to a copy.
	c.Name, c.user, c.Grants = name, name, slices.Clip(user.grants)
	if user.grantsChanged {
		c.grantsChangedAt = record.Version
	}
	return true
}

// addTokens adds the grants of the tokens that have not expired, and reports whether there were any.
// The first of them names a caller who has no name yet.
func (c *Caller) addTokens(tokens []Token) (added bool) {
	for _, token := range tokens {
		if expired(token.Expires) {
			continue
		}
		added = true
		c.expireBy(token.Expires)
		c.Grants = append(c.Grants, token.Grant)
		if c.Name == "" {
			c.Name, c.token, c.issuer = "token:"+token.Name, token.ID, token.CreatedBy
		}
	}
	return added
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

// proveToken verifies the secret of an access token, or else a login token.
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
		proven := newProof(tokenRecords, hashSecret(signingKey, token), "", time.Time{})
		if a.addGrants(&Caller{}, proven) {
			return proven, nil
		}
		var claimed claims
		keyFor := func(*jwt.Token) (any, error) { return signingKey, nil }
		_, err = jwt.ParseWithClaims(token, &claimed, keyFor,
			jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired())
		if err != nil {
			return nil, errBadToken
		}
		return newProof(userRecords, claimed.Subject, claimed.Stamp, claimed.ExpiresAt.Time), nil
	})
}

// provePassword verifies a password. It takes no context, because other requests
// may be waiting for the same check, which must not end when the first one hangs up.
func (a *Authority) provePassword(name, password string, from netip.Addr) (*proof, error) {
	var found *account
	a.Store.Read(func(v core.State) { found = readAccount(v, name) })
	if found == nil {
		found = &account{passwordHash: decoyHash}
	}
	proven := newProof(userRecords, name, found.stamp, time.Time{})
	// The stamp is in the key, so a changed password leaves nothing behind in the caches that could match.
	key := sha256.Sum256([]byte("p" + found.stamp + ":" + name + ":" + password))
	return proven, a.throttle.try(from, name, key, func() error {
		_, err := a.proveOnce(key, func() (*proof, error) {
			return proven, a.hashing.run(context.Background(), func() error {
				mismatch := bcrypt.CompareHashAndPassword([]byte(found.passwordHash), []byte(password))
				// bcrypt ignores what follows maxPasswordSize, so a longer password could match.
				if mismatch != nil || len(password) > maxPasswordSize {
					return errWrongPassword
				}
				return nil
			})
		})
		return err
	})
}
