package plugins

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"google.golang.org/grpc/metadata"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins/enginepb"
)

// engine is a core.Engine whose work a plugin does.
type engine struct {
	*connection
	traits core.Traits

	// Write alone uses these, and has one caller at a time.
	writes  enginepb.Engine_WriteClient
	encoder batchEncoder
}

func open(ctx context.Context, config core.EngineConfig, l launch) (core.Engine, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := newConnection(l)
	stopWatching := context.AfterFunc(ctx, func() { c.abort(ctx.Err()) })
	var reply *enginepb.OpenReply
	err = c.connect()
	if err == nil {
		reply, err = unary(ctx, c, "Open", c.rpc.Open, &enginepb.OpenRequest{
			Dir: dir, Url: config.URL, Copy: config.Copy, Options: config.Options,
		})
	}
	if !stopWatching() {
		err = ctx.Err()
	}
	if err != nil {
		c.disconnect()
		return nil, err
	}
	return &engine{
		connection: c,
		traits: core.Traits{
			Volatile: reply.Volatile, Capacity: reply.Capacity,
			WriteDelay: time.Duration(reply.WriteDelayMs) * time.Millisecond,
		},
		encoder: batchEncoder{bucketIndexes: map[string]uint32{}},
	}, nil
}

func (e *engine) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	reply, err := unary(ctx, e.connection, "Get", e.rpc.Get, &enginepb.GetRequest{Bucket: bucket, Key: key})
	if err != nil {
		return nil, err
	}
	if !reply.Found {
		return nil, core.ErrNotFound
	}
	return reply.Value, nil
}

// Write finishes a batch that it has begun, even if ctx ends, because an abandoned batch could be
// applied after the next one. The time-out still holds.
func (e *engine) Write(ctx context.Context, batch []core.Mutation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if e.alive.Err() != nil {
		return context.Cause(e.alive)
	}
	timer := e.startTimeout("Write")
	trailer, err := e.send(batch)
	timer.Stop()
	e.encoder.trim()
	if err == nil {
		return nil
	}

	e.writes = nil
	err = e.explain(context.Background(), err, trailer)
	if len(trailer.Get(codeTrailer)) == 0 {
		// The engine did not refuse the batch, so it may have applied it.
		return core.Errorf(core.ErrOutcomeUnknown, "%v", err)
	}
	return err
}

func (e *engine) send(batch []core.Mutation) (_ metadata.MD, err error) {
	if e.writes == nil {
		if e.writes, err = e.rpc.Write(e.alive); err != nil {
			return nil, err
		}
	}
	for more := true; more && err == nil; {
		var request *enginepb.WriteRequest
		request, batch = e.encoder.next(batch)
		more, err = request.More, e.writes.Send(request)
	}
	// After io.EOF from Send, it is Recv that says why the stream ended.
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, err := e.writes.Recv(); err != nil {
		return e.writes.Trailer(), err
	}
	return nil, nil
}

// Sync also ignores the end of ctx, or the next Write could run at the same time.
func (e *engine) Sync(ctx context.Context) error {
	_, err := unary(context.WithoutCancel(ctx), e.connection, "Sync", e.rpc.Sync, &enginepb.SyncRequest{})
	return err
}

func (e *engine) Traits() core.Traits { return e.traits }

func (e *engine) Close() error { return e.close(&enginepb.CloseRequest{}) }

func (e *engine) Destroy() error { return e.close(&enginepb.CloseRequest{Destroy: true}) }

func (e *engine) close(request *enginepb.CloseRequest) error {
	defer e.disconnect()
	_, err := unary(context.Background(), e.connection, "Close", e.rpc.Close, request)
	return err
}

// Kill ends the process as kill -9 does. It makes the engine an enginetest.Killer.
func (e *engine) Kill() {
	e.process.kill()
	e.process.awaitExit()
}

// PID returns the id of the plugin's process, for measuring it.
func (e *engine) PID() int { return e.command.Process.Pid }
