package access

import (
	"context"

	"github.com/keelson-config/keelson/core"
)

// gate lets some callers in at a time and a bounded number wait.
type gate struct{ inside, admitted chan struct{} }

func newGate(inside, waiting int) gate {
	return gate{make(chan struct{}, inside), make(chan struct{}, inside+waiting)}
}

// ErrCrowded refuses a request for want of time to look at it, which says nothing of its credential.
var ErrCrowded = core.Errorf(core.ErrOverloaded, "too many logins or changes to access are waiting; try again shortly")

func (g gate) pass(ctx context.Context, work func() error) error {
	select {
	case g.admitted <- struct{}{}:
		defer func() { <-g.admitted }()
	default:
		return ErrCrowded
	}
	select {
	case g.inside <- struct{}{}:
		defer func() { <-g.inside }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}
