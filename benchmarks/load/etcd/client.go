package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// client keeps a document as the value of one key.
// It calls gRPC itself, which spares each request the retry layers of clientv3.
type client struct {
	workload.NoKeys
	kv      etcdserverpb.KVClient
	timeout time.Duration
	// expiry ends ctx. A deadline would travel with each request, and cost the server a timer.
	expiry *time.Timer
	ctx    context.Context
}

func newClient(kv etcdserverpb.KVClient, timeout time.Duration) *client {
	ctx, cancel := context.WithCancel(context.Background())
	return &client{kv: kv, timeout: timeout, expiry: time.AfterFunc(timeout, cancel), ctx: ctx}
}

func keyOf(doc workload.Document) []byte {
	return doc.AppendTo(append(make([]byte, 0, 32), "load/"...))
}

func call[Request, Reply any](
	c *client, method func(context.Context, Request, ...grpc.CallOption) (Reply, error), request Request,
) (Reply, error) {
	c.expiry.Reset(c.timeout)
	defer c.expiry.Stop()
	reply, err := method(c.ctx, request)
	if err != nil && c.ctx.Err() != nil {
		err = fmt.Errorf("no reply in %v", c.timeout)
	}
	return reply, err
}

func (c *client) Put(doc workload.Document, text []byte) (uint64, error) {
	reply, err := call(c, c.kv.Put, &etcdserverpb.PutRequest{Key: keyOf(doc), Value: text})
	return uint64(reply.GetHeader().GetRevision()), err
}

func (c *client) get(doc workload.Document, local bool) ([]byte, error) {
	reply, err := call(c, c.kv.Range, &etcdserverpb.RangeRequest{Key: keyOf(doc), Serializable: local})
	if err != nil {
		return nil, err
	}
	if len(reply.Kvs) != 1 {
		return nil, fmt.Errorf("%s is missing", keyOf(doc))
	}
	return reply.Kvs[0].Value, nil
}

func (c *client) ReadLocal(doc workload.Document) ([]byte, error) { return c.get(doc, true) }

func (c *client) Read(doc workload.Document) ([]byte, error) { return c.get(doc, false) }

func (c *client) Close() { c.expiry.Stop() }

// watcher reads the gRPC stream itself, which spares each event the goroutines and channels of clientv3.Watcher.
type watcher struct {
	stream etcdserverpb.Watch_WatchClient
}

func (c *cluster) Watch(
	ctx context.Context, node int, doc workload.Document, delivery workload.Delivery,
) (workload.Watcher, error) {
	if delivery == workload.LongPoll {
		return nil, errors.ErrUnsupported
	}
	connection, err := c.dial(node)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	stream, err := etcdserverpb.NewWatchClient(connection).Watch(ctx)
	if err != nil {
		return nil, err
	}
	create := &etcdserverpb.WatchRequest_CreateRequest{CreateRequest: &etcdserverpb.WatchCreateRequest{Key: keyOf(doc)}}
	if err := stream.Send(&etcdserverpb.WatchRequest{RequestUnion: create}); err != nil {
		return nil, err
	}
	reply, err := stream.Recv()
	if err == nil && (!reply.Created || reply.Canceled) {
		err = fmt.Errorf("a watch was refused: %v", reply)
	}
	return watcher{stream}, err
}

func (w watcher) Next() (string, error) {
	reply, err := w.stream.Recv()
	if err != nil {
		return "", err
	}
	if len(reply.Events) != 1 {
		return "", fmt.Errorf("a watcher got %.300s", reply.String())
	}
	return string(reply.Events[0].Kv.Value), nil
}
