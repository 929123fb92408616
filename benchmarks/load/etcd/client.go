package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// client keeps a document as the value of one key.
type client struct {
	workload.NoKeys
	kv      clientv3.KV
	timeout time.Duration
	// expiry ends ctx. A deadline would travel with each request, and cost the server a timer.
	expiry *time.Timer
	ctx    context.Context
}

func newClient(kv clientv3.KV, timeout time.Duration) *client {
	ctx, cancel := context.WithCancel(context.Background())
	return &client{kv: kv, timeout: timeout, expiry: time.AfterFunc(timeout, cancel), ctx: ctx}
}

func keyOf(doc workload.Document) string { return "load/" + doc.Name + "." + doc.Format }

func (c *client) do(operation clientv3.Op) (clientv3.OpResponse, error) {
	c.expiry.Reset(c.timeout)
	defer c.expiry.Stop()
	reply, err := c.kv.Do(c.ctx, operation)
	if err != nil && c.ctx.Err() != nil {
		err = fmt.Errorf("%s: no reply in %v", operation.KeyBytes(), c.timeout)
	}
	return reply, err
}

func (c *client) Put(doc workload.Document, text []byte) (uint64, error) {
	reply, err := c.do(clientv3.OpPut(keyOf(doc), string(text)))
	if err != nil {
		return 0, err
	}
	return uint64(reply.Put().Header.Revision), nil
}

func (c *client) get(doc workload.Document, options ...clientv3.OpOption) ([]byte, error) {
	reply, err := c.do(clientv3.OpGet(keyOf(doc), options...))
	if err != nil {
		return nil, err
	}
	if found := reply.Get().Kvs; len(found) == 1 {
		return found[0].Value, nil
	}
	return nil, fmt.Errorf("%s is missing", keyOf(doc))
}

func (c *client) ReadLocal(doc workload.Document) ([]byte, error) {
	return c.get(doc, clientv3.WithSerializable())
}

func (c *client) Read(doc workload.Document) ([]byte, error) { return c.get(doc) }

func (c *client) Close() { c.expiry.Stop() }

// watcher reads the gRPC stream itself, which spares each event the goroutines and channels of clientv3.Watcher.
type watcher struct {
	stream etcdserverpb.Watch_WatchClient
}

func (c *cluster) Watch(ctx context.Context, node int, doc workload.Document, delivery workload.Delivery) (workload.Watcher, error) {
	if delivery == workload.LongPoll {
		return nil, errors.ErrUnsupported
	}
	connection, err := c.dial(node)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	stream, err := etcdserverpb.NewWatchClient(connection.ActiveConnection()).Watch(ctx)
	if err != nil {
		return nil, err
	}
	create := &etcdserverpb.WatchRequest_CreateRequest{CreateRequest: &etcdserverpb.WatchCreateRequest{Key: []byte(keyOf(doc))}}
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
