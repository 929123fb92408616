package transport

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

func init() { gin.SetMode(gin.ReleaseMode) }

func (s *Server) router() *gin.Engine {
	r := gin.New()
	// Routing on the escaped path keeps %2F within one name.
	r.UseEscapedPath, r.UnescapePathValues = true, false
	r.RedirectTrailingSlash, r.HandleMethodNotAllowed = false, true
	r.Use(s.observe)
	r.NoRoute(func(c *gin.Context) {
		s.fail(c, core.Errorf(core.ErrNotFound, "there is no route %.200q; documents are at /v1/docs/NAMESPACE/DATAID", c.Request.URL.EscapedPath()))
	})
	r.NoMethod(func(c *gin.Context) {
		s.fail(c, core.Errorf(errMethod, "this route takes %s, not %s", c.Writer.Header().Get("Allow"), c.Request.Method))
	})

	v1 := r.Group("/v1")
	read := func(path string, handle gin.HandlerFunc) {
		v1.Match([]string{http.MethodGet, http.MethodHead}, path, handle)
	}
	v1.POST("/login", s.public(s.login))
	read("/health", s.public(s.health))
	read("/cluster", s.private(s.cluster))

	read("/docs", s.editing(s.listNamespaces))
	read("/docs/:ns", s.editing(s.listDocuments))
	read("/docs/:ns/:id", s.editing(s.getDocument))
	v1.PUT("/docs/:ns/:id", s.private(s.putDocument))
	v1.DELETE("/docs/:ns/:id", s.private(s.deleteDocument))
	read("/docs/:ns/:id/keys", s.editing(s.getKeys))
	read("/docs/:ns/:id/keys/*key", s.editing(s.getKey))
	v1.PUT("/docs/:ns/:id/keys/*key", s.private(s.putKey))
	v1.DELETE("/docs/:ns/:id/keys/*key", s.private(s.deleteKey))
	read("/docs/:ns/:id/history", s.editing(s.history))
	read("/docs/:ns/:id/diff", s.editing(s.diff))
	read("/docs/:ns/:id/blame", s.editing(s.blame))
	v1.POST("/docs/:ns/:id/rollback", s.private(s.rollback))
	v1.POST("/docs/:ns/:id/clone", s.private(s.clone))
	v1.POST("/txn", s.private(s.transact))
	read("/search", s.editing(s.search))

	read("/config/:ns/:profiles", s.applications(s.getConfig))
	v1.GET("/watch", s.applications(s.watch))
	return r
}

// handler answers a request, or returns the error that is to be the answer.
type handler func(request) error

func (s *Server) public(handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		r, err := newRequest(c)
		if err == nil {
			err = handle(r)
		}
		if err != nil {
			s.fail(c, err)
		}
	}
}

func (s *Server) private(handle handler) gin.HandlerFunc {
	return s.public(func(r request) (err error) {
		if r.caller, err = s.authenticate(r); err != nil {
			return err
		}
		return handle(r)
	})
}

func (s *Server) authenticate(r request) (*access.Caller, error) {
	return s.center.Authenticate(r.ctx(), r.GetHeader("Authorization"))
}

// editing routes read linearizably unless asked not to.
func (s *Server) editing(handle handler) gin.HandlerFunc { return s.reading(linearizable, handle) }

// applications' routes read this node's memory unless asked not to, so they survive a lost quorum.
func (s *Server) applications(handle handler) gin.HandlerFunc { return s.reading(local, handle) }

// The values of ?consistency=.
const (
	linearizable = "linearizable"
	local        = "local"
)

func (s *Server) reading(byDefault string, handle handler) gin.HandlerFunc {
	return s.private(func(r request) error {
		switch consistency := cmp.Or(r.query.Get("consistency"), byDefault); consistency {
		case linearizable:
			if err := s.center.Linearize(r.ctx()); err != nil {
				return err
			}
		case local:
			r.markStale(s.center.Health())
		default:
			return core.Errorf(core.ErrInvalid, "consistency is %s or %s, not %.50q", linearizable, local, consistency)
		}
		return handle(r)
	})
}

var (
	noSniff = []string{"nosniff"}
	// A cache may keep a reply only for its caller, and must ask before using it.
	revalidate = []string{"private, no-cache"}
)

// observe sets the headers of every reply, turns a panic into one, and logs requests at the debug level.
func (s *Server) observe(c *gin.Context) {
	header := c.Writer.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, revalidate
	defer func() {
		if cause := recover(); cause != nil {
			s.fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	if !s.logger.Enabled(c, slog.LevelDebug) {
		c.Next()
		return
	}
	started := time.Now()
	c.Next()
	// The query is left out: people search for secrets.
	s.logger.Debug("request", "method", c.Request.Method, "path", c.Request.URL.EscapedPath(),
		"status", c.Writer.Status(), "took", time.Since(started), "from", c.Request.RemoteAddr)
}
