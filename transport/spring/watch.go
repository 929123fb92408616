package spring

import (
	"strconv"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const holdTime = 30 * time.Second

// awaitNewer returns the documents once their version is past that of ?after=, or none if it is not in time.
func (s server) awaitNewer(r *web.Request, q request) (documents, error) {
	found, err := s.find(r, q)
	if err != nil {
		return found, err
	}
	held, err := strconv.ParseUint(r.Query.Get("after"), 10, 53)
	if err != nil {
		return found, core.Errorf(core.ErrInvalid,
			"after takes the version of an earlier answer, not %.50q", r.Query.Get("after"))
	}
	watch, err := r.Center.Watch(r.Caller, r.Client, nil, []view.Spec{found.Spec}, nil)
	if err != nil {
		return found, err
	}
	defer watch.Close()
	newer := false
	_, err = r.LongPoll(watch, holdTime, func(update *center.Update) bool {
		newer = len(update.Views) > 0 && update.Views[0].Version > held
		return newer
	})
	if err != nil || !newer {
		return documents{}, err
	}
	// The change may have been to a group, and so to which documents there are.
	r.Caller = watch.Caller()
	return s.find(r, q)
}
