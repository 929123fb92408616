package transport

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport/console"
	"github.com/keelson-config/keelson/transport/duic"
	"github.com/keelson-config/keelson/transport/internal/web"
	"github.com/keelson-config/keelson/transport/native"
	"github.com/keelson-config/keelson/transport/seata"
	"github.com/keelson-config/keelson/transport/spring"
)

func init() { gin.SetMode(gin.ReleaseMode) }

func newRouter(site *web.Site, options Options) *gin.Engine {
	router := gin.New()
	// Routing on the escaped path keeps %2F within one name.
	router.UseEscapedPath, router.UnescapePathValues = true, false
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	router.Use(func(c *gin.Context) { observe(site, c) })
	router.Use(native.NameCluster(site))
	checkOrigin := crossOriginCheck(options.Origins)
	router.Use(func(c *gin.Context) {
		err := checkOrigin(c.Request)
		if err == nil {
			err = web.CheckBody(c.Request)
		}
		if err != nil {
			fail(site, c, err)
			c.Abort()
		}
	})
	router.NoRoute(func(c *gin.Context) {
		path, hint := c.Request.URL.EscapedPath(), "documents are at /v1/docs/NAMESPACE/DATAID"
		if strings.HasPrefix(path, "/v1/config") {
			hint = "merged views are at /v1/config/NAMESPACE/PROFILE,PROFILE"
		}
		fail(site, c, core.Errorf(core.ErrNotFound, "there is no route %.200q; %s", path, hint))
	})
	router.NoMethod(func(c *gin.Context) {
		allowed := c.Writer.Header().Get("Allow")
		fail(site, c, core.Errorf(web.ErrMethod, "this route takes %s, not %s", allowed, c.Request.Method))
	})

	native.Mount(router, site)
	seata.Mount(router, site, options.AddressIsGuessed)
	duic.Mount(router, site)
	spring.Mount(router, site)
	console.Mount(router, site)
	return router
}

func fail(site *web.Site, c *gin.Context, err error) {
	web.FailWithProblem(&web.Request{Context: c, Site: site}, err)
}

var (
	noSniff = []string{"nosniff"}
	// A cache may keep a reply only for its caller, and must ask before using it.
	revalidate = []string{"private, no-cache"}
)

// observe sets the headers of every reply, turns a panic into an error reply, and logs requests at the debug level.
func observe(site *web.Site, c *gin.Context) {
	header := c.Writer.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, revalidate
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			fail(site, c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	if !site.Logger.Enabled(c, slog.LevelDebug) {
		c.Next()
		return
	}
	started := time.Now()
	c.Next()
	// The query is left out: it can hold a token, a value, or a secret that someone searches for.
	site.Logger.Debug("request", "method", c.Request.Method, "path", c.Request.URL.EscapedPath(),
		"status", c.Writer.Status(), "took", time.Since(started), "from", c.Request.RemoteAddr)
}
