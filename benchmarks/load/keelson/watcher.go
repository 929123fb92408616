package keelson

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/valyala/fasthttp"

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

// decoder parses an update once for all watchers that get the same bytes, since its cost is taken from the servers' cores.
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

func (c *cluster) Watch(ctx context.Context, node int, doc workload.Document, delivery workload.Delivery) (workload.Watcher, error) {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", c.Clients[node])
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	w := &watcher{updates: &c.updates, in: bufio.NewReader(connection), out: bufio.NewWriter(connection)}
	w.request.SetRequestURI(string(route{prefix: "http://" + c.Clients[node] + "/v1/watch?doc=" + namespace + "/", doc: doc}.appendTo(nil)))
	w.request.Header.Set("Authorization", "Bearer "+c.token)
	if delivery == workload.Streamed {
		if err := w.openStream(); err != nil {
			return nil, err
		}
	}
	_, err = w.receive() // The first is the state so far.
	return w, err
}

// watcher makes long polls, unless it has a stream of server-sent events.
type watcher struct {
	updates *decoder
	in      *bufio.Reader
	out     *bufio.Writer
	request fasthttp.Request
	reply   fasthttp.Response
	stream  *bufio.Scanner
}

func (w *watcher) send() error {
	if err := w.request.Write(w.out); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *watcher) openStream() error {
	w.request.Header.Set("Accept", "text/event-stream")
	if err := w.send(); err != nil {
		return err
	}
	reply, err := http.ReadResponse(w.in, nil) //nolint:bodyclose // It ends with the connection.
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("a watch got %s", reply.Status)
	}
	w.stream = bufio.NewScanner(reply.Body)
	return nil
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
	if err := w.send(); err != nil {
		return nil, err
	}
	if err := w.reply.Read(w.in); err != nil {
		return nil, err
	}
	if status := w.reply.StatusCode(); status != http.StatusOK {
		return nil, fmt.Errorf("a long poll got status %d: %.300s", status, w.reply.Body())
	}
	next, err := w.updates.decode(w.reply.Body())
	if err == nil {
		w.request.URI().QueryArgs().Set("after", strconv.FormatUint(next.Revision, 10))
	}
	return next, err
}
