package access

import (
	"context"

	"github.com/keelson-config/keelson/core"
)

// limiter bounds how many calls run at once, and how many more may wait for their turn.
type limiter struct {
	// running and admitted are semaphores. admitted counts the calls that run and those that wait.
	running, admitted chan struct{}
}

func newLimiter(running, waiting int) limiter {
	return limiter{make(chan struct{}, running), make(chan struct{}, running+waiting)}
}

// ErrQueueFull refuses a request because too many others are waiting. Its credential has not been checked,
// and may well be valid.
var ErrQueueFull = core.Errorf(core.ErrOverloaded,
	"too many logins or changes to access are waiting; try again shortly")

// run waits for a turn and calls work. If the queue is full, it returns ErrQueueFull at once.
func (l limiter) run(ctx context.Context, work func() error) error {
	select {
	case l.admitted <- struct{}{}:
		defer func() { <-l.admitted }()
	default:
		return ErrQueueFull
	}
	select {
	case l.running <- struct{}{}:
		defer func() { <-l.running }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}
