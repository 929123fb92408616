package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/keelson-config/keelson/core"
)

const (
	// After this many failures from an address, for one user or for all, its passwords are checked one at a time.
	freeUserFailures    = 5
	freeAddressFailures = 50
	// Each further failure adds delayStep to the wait before a check, up to maxDelay.
	delayStep = 50 * time.Millisecond
	maxDelay  = time.Second
	// failureLifetime is how long failures are remembered after the last one.
	failureLifetime = 15 * time.Minute
)

var errThrottled = core.Errorf(core.ErrOverloaded,
	"too many failed logins from this address; check the password, and try again more slowly")

// throttle slows guessing without locking anyone out: a right password is only ever delayed, and
// not even that if the same address has sent it before.
type throttle struct {
	failures *otter.Cache[throttleKey, *failureCount]
	// proven has the right passwords that each address has sent.
	proven *otter.Cache[throttleKey, *struct{}]
}

// throttleKey is the hash of a network together with a user's name, with a credential, or with nothing
// to stand for the whole network. The package's caches all have a 32-byte array as their key and
// a pointer as their value, because each other instantiation of otter adds half a megabyte to the program.
type throttleKey [sha256.Size]byte

func newThrottleKey(network netip.Prefix, subject string) throttleKey {
	return sha256.Sum256([]byte(network.String() + " " + subject))
}

type failureCount struct {
	count atomic.Int64
	// queue makes the delayed checks run one at a time.
	queue limiter
}

func newThrottle() throttle {
	return throttle{
		failures: otter.Must(&otter.Options[throttleKey, *failureCount]{
			MaximumSize:      cachedEntries,
			ExpiryCalculator: otter.ExpiryWriting[throttleKey, *failureCount](failureLifetime),
		}),
		proven: otter.Must(&otter.Options[throttleKey, *struct{}]{MaximumSize: cachedEntries}),
	}
}

// networkOf treats an IPv6 /64 as one address, since one host can use all of it.
func networkOf(address netip.Addr) netip.Prefix {
	network, _ := address.Prefix(min(address.BitLen(), 64)) // the length is in range
	return network
}

// try checks a password, unless it has already passed the check from this address.
// Requests that bring the same password at the same time share one check.
func (t throttle) try(address netip.Addr, user string, credential [32]byte, check func() error) error {
	network := networkOf(address)
	key := newThrottleKey(network, string(credential[:]))
	if _, proven := t.proven.GetIfPresent(key); proven {
		return nil
	}
	_, err := t.proven.Get(context.Background(), key, otter.LoaderFunc[throttleKey, *struct{}](
		func(context.Context, throttleKey) (*struct{}, error) { return nil, t.throttled(network, user, check) }))
	return err
}

// throttled runs a check at once or, if the address has been failing, after a wait and one at a time.
func (t throttle) throttled(network netip.Prefix, user string, check func() error) error {
	userKey, addressKey := newThrottleKey(network, user+":"), newThrottleKey(network, "")
	counted := func() error {
		err := check()
		if err == nil {
			t.failures.Invalidate(userKey)
		} else if errors.Is(err, errWrongPassword) {
			t.countFailure(userKey)
			t.countFailure(addressKey)
		}
		return err
	}

	record, excess := t.excess(addressKey, freeAddressFailures)
	if userRecord, userExcess := t.excess(userKey, freeUserFailures); excess <= 0 {
		record, excess = userRecord, userExcess
	}
	if excess <= 0 {
		return counted()
	}
	err := record.queue.run(context.Background(), func() error {
		// The wait ignores cancellation. Otherwise a guesser could skip it by hanging up.
		time.Sleep(min(time.Duration(excess)*delayStep, maxDelay))
		return counted()
	})
	if errors.Is(err, errWrongPassword) {
		return errThrottled
	}
	return err
}

// excess returns by how many failures the next one would exceed the free ones.
func (t throttle) excess(key throttleKey, free int64) (*failureCount, int64) {
	record, found := t.failures.GetIfPresent(key)
	if !found {
		return nil, 0
	}
	return record, record.count.Load() - free + 1
}

func (t throttle) countFailure(key throttleKey) {
	t.failures.Compute(key, func(record *failureCount, found bool) (*failureCount, otter.ComputeOp) {
		if !found {
			record = &failureCount{queue: newLimiter(1, 8)}
		}
		record.count.Add(1)
		return record, otter.WriteOp
	})
}
