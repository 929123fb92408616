// Package console serves the web console at /. Its source is in src, and `npm run build` writes dist.
//
// Every screen is a fragment of the one page, and every link is relative, so the
// console takes no path from an API and works under any prefix that a proxy gives it.
package console

import (
	"embed"
	"net/http"
	"path"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/transport/internal/web"
)

//go:embed dist
var built embed.FS

// policy allows no inline script or style, no other origin, no markup made from strings, and no framing.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Mount adds the routes. No file is read until it is asked for.
func Mount(router gin.IRouter, site *web.Site) {
	routes := web.Routes{Site: site, Router: router, Fail: web.FailWithProblem}
	routes.Public(http.MethodGet, "/", func(r *web.Request) error { return serve(r, "index.html", "no-cache") })
	routes.Public(http.MethodGet, "/assets/:file", func(r *web.Request) error {
		// An asset's name holds a hash of its content.
		return serve(r, "assets/"+r.Segment("file"), "public, max-age=31536000, immutable")
	})
}

func serve(r *web.Request, name, caching string) error {
	ready, err := r.Renderings.Get(cache.Key{Subject: name, Form: "console"}, 1, func() (*web.Rendering, error) {
		body, err := built.ReadFile("dist/" + name)
		if err != nil {
			return nil, core.Errorf(core.ErrNotFound,
				"the console has no file %.200q; if the server was upgraded, reload the page", name)
		}
		return web.NewRendering(contentType(name), body), nil
	})
	if err != nil {
		return err
	}
	r.Header("Cache-Control", caching)
	r.Header("Content-Security-Policy", policy)
	r.Header("Referrer-Policy", "no-referrer")
	return r.ReplyRendering(ready)
}

// contentType does not ask package mime, whose answers depend on the machine.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return web.TextType
}
