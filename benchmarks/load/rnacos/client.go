package rnacos

import (
	"context"
	"crypto/md5"
	"fmt"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

const (
	configs = "/nacos/v1/cs/configs"
	group   = "load"
	form    = "Content-Type: application/x-www-form-urlencoded"
)

// client speaks the HTTP API of Nacos.
type client struct {
	*httpconn.Conn
	workload.NoKeys
	target, body []byte
}

func (c *client) locate(doc workload.Document) []byte {
	c.target = doc.AppendTo(append(c.target[:0], configs+"?group="+group+"&dataId="...))
	return c.target
}

func (c *client) Put(doc workload.Document, text []byte) (uint64, error) {
	c.body = fasthttp.AppendQuotedArg(append(c.body[:0], "content="...), text)
	return workload.Confirmed(c.Do(http.MethodPost, c.locate(doc), c.body))
}

func (c *client) ReadLocal(doc workload.Document) ([]byte, error) {
	return c.Do(http.MethodGet, c.locate(doc), nil)
}

func (c *client) Read(doc workload.Document) ([]byte, error) { return c.ReadLocal(doc) }

// watcher makes long polls. In this protocol the answer only names the document, which is then read.
type watcher struct {
	client
	doc workload.Document
	// digest is of the last text, and empty while there is no document.
	digest []byte
}

func (c cluster) Watch(
	ctx context.Context, node int, doc workload.Document, _ workload.Delivery,
) (workload.Watcher, error) {
	w := &watcher{
		client: client{Conn: httpconn.New(ctx, c.Clients[node], 0, form, "Long-Pulling-Timeout: 120000")}, doc: doc,
	}
	text, err := w.Exchange(http.MethodGet, w.locate(doc), nil)
	if err == nil && w.Header.StatusCode() == http.StatusOK {
		w.remember(text)
	}
	return w, err
}

func (w *watcher) remember(text []byte) {
	digest := md5.Sum(text)
	w.digest = digest[:]
}

func (w *watcher) Next() (string, error) {
	w.body = fmt.Appendf(w.body[:0], "Listening-Configs=%v%%02%s%%02%x%%01", w.doc, group, w.digest)
	for changed := []byte(nil); len(changed) == 0; {
		var err error
		if changed, err = w.Do(http.MethodPost, []byte(configs+"/listener"), w.body); err != nil {
			return "", err
		}
	}
	text, err := w.ReadLocal(w.doc)
	w.remember(text)
	return string(text), err
}
