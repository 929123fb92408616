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
	// settled is how long a stream must last for the back-off to start over.
	settled = time.Second
	// staleStay is how long a link stays with a node that is out of touch, once it has found that all are.
	staleStay = 5 * time.Second
)

// link is a watch's succession of streams, on one node after another.
type link struct {
	client *Client
	// source is that of the latest stream. Its node is empty if none has opened.
	source
	failures  int
	staleRun  int
	stayUntil atomic.Int64
	// open is the source while its stream is being read, for the guard's goroutine.
	open atomic.Pointer[source]
}

// read opens a stream and calls each for every update, and with nil for every sign of life.
// It returns nil if each returned false, and otherwise why the stream did not open or has ended.
func (l *link) read(ctx context.Context, r call, each func(update *Update, stale bool) bool) error {
	r.stream = l
	r.header.Set("Accept", eventStream)
	var stream *http.Response
	err := l.client.send(ctx, r, func(from source, response *http.Response) error {
		if !strings.HasPrefix(response.Header.Get("Content-Type"), eventStream) {
			response.Body.Close()
			return r.unexpected()
		}
		l.source, stream = from, response
		return nil
	})
	if err != nil {
		return err
	}
	defer stream.Body.Close()
	l.open.Store(new(l.source))
	defer l.open.Store(nil)
	l.client.discovering.Do(func() { l.client.spawn(l.client.keepDiscovering) })
	opened := time.Now()
	if err = l.events(stream, each); err == nil || ctx.Err() != nil {
		return err
	}
	if time.Since(opened) > settled {
		l.failures = 0
	}
	l.client.nodes.leave(l.node)
	if _, count := l.client.nodes.preferred(); errors.Is(err, errStale) {
		if l.staleRun++; l.staleRun >= count {
			l.staleRun = 0
			l.stayUntil.Store(time.Now().Add(staleStay).UnixNano())
		}
	}
	return errorf(ErrUnavailable, "left %s: %v", l.node, err)
}

func (l *link) events(stream *http.Response, each func(*Update, bool) bool) error {
	stale := markedStale(stream)
	for lines := bufio.NewReader(stream.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return err
		}
		if l.abandoned() {
			return errMoved
		}
		var update *Update
		switch field, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":")); {
		case string(field) == "data":
			if update = new(Update); json.Unmarshal(value, update) != nil {
				return errors.New("it sent an event that is not an update")
			}
		case string(field) == "event":
			// If the problem lasts, the next stream is refused for it.
			return errors.New("it ended the stream")
		case line[0] == ':':
			if stale = string(bytes.TrimSpace(value)) == "stale"; stale {
				l.client.warnOfStale(l.node)
			}
		default:
			continue
		}
		if !each(update, stale) {
			return nil
		}
		if !stale {
			l.staleRun = 0
		} else if l.leavesStale() {
			return errStale
		}
	}
}

// abandoned reports whether another call has taken the client away from the cluster of the open stream.
func (l *link) abandoned() bool {
	open, known := l.open.Load(), l.client.clusters.known.Load()
	switch {
	case open == nil:
		return false
	case open.cluster == "":
		return len(known.Replaced) > 0 // the node did not say, and may be in one of those
	}
	return known.Home.ID != "" && known.Home.ID != open.cluster
}

// leavesStale reports whether another node may be better than one that is out of touch.
func (l *link) leavesStale() bool {
	_, count := l.client.nodes.preferred()
	return count > 1 && time.Now().UnixNano() > l.stayUntil.Load()
}

// rest backs off before the next stream, and reports whether ctx is still alive.
func (l *link) rest(ctx context.Context) bool {
	l.failures++
	return pause(ctx, l.failures-1)
}

// refusal reports whether a watch failed for what it asked or for who asked, and not for the state of the cluster.
func refusal(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (forbidden(err) || failure.Code == ErrUnauthenticated || failure.Code == ErrInvalid || failure.Code == ErrWrongCluster ||
		failure.Status == http.StatusRequestURITooLong || failure.Status == http.StatusRequestHeaderFieldsTooLarge)
}

// forbidden reports whether the caller is known, and may not read.
func forbidden(err error) bool {
	return errors.Is(err, ErrForbidden) || errors.Is(err, ErrAddressRefused)
}
