package transport

import (
	"cmp"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
)

const (
	defaultWait = 30 * time.Second
	maxWait     = 5 * time.Minute
	// pulse is how often a quiet stream shows that it is alive.
	pulse = 10 * time.Second
)

func (s *Server) watch(r request) error {
	wait, err := r.wait()
	if err != nil {
		return err
	}
	watch, err := s.openWatch(r)
	if err != nil {
		return err
	}
	defer watch.Close()
	update, err := watch.Poll(r.caller)
	if err != nil {
		return err
	}
	if strings.Contains(r.GetHeader("Accept"), "text/event-stream") {
		s.stream(r, watch, update)
		return nil
	}

	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	for woken := true; woken && update.Empty(); {
		if update, woken, err = s.next(r, watch, timeout.C); err != nil {
			return err
		}
	}
	r.markStale(s.center.Health())
	r.extendWriteDeadline()
	r.Header("Content-Type", jsonType)
	s.changes.writeUpdate(r.Writer, &update)
	_, _ = io.WriteString(r.Writer, "\n")
	return nil
}

func (r request) wait() (time.Duration, error) {
	text := r.query.Get("wait")
	if text == "" {
		return defaultWait, nil
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return 0, core.Errorf(core.ErrInvalid, "wait takes a time with its unit, such as 30s; not %.50q", text)
	}
	return min(wait, maxWait), nil
}

func (s *Server) openWatch(r request) (*center.Watch, error) {
	selectors, err := parseEach(r.query["doc"], core.ParseSelector)
	if err != nil {
		return nil, err
	}
	views, err := parseEach(r.query["view"], center.ParseView)
	if err != nil {
		return nil, err
	}
	var after *uint64
	// A browser that reconnects repeats its URL, so the header is the later news.
	if text := cmp.Or(r.GetHeader("Last-Event-ID"), r.query.Get("after")); text != "" {
		revision, err := strconv.ParseUint(text, 10, 53)
		if err != nil {
			return nil, core.Errorf(core.ErrInvalid, "after and Last-Event-ID take a revision, not %.50q", text)
		}
		after = &revision
	}
	return s.center.Watch(selectors, views, after)
}

func parseEach[T any](texts []string, parse func(string) (T, error)) (parsed []T, err error) {
	parsed = make([]T, len(texts))
	for i, text := range texts {
		if parsed[i], err = parse(text); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

// next waits, and then polls with the caller's credential as it stands by then.
// woken is false if it was the timer, the caller or the server's stop that ended the wait.
func (s *Server) next(r request, watch *center.Watch, timer <-chan time.Time) (update center.Update, woken bool, err error) {
	select {
	case <-watch.Wake:
		woken = true
	case <-timer:
	case <-s.stopping:
	case <-r.ctx().Done():
		return update, false, r.ctx().Err()
	}
	caller, err := s.authenticate(r)
	if err == nil {
		update, err = watch.Poll(caller)
	}
	return update, woken, err
}

// stream sends server-sent events until the caller leaves or the server stops.
func (s *Server) stream(r request, watch *center.Watch, update center.Update) {
	r.Header("Content-Type", "text/event-stream; charset=utf-8")
	r.Header("X-Accel-Buffering", "no")
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	// A failed write cancels the request's context, which ends the loop.
	write := func(text string) { _, _ = io.WriteString(r.Writer, text) }
	for woken := false; ; {
		r.extendWriteDeadline()
		switch {
		case !update.Empty():
			write("id: " + strconv.FormatUint(update.Revision, 10) + "\ndata: ")
			s.changes.writeUpdate(r.Writer, &update)
			write("\n\n")
		case !woken && s.center.Health() != nil:
			write(": stale\n\n")
		case !woken:
			write(": ok\n\n")
		}
		r.Writer.Flush()
		select {
		case <-s.stopping:
			return
		default:
		}
		var err error
		if update, woken, err = s.next(r, watch, ticker.C); err != nil {
			r.extendWriteDeadline()
			write("event: problem\ndata: " + string(marshal(s.describe(err))) + "\n\n")
			return
		}
	}
}

func (r request) extendWriteDeadline() {
	_ = http.NewResponseController(r.Writer).SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only if the write will too
}

// markStale tells the caller that what it reads may be behind the cluster.
func (r request) markStale(health error) {
	if health != nil {
		r.Header("Keelson-Stale", "true")
	} else {
		delete(r.Writer.Header(), "Keelson-Stale")
	}
}
