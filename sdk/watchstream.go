package sdk

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	eventStream = "text/event-stream"
	// resetBackOffAfter is how long a stream must last for the back-off to start over.
	resetBackOffAfter = time.Second
	// staleStay is how long a watch stays with a stale node, once it has found that every node is stale.
	staleStay = 5 * time.Second
)

// watchStream reads the event stream of one watch. It keeps what must outlast a reconnection to another node.
type watchStream struct {
	client *Client
	// responder is the node of the latest stream. It is empty if none has opened.
	responder
	failures  int
	staleRun  int
	stayUntil atomic.Int64
	// open is the responder while its stream is being read. The watchdog's goroutine reads it.
	open atomic.Pointer[responder]
}

// read opens a stream, and calls each for every update, and with nil for every heartbeat. It returns nil if each
// returned false, and otherwise why the stream did not open or has ended.
func (w *watchStream) read(ctx context.Context, r call, each func(update *Update, stale bool) bool) error {
	r.stream = w
	r.header.Set("Accept", eventStream)
	var stream *http.Response
	err := w.client.send(ctx, r, func(from responder, response *http.Response) error {
		if !strings.HasPrefix(response.Header.Get("Content-Type"), eventStream) {
			response.Body.Close()
			return r.unexpected()
		}
		w.responder, stream = from, response
		return nil
	})
	if err != nil {
		return err
	}
	defer stream.Body.Close()
	w.open.Store(new(w.responder))
	defer w.open.Store(nil)
	w.client.discovering.Do(func() { w.client.spawn(w.client.keepDiscovering) })
	opened := time.Now()
	if err = w.events(stream, each); err == nil || ctx.Err() != nil {
		return err
	}
	if time.Since(opened) > resetBackOffAfter {
		w.failures = 0
	}
	w.client.nodes.moveOnFrom(w.node)
	if errors.Is(err, errStale) {
		_, count := w.client.nodes.preferred()
		w.staleRun++
		if w.staleRun >= count {
			w.staleRun = 0
			w.stayUntil.Store(time.Now().Add(staleStay).UnixNano())
		}
	}
	return errorf(ErrUnavailable, "left %s: %v", w.node, err)
}

func (w *watchStream) events(stream *http.Response, each func(*Update, bool) bool) error {
	stale := markedStale(stream)
	for lines := bufio.NewReader(stream.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return err
		}
		if w.inOldCluster() {
			return errMoved
		}
		var update *Update
		field, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		switch {
		case string(field) == "data":
			update = new(Update)
			if json.Unmarshal(value, update) != nil {
				return errors.New("it sent an event that is not an update")
			}
		case string(field) == "event":
			// The server sends a named event only for a problem. If that lasts, the next request fails with it.
			return errors.New("it ended the stream")
		case line[0] == ':':
			stale = string(bytes.TrimSpace(value)) == "stale"
			if stale {
				w.client.warnOfStale(w.node)
			}
		default:
			continue
		}
		if !each(update, stale) {
			return nil
		}
		if !stale {
			w.staleRun = 0
		} else if w.shouldLeaveStale() {
			return errStale
		}
	}
}

// inOldCluster reports whether another call has moved the client away from the cluster of the open stream.
func (w *watchStream) inOldCluster() bool {
	open, known := w.open.Load(), w.client.clusters.known.Load()
	switch {
	case open == nil:
		return false
	case open.cluster == "":
		return len(known.Replaced) > 0 // the node did not say, and may be in one of those
	}
	return known.Home.ID != "" && known.Home.ID != open.cluster
}

// shouldLeaveStale reports whether it is worth trying another node when this one is stale.
func (w *watchStream) shouldLeaveStale() bool {
	_, count := w.client.nodes.preferred()
	return count > 1 && time.Now().UnixNano() > w.stayUntil.Load()
}

// waitToReconnect backs off before the next stream, and reports whether ctx is still alive.
func (w *watchStream) waitToReconnect(ctx context.Context) bool {
	w.failures++
	return pause(ctx, w.failures-1)
}

// isRefusal reports whether a watch failed because of the request or the credential, and not because of the cluster's
// state.
func isRefusal(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (forbidden(err) || failure.Code == ErrUnauthenticated ||
		failure.Code == ErrInvalid || failure.Code == ErrWrongCluster ||
		failure.Status == http.StatusRequestURITooLong || failure.Status == http.StatusRequestHeaderFieldsTooLarge)
}

// forbidden reports whether the caller is known, and may not read.
func forbidden(err error) bool {
	return errors.Is(err, ErrForbidden) || errors.Is(err, ErrAddressRefused)
}
