package access

import (
	"context"
	"errors"
	"time"

	"github.com/keelson-config/keelson/core"
)

// Permit goes with each of the caller's writes, so that the leader can tell whether their access has changed.
func (c *Caller) Permit() core.Permit {
	permit := core.Permit{Revision: c.judged, Records: c.records}
	if !c.expires.IsZero() {
		permit.ExpiresUnixMilli = c.expires.UnixMilli()
	}
	return permit
}

// CheckPermit returns core.ErrStalePermit if the caller's own access has changed in a store, or has expired.
func (c *Caller) CheckPermit(store core.Documents) (err error) {
	store.Read(func(v core.View) { err = c.Permit().Check(v.Record, time.Now()) })
	return err
}

// Linearize catches this node up with the leader, and returns the caller as they stand then:
// what the node has caught up on may be their revocation.
func (a *Authority) Linearize(ctx context.Context, caller *Caller) (*Caller, error) {
	if err := a.Store.Linearize(ctx); err != nil {
		return nil, err
	}
	var unchanged bool
	a.Store.Read(func(v core.View) { unchanged = caller.JudgedOn(v) })
	if unchanged {
		return caller, nil
	}
	return a.Again(caller)
}

// Authorized runs an operation that checks a caller's rights and then writes with their Permit.
// If the permit turns out stale, it authenticates them on the current state and runs the whole operation again.
func Authorized[T any](ctx context.Context, a *Authority, caller *Caller, operation func(*Caller) (T, error)) (T, error) {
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
			// Nothing has changed, so the credential has expired by the leader's clock, if not yet by this node's.
			return none, errBadToken
		}
		if caller, err = a.Again(caller); err != nil {
			return none, err
		}
	}
}
