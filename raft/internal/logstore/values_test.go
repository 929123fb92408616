package logstore

import (
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
)

// candidateLost fails the second of the two writes that save a vote.
type candidateLost struct{ *Store }

func (c candidateLost) Set(key, value []byte) error {
	if string(key) == "LastVoteCand" {
		return syscall.EIO
	}
	return c.Store.Set(key, value)
}

// askForVote starts the library on a store, and returns its answer to a candidate whose log ends at an index.
func askForVote(t *testing.T, store *Store, values hashiraft.StableStore, candidate string, term, lastIndex uint64) bool {
	config := hashiraft.DefaultConfig()
	config.LocalID, config.Logger = "voter", hclog.NewNullLogger()
	config.HeartbeatTimeout, config.ElectionTimeout = time.Hour, time.Hour
	address, transport := hashiraft.NewInmemTransport("voter")
	_, caller := hashiraft.NewInmemTransportWithTimeout(hashiraft.ServerAddress(candidate), time.Minute)
	caller.Connect(address, transport)
	voter := must(hashiraft.NewRaft(config, &hashiraft.MockFSM{}, store, values, store.Snapshots, transport))
	defer func() { expect(t, voter.Shutdown().Error(), nil) }()

	var answer hashiraft.RequestVoteResponse
	expect(t, caller.RequestVote("voter", address, &hashiraft.RequestVoteRequest{
		RPCHeader: hashiraft.RPCHeader{ProtocolVersion: hashiraft.ProtocolVersionMax, Addr: []byte(candidate)},
		Term:      term, LastLogTerm: 1, LastLogIndex: lastIndex,
	}, &answer), nil)
	return answer.Granted
}

func TestHalfAVoteIsNoVoteForTheLastCandidate(t *testing.T) {
	t.Parallel()
	config := &Config{Dir: t.TempDir(), SegmentSize: 4096}
	store := session(t, config, 1)
	same(t, askForVote(t, store, store, "a", 2, 1), true)
	expect(t, store.Close(), nil)

	store = session(t, config, 1) // From here on, a lacks an entry.
	same(t, askForVote(t, store, candidateLost{store}, "b", 3, 2), false)
	expect(t, store.Close(), nil)

	store = session(t, config)
	defer store.Close()
	if askForVote(t, store, store, "a", 3, 1) {
		t.Fatal("a candidate that lacks an entry got the vote")
	}
	same(t, askForVote(t, store, store, "b", 3, 2), true)
	same(t, askForVote(t, store, store, "c", 3, 2), false)
}
