package web

import (
	"time"

	"github.com/keelson-config/keelson/core/center"
)

// Wait returns true when the signal comes, and false when the timer does, or the server stops.
// It is an error if the caller has left.
func (r *Request) Wait(signal <-chan struct{}, timer <-chan time.Time) (signalled bool, err error) {
	select {
	case <-signal:
		return true, nil
	case <-timer:
	case <-r.Stopping.Done():
	case <-r.Ctx().Done():
	}
	return false, r.Ctx().Err()
}

// LongPoll returns the first update that is wanted. If the wait ends first, it returns the latest one.
func (r *Request) LongPoll(
	watch *center.Watch, wait time.Duration, wanted func(*center.Update) bool,
) (update center.Update, err error) {
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	for waiting := true; ; {
		if update, err = watch.Poll(); err != nil || wanted(&update) || !waiting {
			r.MarkStale()
			return update, err
		}
		if waiting, err = r.Wait(watch.Wake, timeout.C); err != nil {
			return update, err
		}
	}
}

// SlowFailure holds an error back for a second, for clients that repeat a failed watch without a pause.
func SlowFailure(handle Handler) Handler {
	return func(r *Request) error {
		err := handle(r)
		if err != nil {
			_, _ = r.Wait(nil, time.After(time.Second)) // the first error is the answer
		}
		return err
	}
}

// MarkStale sets the header Keelson-Stale if this node is unhealthy, and so may be behind the cluster.
func (r *Request) MarkStale() {
	if r.Center.Health() != nil {
		r.Header("Keelson-Stale", "true")
	} else {
		delete(r.Writer.Header(), "Keelson-Stale")
	}
}
