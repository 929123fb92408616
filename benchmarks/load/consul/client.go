package consul

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// client keeps a document as the value of one key, and reads it raw, which spares both sides JSON and base64.
type client struct {
	*httpconn.Conn
	workload.NoKeys
	target []byte
}

func (c *client) locate(doc workload.Document, query string) []byte {
	c.target = append(doc.AppendTo(append(c.target[:0], "/v1/kv/load/"...)), query...)
	return c.target
}

func (c *client) Put(doc workload.Document, text []byte) (uint64, error) {
	return workload.Confirmed(c.Do(http.MethodPut, c.locate(doc, ""), text))
}

func (c *client) ReadLocal(doc workload.Document) ([]byte, error) {
	return c.Do(http.MethodGet, c.locate(doc, "?raw&stale"), nil)
}

func (c *client) Read(doc workload.Document) ([]byte, error) {
	return c.Do(http.MethodGet, c.locate(doc, "?raw&consistent"), nil)
}

// watcher makes blocking queries.
type watcher struct {
	client
	doc         workload.Document
	query       string
	index, text []byte
}

// Watch has a crowd served from the follower's own state.
// A lone watcher's query is passed on to the leader, which knows sooner.
func (c cluster) Watch(
	ctx context.Context, node int, doc workload.Document, delivery workload.Delivery,
) (workload.Watcher, error) {
	w := &watcher{
		client: client{Conn: httpconn.New(ctx, c.Clients[node], 0)},
		doc:    doc, query: "?raw&stale&index=", index: []byte("0"),
	}
	if delivery == workload.Quickest {
		w.query = "?raw&index="
	}
	_, err := w.poll()
	return w, err
}

// poll may return with no change, as when the wait runs out.
func (w *watcher) poll() (changed bool, err error) {
	w.target = append(w.locate(w.doc, w.query), w.index...)
	text, err := w.Exchange(http.MethodGet, w.target, nil)
	if err != nil {
		return false, err
	}
	w.index = append(w.index[:0], w.Header.Peek("X-Consul-Index")...)
	if status := w.Header.StatusCode(); status != http.StatusOK && status != http.StatusNotFound || len(w.index) == 0 {
		return false, fmt.Errorf("a blocking query got status %d and index %q: %.300s", status, w.index, text)
	}
	changed, w.text = !bytes.Equal(text, w.text), append(w.text[:0], text...)
	return changed, nil
}

func (w *watcher) Next() (string, error) {
	for {
		if changed, err := w.poll(); changed || err != nil {
			return string(w.text), err
		}
	}
}
