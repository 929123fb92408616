package sdk

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"time"
)

// Selection says what to watch.
type Selection struct {
	// Docs are NAMESPACE/DATAID or NAMESPACE/*.
	Docs []string
	// Views are NAMESPACE/PROFILE,PROFILE.
	Views []string
	// After is the revision to start from. With 0, the first update is the full state.
	After uint64
}

// Update is what changed up to a revision. A transaction is never split between two.
type Update struct {
	Revision uint64 `json:"revision"`
	// Reset means that this is the full state, and anything not in it does not exist.
	Reset   bool     `json:"reset,omitempty"`
	Changes []Change `json:"changes"`
}

// Change is the new state of a document or, if View is set, of a merged view.
type Change struct {
	Namespace string `json:"namespace,omitempty"`
	DataID    string `json:"dataId,omitempty"`
	Version   uint64 `json:"version"`
	// Deleted means, for a view, that one of its profiles does not exist.
	Deleted bool   `json:"deleted"`
	Format  string `json:"format,omitempty"`
	Content string `json:"content"`

	View   string          `json:"view,omitempty"`
	Values json.RawMessage `json:"values,omitempty"`
	// Error says why a view has no values.
	Error string `json:"error,omitempty"`
}

func (s Selection) call(options []Option) call {
	r := newCall(http.MethodGet, "/v1/watch", nil, options)
	r.query["doc"], r.query["view"] = s.Docs, s.Views
	withNumber("after", s.After)(&r)
	return r
}

// Changes returns, without waiting, what has changed since the selection's revision.
func (c *Client) Changes(ctx context.Context, selection Selection, options ...Option) (update Update, err error) {
	r := selection.call(options)
	r.query.Set("wait", "0s")
	err = c.decode(ctx, r, &update)
	return update, err
}

// silenceLimit is two and a half of the server's pulses.
const silenceLimit = 25 * time.Second

// Watch yields updates until ctx ends. It may skip versions in a burst, but never goes back
// and never misses the last one. Once connected, it outlasts any outage, moving between nodes.
// An error, such as a refused credential or no node at the start, ends the sequence.
func (c *Client) Watch(ctx context.Context, selection Selection, options ...Option) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		connected := false
		for round := 0; ; round++ {
			var position uint32
			r := selection.call(options)
			r.header.Set("Accept", "text/event-stream")
			var stream io.ReadCloser
			err := c.send(ctx, r, func(response *http.Response) error {
				stream, position = response.Body, c.preferred.Load()
				return nil
			})
			if err == nil {
				connected = true
				for update := range c.updates(stream) {
					if selection.After, round = update.Revision, 0; !yield(update, nil) {
						return
					}
				}
				c.preferred.CompareAndSwap(position, position+1)
			} else if failure, _ := errors.AsType[*Error](err); ctx.Err() == nil && (!connected || failure == nil || !failure.passing()) {
				yield(Update{}, err)
				return
			}
			if !pause(ctx, round) {
				return
			}
		}
	}
}

// updates reads server-sent events until the stream breaks, falls silent or reports a problem,
// or its node is out of touch while there is another to try. It closes the stream.
func (c *Client) updates(stream io.ReadCloser) iter.Seq[Update] {
	return func(yield func(Update) bool) {
		defer stream.Close()
		lines := bufio.NewReader(silenceGuard{stream})
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil || bytes.HasPrefix(line, []byte("event: problem")) || bytes.HasPrefix(line, []byte(": stale")) && len(c.nodes) > 1 {
				return
			}
			if data, found := bytes.CutPrefix(line, []byte("data: ")); found {
				var update Update
				if json.Unmarshal(data, &update) != nil || !yield(update) {
					return
				}
			}
		}
	}
}

// silenceGuard closes a stream on which a read waits too long.
type silenceGuard struct{ io.ReadCloser }

func (g silenceGuard) Read(p []byte) (int, error) {
	defer time.AfterFunc(silenceLimit, func() { g.Close() }).Stop()
	return g.ReadCloser.Read(p)
}
