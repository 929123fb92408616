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

// Changes is the selector that subscribes to every change to access.
var Changes = core.RecordSelector(serialRecord.Kind)

// cachedEntries bounds each of the package's caches.
const cachedEntries = 100_000

// Options configure an Authority.
type Options struct {
	Store core.Documents
	// WaitReplicated, if set, returns once every reachable node has applied what this one has.
	WaitReplicated func(context.Context)
	// PasswordCost is bcrypt's cost for new passwords. The default suits people; tests lower it.
	PasswordCost int
	// Logger gets a copy of each audit event. It defaults to slog.Default().
	Logger *slog.Logger
}

// Authority authenticates callers, and reads and changes users, tokens and rules. It is safe for concurrent use.
type Authority struct {
	Options
	// verified caches the credentials that have been checked. Its keys are hashes, so it holds no secret.
	verified *otter.Cache[[sha256.Size]byte, *proof]
	throttle throttle
	// hashing keeps bcrypt to half of the processors, so that logins cannot starve other requests.
	hashing limiter
	// changing runs this node's changes one at a time. Otherwise they would conflict on serialRecord, and retry.
	changing limiter
}

// NewAuthority returns an Authority over a store's records.
func NewAuthority(options Options) *Authority {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.PasswordCost = cmp.Or(options.PasswordCost, bcrypt.DefaultCost)
	return &Authority{
		Options:  options,
		verified: otter.Must(&otter.Options[[sha256.Size]byte, *proof]{MaximumSize: cachedEntries}),
		throttle: newThrottle(),
		hashing:  newLimiter(max(1, runtime.GOMAXPROCS(0)/2), 512),
		changing: newLimiter(1, 1024),
	}
}

// now is the time as records keep it.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// serialVersion changes whenever access does.
func serialVersion(v core.State) uint64 {
	if serial := v.Record(serialRecord); serial != nil {
		return serial.Version
	}
	return 0
}

// Bootstrapped reports whether the cluster has its signing key and first administrator.
func Bootstrapped(v core.State) bool { return v.Record(clusterRecord) != nil }

// BootstrapID returns the id that the cluster had when it was founded. A restore or a recovery does not change it.
func BootstrapID(v core.State) string {
	if identity := readCluster(v); identity != nil {
		return identity.ID
	}
	return ""
}

// Bootstrap gives a new cluster its id, a fresh signing key and its first administrator, in one write.
// It fails with core.ErrVersionMismatch if another node came first.
func (a *Authority) Bootstrap(ctx context.Context, clusterID, admin, password string) error {
	first, err := a.newSuperuser(ctx, admin, password)
	if err != nil {
		return err
	}
	key := make([]byte, 32)
	rand.Read(key)
	identity := clusterOp(clusterID, key)
	identity.If = core.IfVersion(0)
	created := Event{
		Time: now(), Actor: operator.Name, Action: "user.create", Target: admin, Detail: "the first administrator",
	}
	records := []core.RecordOp{identity, accountOp(admin, first), eventOp(created)}
	_, err = a.Store.Commit(ctx, core.Write{Records: records})
	return err
}

func (a *Authority) signingKey() (key []byte, err error) {
	a.Store.Read(func(v core.State) {
		if identity := readCluster(v); identity != nil {
			key = identity.SigningKey
		}
	})
	if key == nil {
		return nil, core.Errorf(core.ErrUnavailable, "the cluster has no signing key yet")
	}
	return key, nil
}
