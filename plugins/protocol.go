// Package plugins runs storage engines as programs of their own, over
// hashicorp/go-plugin and gRPC.
//
// An author's main function calls Serve. A node finds and starts such programs
// through a Host, and gets the same core.Engine that linking the engine in would
// give it. Authors in other languages start from enginepb/engine.proto.
package plugins

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/keelson-config/keelson/plugins/enginepb"
)

// ProgramPrefix and an engine's name make the name of its program.
const ProgramPrefix = "keelson-engine-"

const (
	protocolVersion = 1
	serviceName     = "engine"
	// codeTrailer carries the core.Code of a failed call.
	codeTrailer    = "keelson-code"
	maxMessageSize = 32 << 20
)

var handshake = plugin.HandshakeConfig{MagicCookieKey: "KEELSON_PLUGIN", MagicCookieValue: "engine"}

// service ties the Engine service to go-plugin. The host's has no server.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	server enginepb.EngineServer
}

func versions(server enginepb.EngineServer) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{protocolVersion: {serviceName: service{server: server}}}
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	enginepb.RegisterEngineServer(server, s.server)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, connection *grpc.ClientConn) (any, error) {
	return enginepb.NewEngineClient(connection), nil
}
