package keelson

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

const (
	namespace = "load"
	docs      = "/v1/docs/" + namespace + "/"
	config    = "/v1/config/" + namespace + "/"
)

// client reuses one request and one reply, since its cost is taken from the servers' cores.
type client struct {
	host    fasthttp.HostClient
	request fasthttp.Request
	reply   fasthttp.Response
	route   route
	path    []byte
}

// route is a path in parts, which compare without being joined.
type route struct {
	prefix string
	doc    workload.Document
	key    string
}

func (r route) appendTo(path []byte) []byte {
	path = append(path, r.prefix...)
	if r.doc.Name != "" {
		path = append(append(append(path, r.doc.Name...), '.'), r.doc.Format...)
	}
	if r.key != "" {
		path = append(append(path, "/keys/"...), r.key...)
	}
	return path
}

func newClient(address, token string, timeout time.Duration) *client {
	c := &client{host: fasthttp.HostClient{
		Addr: address, MaxConns: 1, MaxIdemponentCallAttempts: 1, ReadTimeout: timeout,
		NoDefaultUserAgentHeader: true, DisablePathNormalizing: true,
	}}
	c.request.SetRequestURI("http://" + address)
	if token != "" {
		c.request.Header.Set("Authorization", "Bearer "+token)
	}
	return c
}

func (c *client) do(method string, to route, body []byte) ([]byte, error) {
	if to != c.route {
		c.route, c.path = to, to.appendTo(c.path[:0])
		c.request.URI().SetPathBytes(c.path)
	}
	c.request.Header.SetMethod(method)
	c.request.SetBodyRaw(body)
	if err := c.host.Do(&c.request, &c.reply); err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, c.path, err)
	}
	if status := c.reply.StatusCode(); status != http.StatusOK {
		return nil, fmt.Errorf("%s %s: status %d: %.300s", method, c.path, status, c.reply.Body())
	}
	return c.reply.Body(), nil
}

func (c *client) write(to route, body []byte) (uint64, error) {
	reply, err := c.do(http.MethodPut, to, body)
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

func (c *client) Put(doc workload.Document, text []byte) (uint64, error) {
	return c.write(route{docs, doc, ""}, text)
}

func (c *client) SetKey(doc workload.Document, key string, value []byte) (uint64, error) {
	return c.write(route{docs, doc, key}, value)
}

func (c *client) ReadLocal(doc workload.Document) ([]byte, error) {
	return c.do(http.MethodGet, route{config, doc, ""}, nil)
}

func (c *client) Read(doc workload.Document) ([]byte, error) { return c.ReadKey(doc, "") }

func (c *client) ReadKey(doc workload.Document, key string) ([]byte, error) {
	return c.do(http.MethodGet, route{docs, doc, key}, nil)
}

func (c *client) Close() { c.host.CloseIdleConnections() }
