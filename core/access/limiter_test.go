package access

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestALimiterBoundsWhatRunsAndWhatWaits(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		limit, release, results := newLimiter(1, 1), make(chan struct{}), make(chan error)
		start := func(ctx context.Context) {
			go func() { results <- limit.run(ctx, func() error { <-release; return nil }) }()
			synctest.Wait()
		}
		impatient, giveUp := context.WithCancel(t.Context())
		start(t.Context())
		start(impatient)
		start(t.Context())
		wantError(t, <-results, ErrQueueFull)
		giveUp()
		wantError(t, <-results, context.Canceled)
		start(t.Context())
		close(release)
		wantError(t, <-results, nil)
		wantError(t, <-results, nil)
	})
}
