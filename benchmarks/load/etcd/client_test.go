package etcd

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/grpc"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// fakeKV answers a read with the consistency that it asked for, and never answers a write.
type fakeKV struct{ etcdserverpb.KVClient }

func (fakeKV) Put(ctx context.Context, _ *etcdserverpb.PutRequest, _ ...grpc.CallOption) (*etcdserverpb.PutResponse, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (fakeKV) Range(_ context.Context, request *etcdserverpb.RangeRequest, _ ...grpc.CallOption) (*etcdserverpb.RangeResponse, error) {
	reply := new(etcdserverpb.RangeResponse)
	if string(request.Key) == "load/there.json" {
		value := "linearizable"
		if request.Serializable {
			value = "local"
		}
		reply.Kvs = []*mvccpb.KeyValue{{Value: []byte(value)}}
	}
	return reply, nil
}

func TestReadsAskForTheSameConsistencyAsKeelsons(t *testing.T) {
	c, doc := newClient(fakeKV{}, workload.Patience), workload.Document{Name: "there", Format: "json"}
	defer c.Close()
	if got, err := c.ReadLocal(doc); err != nil || string(got) != "local" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := c.Read(doc); err != nil || string(got) != "linearizable" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := c.Read(workload.Document{Name: "absent"}); err == nil || !strings.Contains(err.Error(), "missing") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnansweredWriteTimesOut(t *testing.T) {
	if _, err := newClient(fakeKV{}, time.Millisecond).Put(workload.Document{}, nil); err == nil || !strings.Contains(err.Error(), "no reply in 1ms") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingProgramNamesItsCure(t *testing.T) {
	_, err := System{Program: filepath.Join(t.TempDir(), "etcd")}.Start(t.Context(), workload.Layout{Nodes: 1})
	if err == nil || !strings.Contains(err.Error(), "make bench") {
		t.Errorf("got %v", err)
	}
}
