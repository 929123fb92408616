package logstore

import (
	"encoding/gob"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/internal/testkit/diskfault"
)

// The store under test runs in a child process, whose disk calls the test decides. The child does as it is asked.

const childVariable = "LOGSTORE_TEST_CHILD"

// These are asked of the child, but are no steps of a workload.
const (
	doClose   action = "close"
	doInspect action = "inspect" // Wait for work in the background, and read everything.
	doRead    action = "read"    // Read the entries from First to Last, while a step is under way.
)

type request struct {
	Step   step
	Dir    string
	NoSync bool
}

type reply struct {
	Content content
	Err     string
}

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		m.Run()
		return
	}
	var store atomic.Pointer[Store]
	go serveRequests(&store, os.NewFile(5, "reads"), os.NewFile(6, "entries"))
	serveRequests(&store, os.NewFile(3, "steps"), os.NewFile(4, "results"))
}

func serveRequests(store *atomic.Pointer[Store], requests io.Reader, replies io.Writer) {
	decoder, encoder := gob.NewDecoder(requests), gob.NewEncoder(replies)
	for {
		var asked request
		if decoder.Decode(&asked) != nil {
			return
		}
		found, err := serveRequest(store, asked)
		answer := reply{Content: found}
		if err != nil {
			answer.Err = err.Error()
		}
		must(0, encoder.Encode(answer))
	}
}

func serveRequest(current *atomic.Pointer[Store], asked request) (found content, err error) {
	store := current.Load()
	switch asked.Step.Action {
	case doOpen, doClose:
		if current.Store(nil); store != nil {
			err = store.Close()
		}
		if err == nil && asked.Step.Action == doOpen {
			store, err = Open(Config{Dir: asked.Dir, SegmentSize: smallSegment, NoSync: asked.NoSync})
			current.Store(store)
		}
		return found, err
	case doInspect:
		// raft-wal finishes a change of segment before it looks at a range, even one that it does not have.
		must(0, store.wal.DeleteRange(math.MaxUint64, math.MaxUint64))
		return readContent(store)
	case doRead:
		for index := asked.Step.First; index <= asked.Step.Last && err == nil; index++ {
			var entry hashiraft.Log
			err = errors.Join(store.readFromDisk(index, &entry), store.GetLog(index, &entry))
			found.Entries = append(found.Entries, summarize(&entry))
		}
		_, _, rangeErr := store.Range()
		_, valueErr := store.Get([]byte("CurrentTerm"))
		return found, errors.Join(err, rangeErr, valueErr)
	}
	return found, asked.Step.runOn(store)
}

// channel carries requests to the child, one at a time.
type channel struct {
	requests *gob.Encoder
	replies  *gob.Decoder
}

func (c channel) ask(asked request) (content, error) {
	var answer reply
	must(0, c.requests.Encode(asked))
	must(0, c.replies.Decode(&answer))
	if answer.Err != "" {
		return answer.Content, errors.New(answer.Err)
	}
	return answer.Content, nil
}

// child serves one trial after another.
type child struct {
	steps, reads channel
	trial        atomic.Pointer[trial]
}

func startChild(t *testing.T) *child {
	c := &child{}
	cmd := exec.Command(must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"=1"), os.Stderr
	var ours []*os.File
	for _, pipes := range []*channel{&c.steps, &c.reads} {
		theirRequests, requests, err := os.Pipe()
		expect(t, err, nil)
		replies, theirReplies, err := os.Pipe()
		expect(t, err, nil)
		*pipes = channel{gob.NewEncoder(requests), gob.NewDecoder(replies)}
		cmd.ExtraFiles, ours = append(cmd.ExtraFiles, theirRequests, theirReplies), append(ours, requests, replies)
	}
	expect(t, diskfault.Start(cmd, diskfault.All, func(call diskfault.Call) syscall.Errno {
		if trial := c.trial.Load(); trial != nil && call.Under(trial.root) {
			return trial.decide(call)
		}
		return 0
	}), nil)
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	t.Cleanup(func() {
		for _, file := range ours {
			file.Close()
		}
		expect(t, cmd.Wait(), nil) // It fails after a data race.
	})
	return c
}
