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

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// watcher reads a stream of server-sent events.
type watcher struct{ lines *bufio.Scanner }

type update struct{ Changes []struct{ Content string } }

func (c *cluster) Watch(ctx context.Context, node int, doc workload.Document) (workload.Watcher, error) {
	path := route{prefix: "/v1/watch?doc=" + namespace + "/", doc: doc}.appendTo(nil)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.nodes[node].address+string(path), nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"text/event-stream"}, "Authorization": {"Bearer " + c.token}}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { reply.Body.Close() })
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, reply.Status)
	}
	w := watcher{bufio.NewScanner(reply.Body)}
	_, err = w.event() // The first is the state so far.
	return w, err
}

func (w watcher) Next() (string, error) {
	next, err := w.event()
	if err != nil {
		return "", err
	}
	if len(next.Changes) != 1 {
		return "", fmt.Errorf("the watcher got %.300s", w.lines.Bytes())
	}
	return next.Changes[0].Content, nil
}

func (w watcher) event() (next update, err error) {
	for w.lines.Scan() {
		if data, found := bytes.CutPrefix(w.lines.Bytes(), []byte("data: ")); found {
			err := json.Unmarshal(data, &next)
			return next, err
		}
	}
	return next, fmt.Errorf("the watch ended: %w", cmp.Or(w.lines.Err(), io.EOF))
}
