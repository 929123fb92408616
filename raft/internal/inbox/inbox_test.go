package inbox

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/logstore"
)

type emptyLog struct{}

func (emptyLog) Snapshot() logstore.Point  { return logstore.Point{} }
func (emptyLog) Holds(logstore.Point) bool { return false }

func send(deliver func(hashiraft.RPC), command any, body io.Reader) <-chan hashiraft.RPCResponse {
	answer := make(chan hashiraft.RPCResponse, 1)
	go deliver(hashiraft.RPC{Command: command, Reader: body, RespChan: answer})
	return answer
}

func TestABusyMainLoopGetsOnlyTheHeartbeatsThatChangeSomething(t *testing.T) {
	inbox := New(t.Context(), Config{Log: emptyLog{}, Follows: func(leader string, term uint64) bool { return leader == "a" && term == 5 }})
	beat := func(leader string, term uint64) <-chan hashiraft.RPCResponse {
		return send(inbox.Heartbeat, &hashiraft.AppendEntriesRequest{RPCHeader: hashiraft.RPCHeader{ID: []byte(leader)}, Term: term}, nil)
	}
	if answer := (<-beat("a", 5)).Response.(*hashiraft.AppendEntriesResponse); !answer.Success || answer.Term != 5 {
		t.Fatalf("the leader was told %+v", answer)
	}
	for leader, term := range map[string]uint64{"a": 6, "b": 5} {
		select {
		case answer := <-beat(leader, term):
			t.Fatalf("%s in term %d was told %+v without the main loop", leader, term, answer.Response)
		case <-inbox.Consumer():
		}
	}
}

// follower is the library behind an Inbox and on a real log, with no network and no elections.
type follower struct {
	*hashiraft.InmemTransport
	inbox   *Inbox
	network chan hashiraft.RPC
	store   *logstore.Store
	raft    *hashiraft.Raft
}

func (f *follower) Consumer() <-chan hashiraft.RPC { return f.inbox.Consumer() }

func (f *follower) ask(command any, body io.Reader) any {
	return (<-send(func(rpc hashiraft.RPC) { f.network <- rpc }, command, body)).Response
}

type noState struct{ hashiraft.FSM }

func (noState) Apply(*hashiraft.Log) any    { return nil }
func (noState) Restore(io.ReadCloser) error { return nil }

func startFollower(t *testing.T) *follower {
	store, err := logstore.Open(logstore.Config{Dir: t.TempDir(), SegmentSize: 1 << 16, NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	f := &follower{store: store, network: make(chan hashiraft.RPC), inbox: New(t.Context(), Config{Log: store})}
	_, f.InmemTransport = hashiraft.NewInmemTransport("follower")
	config := hashiraft.DefaultConfig()
	config.LocalID, config.Logger = "follower", hclog.NewNullLogger()
	config.HeartbeatTimeout, config.ElectionTimeout = time.Hour, time.Hour
	if f.raft, err = hashiraft.NewRaft(config, noState{}, store, store, store.Snapshots, f); err != nil {
		t.Fatal(err)
	}
	go f.inbox.Run(f.network)
	t.Cleanup(func() {
		_ = f.raft.Shutdown().Error()
		_ = store.Close()
	})
	return f
}

var header = hashiraft.RPCHeader{ProtocolVersion: hashiraft.ProtocolVersionMax, ID: []byte("leader"), Addr: []byte("leader")}

// appendAfter sends count entries of one term.
func (f *follower) appendAfter(previous logstore.Point, count, term, committed uint64) bool {
	request := &hashiraft.AppendEntriesRequest{
		RPCHeader: header, Term: term, PrevLogEntry: previous.Index, PrevLogTerm: previous.Term, LeaderCommitIndex: committed,
	}
	for i := range count {
		request.Entries = append(request.Entries, &hashiraft.Log{Index: previous.Index + 1 + i, Term: term})
	}
	return f.ask(request, nil).(*hashiraft.AppendEntriesResponse).Success
}

func TestOnlyWhatTheLeaderHasVouchedForIsCommitted(t *testing.T) {
	f := startFollower(t)
	f.appendAfter(logstore.Point{}, 9, 1, 0)
	// The new leader shares the first three entries, and has committed others of its own after them.
	if !f.appendAfter(logstore.Point{Index: 3, Term: 1}, 0, 2, 9) || f.raft.CommitIndex() != 3 {
		t.Fatalf("the commit index is %d; want 3", f.raft.CommitIndex())
	}
}

func TestAFollowerKeepsWhatItAcknowledgedWhereverTheLeaderGoesBackTo(t *testing.T) {
	for seed := range uint64(10) {
		f, random := startFollower(t), rand.New(rand.NewPCG(seed, 0))
		var acknowledged uint64
		var steps []uint64
		for range 40 {
			index := random.Uint64N(acknowledged + 1)
			var taken bool
			if random.IntN(4) == 0 {
				index += 1 + random.Uint64N(3)
				taken = f.ask(&hashiraft.InstallSnapshotRequest{
					RPCHeader: header, SnapshotVersion: 1, Term: 1, LastLogIndex: index, LastLogTerm: 1, Size: 5,
					Configuration: hashiraft.EncodeConfiguration(hashiraft.Configuration{}),
				}, strings.NewReader("state")).(*hashiraft.InstallSnapshotResponse).Success
			} else {
				count := 1 + random.Uint64N(6)
				taken = f.appendAfter(logstore.Point{Index: index, Term: 1}, count, 1, index)
				index += count
			}
			acknowledged, steps = max(acknowledged, index), append(steps, index)
			last, _ := f.store.LastIndex()
			if held := max(last, f.store.Snapshot().Index); !taken || held != acknowledged {
				t.Fatalf("seed %d, steps %v: taken is %t, and the follower holds %d of %d", seed, steps, taken, held, acknowledged)
			}
		}
	}
}
