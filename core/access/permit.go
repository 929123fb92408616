package access

import (
	"context"
	"errors"
	"time"

	"github.com/keelson-config/keelson/core"
)

// Permit describes the access state that the caller was authenticated on. Each of their
// writes carries it, so that the leader can refuse the write if that state has changed.
func (c *Caller) Permit() core.Permit {
	permit := core.Permit{Revision: c.revision, Records: c.records}
	if !c.expires.IsZero() {
		permit.ExpiresUnixMilli = c.expires.UnixMilli()
	}
	return permit
}

// CheckPermit returns core.ErrStalePermit if the caller's own access has changed in a store, or has expired.
func (c *Caller) CheckPermit(store core.Documents) (err error) {
	store.Read(func(v core.State) { err = c.Permit().Check(v.Record, time.Now()) })
	return err
}

// Linearize catches this node up with the leader, and returns the caller with the grants that hold then.
// The entries that the node was missing may have revoked them.
func (a *Authority) Linearize(ctx context.Context, caller *Caller) (*Caller, error) {
	if err := a.Store.Linearize(ctx); err != nil {
		return nil, err
	}
	var unchanged bool
	a.Store.Read(func(v core.State) { unchanged = caller.UpToDate(v) })
	if unchanged {
		return caller, nil
	}
	return a.Reauthenticate(caller)
}

// Authorized runs an operation that checks a caller's rights and then writes with their Permit.
// If the permit turns out stale, it authenticates them on the current state and runs the whole operation again.
func Authorized[T any](
	ctx context.Context, a *Authority, caller *Caller, operation func(*Caller) (T, error),
) (T, error) {
	for {
		result, err := operation(caller)
		if !errors.Is(err, core.ErrStalePermit) {
			return result, err
		}
		var none T
		if err := a.Store.Linearize(ctx); err != nil {
			return none, err
		}
		if caller.CheckPermit(a.Store) == nil {
			// No record has changed, so the credential has expired by the leader's clock,
			// though not yet by this node's. Trying again would fail in the same way.
			return none, errBadToken
		}
		if caller, err = a.Reauthenticate(caller); err != nil {
			return none, err
		}
	}
}
