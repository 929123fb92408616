package seata

import (
	"net/http"
	"strconv"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	// defaultHold stays under the 30 s after which the client gives up.
	defaultHold = 28 * time.Second
	maxHold     = 5 * time.Minute
)

// number returns absent for a parameter that is missing or empty.
func number(r *web.Request, name string, absent int64) (int64, error) {
	text := r.Query.Get(name)
	if text == "" {
		return absent, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, core.Errorf(core.ErrInvalid, "Param '%s' is not a number.", name)
	}
	return value, nil
}

func holdTime(r *web.Request) (time.Duration, error) {
	milliseconds, err := number(r, "timeout", defaultHold.Milliseconds())
	return time.Duration(min(max(milliseconds, 0), maxHold.Milliseconds())) * time.Millisecond, err
}

// answerPoll sends an empty body, with 200 for "fetch again" or 304 for "the wait ran out".
func answerPoll(r *web.Request, changed bool) {
	r.Status(http.StatusNotModified)
	if changed {
		r.Status(http.StatusOK)
	}
}

func watchDocument(r *web.Request) error {
	id, err := documentParam(r)
	if err != nil {
		return err
	}
	hold, err := holdTime(r)
	if err != nil {
		return err
	}
	held, err := number(r, "version", -1)
	if err != nil {
		return err
	}
	watch, err := r.Center.Watch(r.Caller, r.Client, []core.DocID{id}, nil, nil)
	if err != nil {
		return err
	}
	defer watch.Close()
	// Compare with the version that getAll would give, which is the tombstone floor for a deletion that has been
	// forgotten. As in Seata, a client that is ahead of this node is woken by the next write.
	first, err := r.Center.Current(r.Caller, id)
	if err != nil {
		return err
	}
	changed := false
	_, err = r.LongPoll(watch, hold, func(*center.Update) bool {
		doc, err := r.Center.Current(r.Caller, id)
		changed = err == nil && (int64(doc.Version) > held || doc.Version > first.Version)
		return changed
	})
	if err == nil {
		answerPoll(r, changed)
	}
	return err
}
