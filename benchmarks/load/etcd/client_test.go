package etcd

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// fakeKV answers a read with the consistency that it asked for, and never answers a write.
type fakeKV struct{ clientv3.KV }

func (fakeKV) Do(ctx context.Context, operation clientv3.Op) (clientv3.OpResponse, error) {
	if operation.IsPut() {
		<-ctx.Done()
		return clientv3.OpResponse{}, ctx.Err()
	}
	reply := new(clientv3.GetResponse)
	if string(operation.KeyBytes()) == "load/there.json" {
		value := "linearizable"
		if operation.IsSerializable() {
			value = "local"
		}
		reply.Kvs = []*mvccpb.KeyValue{{Value: []byte(value)}}
	}
	return reply.OpResponse(), nil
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
