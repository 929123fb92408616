package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"log/slog"
	"runtime"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
)

// The kinds of record.
const (
	userRecords  = "user"  // by name
	tokenRecords = "token" // by the hash of a secret
	ruleRecords  = "rule"  // by NAMESPACE/DATAID
	// fenceRecords, by namespace, hold nothing: their version is when an address rule there last changed.
	fenceRecords = "fence"
	auditRecords = "audit" // by a random name
)

var (
	clusterRecord = core.RecordID{Kind: "cluster", Name: "identity"}
	// serialRecord holds nothing. Every change to access replaces it, on condition that no other has.
	serialRecord = core.RecordID{Kind: "access", Name: "serial"}

	// Changes is the selector of a subscription to every change to access.
	Changes = core.RecordSelector(serialRecord.Kind)
)

type cluster struct {
	ID         string `json:"id"`
	SigningKey []byte `json:"signingKey"`
}

const cachedEntries = 100_000

// Options configure an Authority.
type Options struct {
	Store core.Documents
	// WaitReplicated, if set, returns once the other nodes that answer have applied what this one has.
	WaitReplicated func(context.Context)
	// PasswordCost is bcrypt's cost for new passwords. The default suits people; tests lower it.
	PasswordCost int
	// Logger gets the audit trail too. It defaults to slog.Default().
	Logger *slog.Logger
}

// Authority is safe for concurrent use.
type Authority struct {
	Options
	// verified is keyed by a credential's hash, so it holds no secret.
	verified *otter.Cache[[sha256.Size]byte, *proof]
	throttle throttle
	// hashing leaves half of the processors to everyone who is already logged in.
	hashing gate
	// changing keeps this node's changes from spoiling each other's conditions.
	changing gate
}

// NewAuthority returns an Authority over a store's records.
func NewAuthority(options Options) *Authority {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.PasswordCost = cmp.Or(options.PasswordCost, bcrypt.DefaultCost)
	return &Authority{
		Options:  options,
		verified: otter.Must(&otter.Options[[sha256.Size]byte, *proof]{MaximumSize: cachedEntries}),
		throttle: newThrottle(),
		hashing:  newGate(max(1, runtime.GOMAXPROCS(0)/2), 512),
		changing: newGate(1, 1024),
	}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// serialVersion changes whenever access does.
func serialVersion(v core.View) uint64 {
	if serial := v.Record(serialRecord); serial != nil {
		return serial.Version
	}
	return 0
}

// Founded reports whether the cluster has its signing key and first administrator.
func Founded(v core.View) bool { return v.Record(clusterRecord) != nil }

// FoundedAs returns the id that the cluster had when it was founded, which outlasts a restore and a recovery.
func FoundedAs(v core.View) string {
	if identity := core.DecodeRecord[cluster](v.Record(clusterRecord)); identity != nil {
		return identity.ID
	}
	return ""
}

// Found gives a new cluster its id, a fresh signing key and its first administrator, in one write.
// It fails with core.ErrVersionMismatch if another node came first.
func (a *Authority) Found(ctx context.Context, clusterID, admin, password string) error {
	first, err := a.newSuperuser(ctx, admin, password)
	if err != nil {
		return err
	}
	key := make([]byte, 32)
	rand.Read(key)
	identity := core.PutRecord(clusterRecord.Kind, clusterRecord.Name, cluster{ID: clusterID, SigningKey: key})
	identity.If = core.IfVersion(0)
	created := Event{Time: now(), Actor: operator.Name, Action: "user.create", Target: admin, Detail: "the first administrator"}
	_, err = a.Store.Commit(ctx, core.Write{Records: []core.RecordOp{identity, core.PutRecord(userRecords, admin, first), core.PutRecord(auditRecords, rand.Text(), created)}})
	return err
}

func (a *Authority) signingKey() (key []byte, err error) {
	a.Store.Read(func(v core.View) {
		if identity := core.DecodeRecord[cluster](v.Record(clusterRecord)); identity != nil {
			key = identity.SigningKey
		}
	})
	if key == nil {
		return nil, core.Errorf(core.ErrUnavailable, "the cluster has no signing key yet")
	}
	return key, nil
}
