package plugins

import (
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/keelson-config/keelson/core"
)

// writeWindow lets a large batch flow without waiting for acknowledgements.
// A fixed window also spares each batch the pings by which gRPC sizes one.
const writeWindow = 4 << 20

// Serve is the whole main function of a plugin: it offers the provider's engine
// to the host that started this program, and exits when the host is done or gone.
//
// What the engine logs through EngineConfig.Logger or slog's default logger, and
// what it prints, appears in the host's log.
func Serve(provider core.Provider) {
	if os.Getenv(handshake.MagicCookieKey) != handshake.MagicCookieValue {
		fmt.Fprintf(os.Stderr,
			"This is a storage engine that Keelson starts by itself. Put it in the plugin folder and run:\n"+
				"  keelson serve --engine plugin:%[1]s\n  keelson engine test plugin:%[1]s\n", provider.Name)
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()

	logger := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	slog.SetDefault(logger)
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: versions(&server{provider: provider, logger: logger}),
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Error, DisableTime: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.MaxRecvMsgSize(maxMessageSize),
				grpc.StaticStreamWindowSize(writeWindow),
				grpc.StaticConnWindowSize(writeWindow))...)
		},
	})
}
