// Package transport serves a [center.Center] over HTTP, with Gin.
// Its handlers decode, call the center and encode; they decide nothing themselves.
package transport

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/keelson-config/keelson/core/center"
)

// Limits on a connection. Watches set their own write deadlines.
const (
	headerTimeout = 10 * time.Second
	readTimeout   = time.Minute
	writeTimeout  = 2 * time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeaderSize = 256 << 10
)

// Options configure a Server.
type Options struct {
	Center *center.Center
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Server is a node's HTTP side.
type Server struct {
	center  *center.Center
	logger  *slog.Logger
	changes changeCache
	configs *center.Cache[configKey, *rendering]
	http    *http.Server
	// stopping is closed to release watches.
	stopping <-chan struct{}
}

// New returns a Server that is ready to Serve.
func New(options Options) *Server {
	stopping, stop := context.WithCancel(context.Background())
	s := &Server{center: options.Center, logger: cmp.Or(options.Logger, slog.Default()), changes: newChangeCache(), configs: newConfigCache(), stopping: stopping.Done()}
	s.http = &http.Server{
		Handler:           s.router(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderSize,
		ErrorLog:          slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
	}
	s.http.RegisterOnShutdown(stop)
	return s
}

// Serve answers requests until Shutdown, and then returns nil.
func (s *Server) Serve(listener net.Listener) error {
	if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Shutdown releases watches and lets other requests finish. When ctx ends, it cuts off those that are left.
func (s *Server) Shutdown(ctx context.Context) error {
	if s.http.Shutdown(ctx) != nil {
		return s.http.Close()
	}
	return nil
}
