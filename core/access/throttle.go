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
	// forgiveAfter is how long a record of failures outlives the last one.
	forgiveAfter = 15 * time.Minute
)

var errThrottled = core.Errorf(core.ErrOverloaded, "too many failed logins from this address; check the password, and try again more slowly")

// throttle slows guessing without locking anyone out: a right password is only ever delayed, and
// not even that from an address that has proved it before.
type throttle struct {
	failures *otter.Cache[suspect, *strikes]
	proven   *otter.Cache[suspect, *struct{}]
}

// suspect is the hash of a network and of what came from it: a user's name, a credential, or nothing for all of it.
// The package's caches share this shape of key, because each shape adds half a megabyte to the program.
type suspect [sha256.Size]byte

func suspectAt(network netip.Prefix, brought string) suspect {
	return sha256.Sum256([]byte(network.String() + " " + brought))
}

type strikes struct {
	count atomic.Int64
	turn  gate
}

func newThrottle() throttle {
	return throttle{
		failures: otter.Must(&otter.Options[suspect, *strikes]{
			MaximumSize: cachedEntries, ExpiryCalculator: otter.ExpiryWriting[suspect, *strikes](forgiveAfter),
		}),
		proven: otter.Must(&otter.Options[suspect, *struct{}]{MaximumSize: cachedEntries}),
	}
}

// networkOf takes an IPv6 /64 for one address, since one host can have them all.
func networkOf(address netip.Addr) netip.Prefix {
	network, _ := address.Prefix(min(address.BitLen(), 64)) // the length is in range
	return network
}

// try checks a password, unless this address has proved it before. Callers that bring it together share one check.
func (t throttle) try(address netip.Addr, user string, credential [32]byte, check func() error) error {
	network := networkOf(address)
	key := suspectAt(network, string(credential[:]))
	if _, proven := t.proven.GetIfPresent(key); proven {
		return nil
	}
	_, err := t.proven.Get(context.Background(), key, otter.LoaderFunc[suspect, *struct{}](
		func(context.Context, suspect) (*struct{}, error) { return nil, t.inTurn(network, user, check) }))
	return err
}

// inTurn runs a check at once or, if the address has been failing, after a wait and one at a time.
func (t throttle) inTurn(network netip.Prefix, user string, check func() error) error {
	asUser, asAddress := suspectAt(network, user+":"), suspectAt(network, "")
	counted := func() error {
		err := check()
		if err == nil {
			t.failures.Invalidate(asUser)
		} else if errors.Is(err, errWrongPassword) {
			t.strike(asUser)
			t.strike(asAddress)
		}
		return err
	}

	record, excess := t.excess(asAddress, freeAddressFailures)
	if userRecord, userExcess := t.excess(asUser, freeUserFailures); excess <= 0 {
		record, excess = userRecord, userExcess
	}
	if excess <= 0 {
		return counted()
	}
	err := record.turn.pass(context.Background(), func() error {
		// The wait outlasts the caller, or hanging up would skip it.
		time.Sleep(min(time.Duration(excess)*delayStep, maxDelay))
		return counted()
	})
	if errors.Is(err, errWrongPassword) {
		return errThrottled
	}
	return err
}

func (t throttle) excess(who suspect, free int64) (*strikes, int64) {
	record, found := t.failures.GetIfPresent(who)
	if !found {
		return nil, 0
	}
	return record, record.count.Load() - free + 1
}

func (t throttle) strike(who suspect) {
	t.failures.Compute(who, func(record *strikes, found bool) (*strikes, otter.ComputeOp) {
		if !found {
			record = &strikes{turn: newGate(1, 8)}
		}
		record.count.Add(1)
		return record, otter.WriteOp
	})
}
