package spring

import (
	"strconv"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const holdTime = 30 * time.Second

// awaitNewer returns the view once its version is past that of ?after=, or nil if it is not in time.
func awaitNewer(r *web.Request, view *center.View) (newer *center.View, err error) {
	held, err := strconv.ParseUint(r.Query.Get("after"), 10, 53)
	if err != nil {
		return nil, core.Errorf(core.ErrInvalid, "after takes the version of an earlier answer, not %.50q", r.Query.Get("after"))
	}
	watch, err := r.Center.Watch(r.Caller, r.Client, nil, []center.ViewSpec{view.ViewSpec}, nil)
	if err != nil {
		return nil, err
	}
	defer watch.Close()
	_, err = r.LongPoll(watch, holdTime, func(update *center.Update) bool {
		if len(update.Views) > 0 && update.Views[0].Version > held {
			newer = update.Views[0]
			r.Center.Served(r.Client, newer.Documents...)
		}
		return newer != nil
	})
	return newer, err
}
