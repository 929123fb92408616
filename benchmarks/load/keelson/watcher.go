package keelson

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

type update struct {
	Revision uint64
	Changes  []struct{ Content string }

	encoded []byte
}

func (u *update) text() (string, error) {
	if len(u.Changes) != 1 {
		return "", fmt.Errorf("a watcher got %.300s", u.encoded)
	}
	return u.Changes[0].Content, nil
}

// decoder parses an update once for all watchers that get the same bytes, since its cost is taken
// from the servers' cores.
type decoder struct{ last atomic.Pointer[update] }

func (d *decoder) decode(encoded []byte) (*update, error) {
	if last := d.last.Load(); last != nil && bytes.Equal(last.encoded, encoded) {
		return last, nil
	}
	next := &update{encoded: bytes.Clone(encoded)}
	if err := json.Unmarshal(encoded, next); err != nil {
		return nil, fmt.Errorf("a watcher got %.300s: %w", encoded, err)
	}
	d.last.Store(next)
	return next, nil
}

func (c *cluster) Watch(
	ctx context.Context, node int, doc workload.Document, delivery workload.Delivery,
) (workload.Watcher, error) {
	w := &watcher{updates: &c.updates, target: doc.AppendTo([]byte("/v1/watch?doc=" + namespace + "/"))}
	var err error
	if delivery == workload.LongPoll {
		w.conn, w.fixed = httpconn.New(ctx, c.Clients[node], 0, bearer+c.token), len(w.target)
	} else if w.stream, err = httpconn.New(ctx, c.Clients[node], 0,
		bearer+c.token, "Accept: text/event-stream").Stream(w.target); err != nil {
		return nil, err
	}
	_, err = w.receive() // The first is the state so far.
	return w, err
}

// watcher makes long polls, unless it has a stream of server-sent events.
type watcher struct {
	updates *decoder
	stream  *bufio.Scanner
	conn    *httpconn.Conn
	// target has the revision after its first fixed bytes.
	target []byte
	fixed  int
}

func (w *watcher) Next() (string, error) {
	for {
		next, err := w.receive()
		if err != nil {
			return "", err
		}
		// A long poll comes back empty when its wait runs out.
		if w.stream != nil || len(next.Changes) > 0 {
			return next.text()
		}
	}
}

func (w *watcher) receive() (*update, error) {
	if w.stream == nil {
		return w.poll()
	}
	for w.stream.Scan() {
		if data, found := bytes.CutPrefix(w.stream.Bytes(), []byte("data: ")); found {
			return w.updates.decode(data)
		}
	}
	return nil, fmt.Errorf("the watch ended: %w", cmp.Or(w.stream.Err(), io.EOF))
}

func (w *watcher) poll() (*update, error) {
	reply, err := w.conn.Do(http.MethodGet, w.target, nil)
	if err != nil {
		return nil, err
	}
	next, err := w.updates.decode(reply)
	if err == nil {
		w.target = strconv.AppendUint(append(w.target[:w.fixed], "&after="...), next.Revision, 10)
	}
	return next, err
}
