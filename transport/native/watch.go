package native

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	defaultWait = 30 * time.Second
	maxWait     = 5 * time.Minute
)

// errStillAhead ends a stream whose revision could not be checked when it began, because there was no leader.
var errStillAhead = core.Errorf(core.ErrUnavailable,
	"this node has not reached the watch's revision; open the watch again")

func (c changeCache) watch(r *web.Request) error {
	wait, err := waitOf(r)
	if err != nil {
		return err
	}
	watch, err := openWatch(r)
	if err != nil {
		return err
	}
	if strings.Contains(r.GetHeader("Accept"), "text/event-stream") && r.Request.Method == http.MethodGet {
		return c.stream(r, watch)
	}
	defer watch.Close()
	update, err := r.LongPoll(watch, wait, func(update *center.Update) bool { return !update.Empty() })
	if err != nil {
		return err
	}
	watch.Remember()
	r.Header("Content-Type", web.JSONType)
	c.writeUpdate(r.Writer, &update)
	_, _ = io.WriteString(r.Writer, "\n")
	return nil
}

func waitOf(r *web.Request) (time.Duration, error) {
	text := r.Query.Get("wait")
	if text == "" {
		return defaultWait, nil
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return 0, core.Errorf(core.ErrInvalid, "wait takes a time with its unit, such as 30s; not %.50q", text)
	}
	return min(wait, maxWait), nil
}

func openWatch(r *web.Request) (*center.Watch, error) {
	selectors, err := parseEach(r.Query["doc"], core.ParseSelector)
	if err != nil {
		return nil, err
	}
	views, err := parseEach(r.Query["view"], view.Parse)
	if err != nil {
		return nil, err
	}
	var after *uint64
	// A browser that reconnects repeats its URL, so the header is more recent than ?after=.
	if text := cmp.Or(r.GetHeader("Last-Event-ID"), r.Query.Get("after")); text != "" {
		revision, err := strconv.ParseUint(text, 10, 53)
		if err != nil {
			return nil, core.Errorf(core.ErrInvalid, "after and Last-Event-ID take a revision, not %.50q", text)
		}
		if err := r.Center.CheckRevision(r.Ctx(), revision); err != nil {
			return nil, err
		}
		after = &revision
	}
	return r.Center.Watch(r.Caller, r.Client, selectors, views, after)
}

func parseEach[Given, T any](given []Given, parse func(Given) (T, error)) (parsed []T, err error) {
	parsed = make([]T, len(given))
	for i, one := range given {
		if parsed[i], err = parse(one); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// stream sends server-sent events until the caller leaves or the server stops.
func (c changeCache) stream(r *web.Request, watch *center.Watch) error {
	first, err := watch.Poll()
	if err != nil {
		watch.Close()
		return err
	}
	r.Header("Content-Type", "text/event-stream; charset=utf-8")
	r.Header("X-Accel-Buffering", "no")
	site := r.Site
	// out keeps its first error, and the stream ends on it.
	r.Stream(watch, func(out *bufio.Writer, heartbeat bool) bool {
		if !first.Empty() {
			c.writeEvent(out, &first)
			first, heartbeat = center.Update{}, false
		}
		switch update, err := watch.Poll(); {
		case err != nil:
			fmt.Fprintf(out, "event: problem\ndata: %s\n\n", web.Marshal(site.Problem(err)))
			return false
		case !update.Empty():
			c.writeEvent(out, &update)
		case heartbeat && site.Center.Health() != nil:
			_, _ = out.WriteString(": stale\n\n")
		case heartbeat && watch.Ahead():
			fmt.Fprintf(out, "event: problem\ndata: %s\n\n", web.Marshal(site.Problem(errStillAhead)))
			return false
		case heartbeat:
			_, _ = out.WriteString(": ok\n\n")
		}
		return true
	})
	return nil
}

func (c changeCache) writeEvent(out *bufio.Writer, update *center.Update) {
	id := strconv.AppendUint(append(out.AvailableBuffer(), "id: "...), update.Revision, 10)
	_, _ = out.Write(append(id, "\ndata: "...))
	c.writeUpdate(out, update)
	_, _ = out.WriteString("\n\n")
}
