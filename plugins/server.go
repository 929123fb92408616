package plugins

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins/enginepb"
)

// A scan's first page is small, since many scans want only a few pairs.
const (
	firstPageBytes = 4 << 10
	maxPageBytes   = 64 << 10
)

// server is the plugin's end: it turns calls into those of a core.Engine.
type server struct {
	enginepb.UnimplementedEngineServer
	provider core.Provider
	logger   *slog.Logger

	// mu is held for reading by every use of engine, so that Close waits for
	// the scans that the host has cancelled.
	mu     sync.RWMutex
	engine core.Engine
}

// toStatus sends an error's code beside its message.
func toStatus(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	described := core.AsError(err)
	_ = grpc.SetTrailer(ctx, metadata.Pairs(codeTrailer, string(described.Code))) // It fails only if the host has left.
	return status.Error(codes.Unknown, described.Message)
}

var errNotOpen = core.Errorf(core.ErrUnavailable, "the engine is not open")

func (s *server) use(ctx context.Context, call func(core.Engine) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.engine == nil {
		return toStatus(ctx, errNotOpen)
	}
	return toStatus(ctx, call(s.engine))
}

func (s *server) Open(ctx context.Context, request *enginepb.OpenRequest) (*enginepb.OpenReply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.engine != nil {
		return nil, toStatus(ctx, core.Errorf(core.ErrInvalid, "the engine is open already"))
	}
	engine, err := s.provider.Open(ctx, core.EngineConfig{
		Dir: request.Dir, URL: request.Url, Copy: request.Copy, Options: request.Options, Logger: s.logger,
	})
	if err != nil {
		return nil, toStatus(ctx, err)
	}
	s.engine = engine
	traits := engine.Traits()
	return &enginepb.OpenReply{
		Volatile: traits.Volatile, Capacity: traits.Capacity, WriteDelayMs: traits.WriteDelay.Milliseconds(),
	}, nil
}

func (s *server) Get(ctx context.Context, request *enginepb.GetRequest) (*enginepb.GetReply, error) {
	reply := &enginepb.GetReply{}
	return reply, s.use(ctx, func(engine core.Engine) (err error) {
		reply.Value, err = engine.Get(ctx, request.Bucket, request.Key)
		reply.Found = err == nil
		if errors.Is(err, core.ErrNotFound) {
			return nil
		}
		return err
	})
}

func (s *server) Scan(request *enginepb.ScanRequest, stream enginepb.Engine_ScanServer) error {
	return s.use(stream.Context(), func(engine core.Engine) error {
		iterator, err := engine.Scan(stream.Context(), request.Bucket, request.Start, request.Limit)
		if err != nil {
			return err
		}
		return errors.Join(sendPages(iterator, stream), iterator.Close())
	})
}

func sendPages(iterator core.Iterator, stream enginepb.Engine_ScanServer) error {
	page, size, limit := &enginepb.ScanReply{}, 0, firstPageBytes
	for iterator.Next() {
		key, value := bytes.Clone(iterator.Key()), bytes.Clone(iterator.Value())
		page.Keys, page.Values = append(page.Keys, key), append(page.Values, value)
		size += len(key) + len(value)
		if size >= limit {
			if err := stream.Send(page); err != nil {
				return err
			}
			page, size, limit = &enginepb.ScanReply{}, 0, min(2*limit, maxPageBytes)
		}
	}
	if err := stream.Send(page); err != nil {
		return err
	}
	return iterator.Err()
}

func (s *server) Write(stream enginepb.Engine_WriteServer) error {
	ctx := stream.Context()
	var batch []core.Mutation
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if batch, err = appendMutations(batch, request); err != nil {
			return toStatus(ctx, err)
		}
		if request.More {
			continue
		}
		if err := s.use(ctx, func(engine core.Engine) error { return engine.Write(ctx, batch) }); err != nil {
			return err
		}
		if err := stream.Send(&enginepb.WriteReply{}); err != nil {
			return err
		}
		clear(batch)
		batch = batch[:0]
		if cap(batch) > 2*maxPartMutations {
			batch = nil
		}
	}
}

func (s *server) Sync(ctx context.Context, _ *enginepb.SyncRequest) (*enginepb.SyncReply, error) {
	return &enginepb.SyncReply{}, s.use(ctx, func(engine core.Engine) error { return engine.Sync(ctx) })
}

func (s *server) Close(ctx context.Context, request *enginepb.CloseRequest) (*enginepb.CloseReply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	engine := s.engine
	s.engine = nil
	switch {
	case engine == nil:
		return nil, toStatus(ctx, errNotOpen)
	case request.Destroy:
		return &enginepb.CloseReply{}, toStatus(ctx, engine.Destroy())
	default:
		return &enginepb.CloseReply{}, toStatus(ctx, engine.Close())
	}
}
