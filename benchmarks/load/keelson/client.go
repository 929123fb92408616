package keelson

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

const (
	namespace = "load"
	docs      = "/v1/docs/" + namespace + "/"
	config    = "/v1/config/" + namespace + "/"
)

// routes holds what goes before and after the names of the documents.
var routes = map[workload.Route]struct{ before, after string }{
	workload.Native: {docs, "?consistency=local"},
	workload.Merged: {config, ""},
	workload.OneKey: {docs, "/keys/" + workload.OnlyKey + "?consistency=local"},
	workload.Seata:  {"/metadata/v1/config/getAll?namespace=" + namespace + "&dataId=", ""},
	workload.Duic:   {"/api/v1/apps/" + namespace + "/", ""},
	workload.Spring: {"/spring/" + namespace + "/", ""},
}

type client struct {
	*httpconn.Conn
	path []byte
}

func (c *client) locate(prefix string, doc workload.Document, key string) []byte {
	c.path = doc.AppendTo(append(c.path[:0], prefix...))
	if key != "" {
		c.path = append(append(c.path, "/keys/"...), key...)
	}
	return c.path
}

func (c *client) Put(doc workload.Document, text []byte) (uint64, error) {
	return c.SetKey(doc, "", text)
}

func (c *client) SetKey(doc workload.Document, key string, value []byte) (uint64, error) {
	reply, err := c.Do(http.MethodPut, c.locate(docs, doc, key), value)
	if err != nil {
		return 0, err
	}
	digits := bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimSpace(reply), []byte(`{"version":`)), []byte("}"))
	version, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("PUT %s: the reply is not a version alone: %.300s", c.path, reply)
	}
	return version, nil
}

func (c *client) ReadLocal(doc workload.Document) ([]byte, error) {
	return c.Do(http.MethodGet, c.locate(config, doc, ""), nil)
}

func (c *client) Read(doc workload.Document) ([]byte, error) { return c.ReadKey(doc, "") }

func (c *client) ReadKey(doc workload.Document, key string) ([]byte, error) {
	return c.Do(http.MethodGet, c.locate(docs, doc, key), nil)
}

func (c *client) ReadBy(route workload.Route, profiles []workload.Document) ([]byte, error) {
	around := routes[route]
	c.path = append(c.path[:0], around.before...)
	for _, doc := range profiles {
		c.path = append(doc.AppendTo(c.path), ',')
	}
	c.path = append(c.path[:len(c.path)-1], around.after...)
	return c.Do(http.MethodGet, c.path, nil)
}
