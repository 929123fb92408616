package sdk

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// streamSilence is a little more than the time between a node's heartbeats on a quiet stream.
	streamSilence = 35 * time.Second
	// callSilence is longer than any node works on a call.
	callSilence = 2 * time.Minute
)

var (
	errUnresponsive = errors.New("it has stopped answering")
	errSilent       = errors.New("the connection has gone silent")
	errStale        = errors.New("it is out of touch with its leader")
	errMoved        = errors.New("it is not in the cluster that the client now uses")
)

// watchdog cancels a request to a node that has stopped. A time-out alone cannot tell that from a slow write or a quiet
// stream, so the watchdog probes the health of a node that is silent.
type watchdog struct {
	io.ReadCloser // the reply's body, once there is one
	client        *Client
	node          string
	stream        *watchStream
	// limit is the longest silence that is allowed, even from a healthy node.
	limit  time.Duration
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	// waiting is when the pending read began, and nil between reads.
	waiting atomic.Pointer[time.Time]
}

// doWithWatchdog sends a request under a watchdog, which also covers each read of the reply's body.
func (c *Client) doWithWatchdog(request *http.Request, node string, stream *watchStream) (*http.Response, error) {
	w := &watchdog{client: c, node: node, stream: stream, limit: callSilence}
	if stream != nil {
		w.limit = streamSilence
	}
	w.ctx, w.cancel = context.WithCancelCause(request.Context())
	w.timer = time.AfterFunc(w.limit, w.check)
	w.begin()
	response, err := c.http.Do(request.WithContext(w.ctx))
	w.end()
	if err != nil {
		w.cancel(nil)
		return nil, err
	}
	w.ReadCloser, response.Body = response.Body, w
	return response, nil
}

func (w *watchdog) begin() {
	w.waiting.Store(new(time.Now()))
	w.timer.Reset(min(w.client.config.ProbeAfter, w.limit))
}

func (w *watchdog) end() {
	w.waiting.Store(nil)
	w.timer.Stop()
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.begin()
	defer w.end()
	return w.ReadCloser.Read(p)
}

func (w *watchdog) Close() error {
	defer w.cancel(nil)
	return w.ReadCloser.Close()
}

// check runs on the timer's goroutine, when a read has waited for a while.
func (w *watchdog) check() {
	since := w.waiting.Load()
	if since == nil {
		return
	}
	if time.Since(*since) >= w.limit {
		w.cancel(errSilent)
		return
	}
	if w.stream != nil && w.stream.inOldCluster() {
		w.cancel(errMoved)
		return
	}
	status, err := w.probe()
	switch {
	case w.waiting.Load() != since: // the read has finished meanwhile
	case err != nil:
		w.cancel(errUnresponsive)
	case status == http.StatusServiceUnavailable && w.stream != nil && w.stream.shouldLeaveStale():
		w.cancel(errStale)
	default:
		w.timer.Reset(min(w.client.config.ProbeAfter, w.limit-time.Since(*since)))
	}
}

func (w *watchdog) probe() (status int, err error) {
	ctx, cancel := context.WithTimeout(w.ctx, w.client.config.ProbeAfter)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, w.node+"/v1/health", nil)
	if err != nil {
		return 0, err
	}
	response, err := w.client.http.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
