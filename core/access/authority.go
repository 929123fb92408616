package access

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/maypok86/otter/v2"
	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
)

const (
	cachedCredentials = 100_000
	// waitingPasswords bounds the passwords queued for hashing.
	waitingPasswords = 128
	// decoyHash is checked for an unknown user, so that the time taken does not tell who exists.
	decoyHash = "$2a$10$......................................................"
)

var (
	errNoCredential  = core.Errorf(core.ErrUnauthenticated, "log in first: send Authorization: Bearer TOKEN, or Basic credentials")
	errWrongPassword = core.Errorf(core.ErrUnauthenticated, "wrong user name or password")
	errBadToken      = core.Errorf(core.ErrUnauthenticated, "the token is not valid for this cluster, or has expired; log in again")
)

// Authority verifies credentials and issues login tokens.
type Authority struct {
	store    core.Documents
	lifetime time.Duration
	// verified is keyed by a credential's hash, so it holds no password.
	verified *otter.Cache[[sha256.Size]byte, *proof]
	// hashing leaves half of the processors to everyone who is already logged in.
	hashing chan struct{}
	waiting atomic.Int32
}

// proof stands while its user's record is unchanged.
type proof struct {
	caller      Caller
	userVersion uint64
	expires     time.Time // zero: never
}

type claims struct {
	jwt.RegisteredClaims
	UserVersion uint64 `json:"ver"`
}

// NewAuthority returns an Authority whose login tokens last for the given time.
func NewAuthority(store core.Documents, tokenLifetime time.Duration) *Authority {
	return &Authority{
		store:    store,
		lifetime: tokenLifetime,
		verified: otter.Must(&otter.Options[[sha256.Size]byte, *proof]{MaximumSize: cachedCredentials}),
		hashing:  make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
	}
}

// Login exchanges a password for a token that every node accepts. It needs no leader.
func (a *Authority) Login(name, password string) (token string, expires time.Time, err error) {
	if strings.Contains(name, ":") {
		return "", expires, errWrongPassword
	}
	proven, err := a.prove("Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
	if err != nil {
		return "", expires, err
	}
	key, err := a.signingKey(nil)
	if err != nil {
		return "", expires, err
	}
	expiry := jwt.NewNumericDate(time.Now().Add(a.lifetime))
	token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		RegisteredClaims: jwt.RegisteredClaims{Subject: name, ExpiresAt: expiry},
		UserVersion:      proven.userVersion,
	}).SignedString(key)
	return token, expiry.UTC(), err
}

// Authenticate verifies the value of an Authorization header.
func (a *Authority) Authenticate(authorization string) (*Caller, error) {
	proven, err := a.prove(authorization)
	if err != nil {
		return nil, err
	}
	return &proven.caller, nil
}

func (a *Authority) prove(authorization string) (*proof, error) {
	key := sha256.Sum256([]byte(authorization))
	if proven, cached := a.verified.GetIfPresent(key); cached {
		if a.stands(proven) {
			return proven, nil
		}
		a.verified.Invalidate(key)
	}
	// Callers that bring the same credential at once share one verification.
	return a.verified.Get(context.Background(), key, otter.LoaderFunc[[sha256.Size]byte, *proof](
		func(context.Context, [sha256.Size]byte) (*proof, error) { return a.verify(authorization) }))
}

func (a *Authority) stands(proven *proof) bool {
	record := a.record(core.RecordID{Kind: userRecords, Name: proven.caller.Name})
	return record != nil && record.Version == proven.userVersion && (proven.expires.IsZero() || time.Now().Before(proven.expires))
}

func (a *Authority) verify(authorization string) (*proof, error) {
	scheme, credential, _ := strings.Cut(authorization, " ")
	credential = strings.TrimSpace(credential)
	switch strings.ToLower(scheme) {
	case "bearer":
		return a.verifyToken(credential)
	case "basic":
		decoded, err := base64.StdEncoding.DecodeString(credential)
		if err != nil {
			return nil, core.Errorf(core.ErrUnauthenticated, "the Basic credentials are not valid base64")
		}
		name, password, _ := strings.Cut(string(decoded), ":")
		return a.verifyPassword(name, password)
	}
	return nil, errNoCredential
}

func (a *Authority) verifyPassword(name, password string) (*proof, error) {
	found := user{PasswordHash: decoyHash}
	version, err := a.read(core.RecordID{Kind: userRecords, Name: name}, &found)
	if err != nil {
		return nil, err
	}
	defer a.waiting.Add(-1)
	if a.waiting.Add(1) > waitingPasswords {
		return nil, core.Errorf(core.ErrOverloaded, "too many passwords are being checked; try again shortly")
	}
	a.hashing <- struct{}{}
	defer func() { <-a.hashing }()
	if bcrypt.CompareHashAndPassword([]byte(found.PasswordHash), []byte(password)) != nil || version == 0 || len(password) > maxPasswordSize {
		return nil, errWrongPassword
	}
	return &proof{caller: Caller{name, found.Grant}, userVersion: version}, nil
}

func (a *Authority) verifyToken(token string) (*proof, error) {
	var claimed claims
	if _, err := jwt.ParseWithClaims(token, &claimed, a.signingKey, jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired()); err != nil {
		return nil, errBadToken
	}
	var found user
	version, err := a.read(core.RecordID{Kind: userRecords, Name: claimed.Subject}, &found)
	if err != nil || version == 0 || version != claimed.UserVersion {
		return nil, errBadToken
	}
	return &proof{caller: Caller{claimed.Subject, found.Grant}, userVersion: version, expires: claimed.ExpiresAt.Time}, nil
}

func (a *Authority) signingKey(*jwt.Token) (any, error) {
	var identity cluster
	if version, err := a.read(clusterRecord, &identity); err != nil || version == 0 {
		return nil, core.Errorf(core.ErrUnavailable, "the cluster has no signing key yet")
	}
	return identity.SigningKey, nil
}
