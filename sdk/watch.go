package sdk

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"iter"
	"net/http"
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
	// Withheld names, in a reset, the documents that the caller administers but that an address rule keeps it from
	// reading.
	Withheld []string `json:"withheld,omitempty"`
}

// Change is the new state of a document or, if View is set, of a merged view.
type Change struct {
	Namespace string `json:"namespace,omitempty"`
	DataID    string `json:"dataId,omitempty"`
	Version   uint64 `json:"version"`
	// Deleted means, for a view, that one of its profiles does not exist.
	Deleted bool   `json:"deleted"`
	Format  string `json:"format,omitempty"`
	// Content is base64 if the Format is binary. Bytes undoes that.
	Content string `json:"content"`
	// Candidates are the ids of the rollouts whose candidates this is made of. Only a canary gets any.
	Candidates []uint64 `json:"candidates,omitempty"`

	View   string          `json:"view,omitempty"`
	Values json.RawMessage `json:"values,omitempty"`
	// Annotations hold what Values cannot express: YAML's tags, and the keys that are the exact names of variables.
	Annotations json.RawMessage `json:"annotations,omitempty"`
	// Error says why a view has no values.
	Error string `json:"error,omitempty"`
}

// Bytes returns a document's content as the file that was published.
func (c Change) Bytes() ([]byte, error) {
	if c.Format != binaryFormat {
		return []byte(c.Content), nil
	}
	content, err := base64.StdEncoding.DecodeString(c.Content)
	if err != nil {
		return nil, errorf(ErrUnexpected, "the content of %s/%s is not base64", c.Namespace, c.DataID)
	}
	return content, nil
}

func (c *Client) watchCall(s Selection, options []Option) call {
	r := newCall(http.MethodGet, "/v1/watch", nil, options)
	r.query["doc"], r.query["view"] = s.Docs, s.Views
	withNumber("after", s.After)(&r)
	if c.config.Stable {
		stable(&r)
	}
	return r
}

// Changes returns, without waiting, what has changed since the selection's revision.
// Like Watch, it may bring a rollout's candidate, so a client that will not ask again sets Config.Stable.
func (c *Client) Changes(ctx context.Context, selection Selection, options ...Option) (update Update, err error) {
	r := c.watchCall(selection, options)
	r.query.Set("wait", "0s")
	err = c.decode(ctx, r, &update)
	return update, err
}

// Watch yields updates until ctx ends or the client closes. It may skip versions in a burst, but never
// goes back and never misses the last one. Once connected, it outlasts any outage, moving between nodes.
// If the cluster is replaced, the next update is a Reset with the new cluster's state, whose revision may be lower.
// An error, such as a refused credential or no node at the start, ends the sequence.
//
// Each Watch is a stream of its own. To read settings, Subscribe instead.
func (c *Client) Watch(ctx context.Context, selection Selection, options ...Option) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.alive, cancel)()
		selection, stream := selection, &watchStream{client: c}
		var afterIn string
		for {
			r := c.watchCall(selection, options)
			r.afterIn = afterIn
			err := stream.read(ctx, r, func(update *Update, _ bool) bool {
				if update == nil {
					return true
				}
				selection.After, afterIn = update.Revision, stream.cluster
				return yield(*update, nil)
			})
			if err == nil || ctx.Err() != nil {
				return
			}
			if stream.node == "" || isRefusal(err) {
				yield(Update{}, err)
				return
			}
			if !stream.waitToReconnect(ctx) {
				return
			}
		}
	}
}
