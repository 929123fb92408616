// Package enginepb is the gRPC protocol of engine plugins, generated from
// engine.proto, which documents it. Engine authors use package plugins instead.
package enginepb

//go:generate go run -C generate .
