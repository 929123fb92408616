// Package transport serves a [center.Center] over HTTP, with Gin. Each protocol is a
// sub-package whose handlers decode, call the center and encode; they decide nothing themselves. Start with [New].
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/rs/cors"

	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/transport/internal/http1"
	"github.com/keelson-config/keelson/transport/internal/web"
)

var limits = http1.Limits{
	HeaderSize: 256 << 10,
	HeaderTime: 10 * time.Second,
	BodyTime:   time.Minute,
	WriteTime:  2 * time.Minute,
	IdleTime:   2 * time.Minute,
}

// Options configure a Server. Only Center is required.
type Options struct {
	Center *center.Center
	// TLS, if set, makes the server speak HTTPS only.
	TLS *tls.Config
	// Proxies are the peers whose X-Forwarded-For and X-Real-IP count.
	Proxies access.Addresses
	// Origins are those whose pages may call the server. One may hold a *.
	Origins []string
	// AddressIsGuessed is set when the node listens on every interface, and was not told where clients find it.
	AddressIsGuessed bool
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Server is a node's HTTP side.
type Server struct {
	http           *http1.Server
	releaseWatches context.CancelFunc
}

// New returns a Server that is ready to Serve.
func New(options Options) *Server {
	stopping, stop := context.WithCancel(context.Background())
	site := &web.Site{
		Center: options.Center, Logger: cmp.Or(options.Logger, slog.Default()), Stopping: stopping,
		Proxies: options.Proxies, Renderings: web.NewRenderings(), Metrics: metrics.NewSet(),
	}
	var handler http.Handler = newRouter(site, options)
	if len(options.Origins) > 0 {
		handler = cors.New(cors.Options{
			AllowedOrigins: options.Origins,
			AllowedMethods: []string{
				http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPost, http.MethodPatch, http.MethodDelete,
			},
			AllowedHeaders: []string{"*"},
			ExposedHeaders: []string{
				"ETag", "Keelson-Candidates", "Keelson-Cluster", "Keelson-Format", "Keelson-Generation",
				"Keelson-Predecessors", "Keelson-Revision", "Keelson-Stale", "Retry-After", "X-Duic-Config-State",
			},
			MaxAge: 1800,
		}).Handler(handler)
	}
	return &Server{&http1.Server{Handler: handler, TLS: options.TLS, Limits: limits, Logger: site.Logger}, stop}
}

// Serve answers requests until Shutdown, and then returns nil.
func (s *Server) Serve(listener net.Listener) error { return s.http.Serve(listener) }

// Shutdown releases watches and lets other requests finish. When ctx ends, it cuts off those that are left.
func (s *Server) Shutdown(ctx context.Context) {
	s.releaseWatches()
	s.http.Shutdown(ctx)
}
