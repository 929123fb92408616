package plugins

import (
	"context"
	"errors"
	"io"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins/enginepb"
)

// iterator reads a scan page by page. The time-out covers each page, not the whole scan.
type iterator struct {
	connection *connection
	ctx        context.Context
	cancel     context.CancelFunc
	stream     enginepb.Engine_ScanClient

	keys, values [][]byte
	key, value   []byte
	ended        bool
	err          error
}

func (e *engine) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	streamCtx, cancel := e.bound(ctx)
	timer := e.startTimeout("Scan")
	stream, err := e.rpc.Scan(streamCtx, &enginepb.ScanRequest{Bucket: bucket, Start: from, Limit: to})
	timer.Stop()

	i := &iterator{connection: e.connection, ctx: ctx, cancel: cancel, stream: stream, err: e.explain(ctx, err, nil)}
	if i.err == nil {
		i.receivePage() // The first page is the sign that the plugin has taken its snapshot.
	}
	if i.err != nil {
		cancel()
		return nil, i.err
	}
	return i, nil
}

func (i *iterator) receivePage() {
	timer := i.connection.startTimeout("Scan")
	page, err := i.stream.Recv()
	timer.Stop()
	switch {
	case errors.Is(err, io.EOF):
		i.ended = true
	case err != nil:
		i.ended, i.err = true, i.connection.explain(i.ctx, err, i.stream.Trailer())
	case len(page.Keys) != len(page.Values):
		i.ended = true
		i.err = i.connection.errorf(core.ErrInternal, "sent a ScanReply with %d keys and %d values",
			len(page.Keys), len(page.Values))
	default:
		i.keys, i.values = page.Keys, page.Values
	}
}

func (i *iterator) Next() bool {
	for len(i.keys) == 0 {
		if i.ended {
			return false
		}
		i.receivePage()
	}
	i.key, i.keys = i.keys[0], i.keys[1:]
	i.value, i.values = i.values[0], i.values[1:]
	return true
}

func (i *iterator) Key() []byte { return i.key }

func (i *iterator) Value() []byte { return i.value }

func (i *iterator) Err() error { return i.err }

func (i *iterator) Close() error {
	i.cancel()
	return nil
}
