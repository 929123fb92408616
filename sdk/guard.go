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
	// streamSilence is a little more than the time between a node's pulses on a quiet stream.
	streamSilence = 35 * time.Second
	// callSilence is longer than any node works on a call.
	callSilence = 2 * time.Minute
)

var (
	errPaused = errors.New("it has stopped answering")
	errSilent = errors.New("the connection has gone silent")
	errStale  = errors.New("it is out of touch with its leader")
	errMoved  = errors.New("it is not in the cluster that the client now uses")
)

// guard ends an exchange with a node that has stopped. Time alone cannot tell that from
// a slow write or a quiet stream, so a silent node is asked for its health.
type guard struct {
	io.ReadCloser // the reply's body, once there is one
	client        *Client
	node          string
	stream        *link
	// limit is the longest silence, however well the node is.
	limit  time.Duration
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	// waiting is when the pending read began, and nil between reads.
	waiting atomic.Pointer[time.Time]
}

func (c *Client) doGuarded(request *http.Request, node string, stream *link) (*http.Response, error) {
	g := &guard{client: c, node: node, stream: stream, limit: callSilence}
	if stream != nil {
		g.limit = streamSilence
	}
	g.ctx, g.cancel = context.WithCancelCause(request.Context())
	g.timer = time.AfterFunc(g.limit, g.check)
	g.begin()
	response, err := c.http.Do(request.WithContext(g.ctx))
	g.end()
	if err != nil {
		g.cancel(nil)
		return nil, err
	}
	g.ReadCloser, response.Body = response.Body, g
	return response, nil
}

func (g *guard) begin() {
	g.waiting.Store(new(time.Now()))
	g.timer.Reset(min(g.client.config.ProbeAfter, g.limit))
}

func (g *guard) end() {
	g.waiting.Store(nil)
	g.timer.Stop()
}

func (g *guard) Read(p []byte) (int, error) {
	g.begin()
	defer g.end()
	return g.ReadCloser.Read(p)
}

func (g *guard) Close() error {
	defer g.cancel(nil)
	return g.ReadCloser.Close()
}

func (g *guard) check() {
	since := g.waiting.Load()
	if since == nil {
		return
	}
	if time.Since(*since) >= g.limit {
		g.cancel(errSilent)
		return
	}
	if g.stream != nil && g.stream.abandoned() {
		g.cancel(errMoved)
		return
	}
	status, err := g.probe()
	switch {
	case g.waiting.Load() != since:
	case err != nil:
		g.cancel(errPaused)
	case status == http.StatusServiceUnavailable && g.stream != nil && g.stream.leavesStale():
		g.cancel(errStale)
	default:
		g.timer.Reset(min(g.client.config.ProbeAfter, g.limit-time.Since(*since)))
	}
}

func (g *guard) probe() (status int, err error) {
	ctx, cancel := context.WithTimeout(g.ctx, g.client.config.ProbeAfter)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, g.node+"/v1/health", nil)
	if err != nil {
		return 0, err
	}
	response, err := g.client.http.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
