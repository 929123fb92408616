// Package web is what every protocol adapter needs of HTTP: routes with their
// access, a request's parameters and caller, ready replies, and waiting on a watch. Start with [Routes].
package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/internal/cache"
)

// Site is what all requests share.
type Site struct {
	Center *center.Center
	Logger *slog.Logger
	// Stopping is cancelled when the server shuts down, which releases open watches.
	Stopping context.Context
	// Proxies are the peers whose forwarding headers count.
	Proxies access.Addresses
	// Metrics holds the histograms of request durations.
	Metrics    *metrics.Set
	Renderings *cache.Cache[*Rendering]

	// bodies counts the bytes that requests in progress may hold.
	bodies     atomic.Int64
	workers    workerPool
	heartbeats heartbeats
}

// Handler answers a request, or returns the error that is to be the answer.
type Handler func(*Request) error

// Routes adds one protocol's routes. Public, Open and Private differ in the credential that they require.
type Routes struct {
	Site   *Site
	Router gin.IRoutes
	// Fail answers with an error, in the protocol's own shape.
	Fail func(*Request, error)
	// Authorization, if set, finds the credential of a request that has no such header.
	Authorization func(*Request) (string, error)
}

var requests = sync.Pool{New: func() any { return new(Request) }}

// Public adds a route that looks at no credential.
func (rs Routes) Public(method, path string, handle Handler) {
	meter := &meter{set: rs.Site.Metrics}
	serve := func(c *gin.Context) {
		r := requests.Get().(*Request)
		r.Context, r.Site = c, rs.Site
		defer r.finish(meter, time.Now())
		var err error
		// Gin would drop a parameter that does not parse, and the reply would silently ignore it.
		if raw := c.Request.URL.RawQuery; raw != "" {
			if r.Query, err = url.ParseQuery(raw); err != nil {
				err = core.Errorf(core.ErrInvalid, "the query does not parse: %v", err)
			}
		}
		if err == nil {
			err = handle(r)
		}
		if err != nil && !c.Writer.Written() {
			c.Header("ETag", "")
			rs.Fail(r, err)
		}
	}
	rs.Router.Handle(method, path, serve)
	if method == http.MethodGet {
		rs.Router.HEAD(path, serve)
	}
}

// Open adds a route that anonymous callers reach too. The center lets them read public documents, and nothing else.
func (rs Routes) Open(method, path string, handle Handler) {
	rs.Public(method, path, func(r *Request) (err error) {
		credentials := access.Credentials{
			Authorization: r.header("Authorization"), Tokens: r.header("X-Config-Token"), Address: r.Address(),
		}
		if credentials.Authorization == "" && rs.Authorization != nil {
			if credentials.Authorization, err = rs.Authorization(r); err != nil {
				return err
			}
		}
		if r.Caller, err = r.Center.Authenticate(r.Ctx(), credentials); err != nil {
			return err
		}
		return handle(r)
	})
}

// Private adds a route that takes a valid credential.
func (rs Routes) Private(method, path string, handle Handler) {
	rs.Open(method, path, func(r *Request) error {
		r.private = true
		if err := r.Caller.RequireLogin(); err != nil {
			return err
		}
		return handle(r)
	})
}
