package enginetest

import (
	"errors"
	"fmt"
	"time"

	"github.com/keelson-config/keelson/core"
)

var crashBuckets = []string{"a", "b", "config_version"}

func checkCrash(t *checkRun) {
	if _, killable := t.engine.Engine.(Killer); !killable {
		panic(checkEnded{ErrNotApplicable})
	}
	for round := range 6 {
		unsynced := t.writeUntilKilled(round)
		_ = t.release().Close() // A killed engine may well fail to close.
		during(fmt.Sprintf("after kill %d", round+1), func() {
			t.openAfterCrash()
			for _, batch := range unsynced {
				t.acceptIfWhole(batch)
			}
			t.expectAll()
		})
	}
}

// crashBatch has keys that no other batch has, so that each can be judged alone.
func crashBatch(round, number int, value string) []core.Mutation {
	batch := make([]core.Mutation, 150)
	for i := range batch {
		batch[i] = put(crashBuckets[i%len(crashBuckets)], numbered(round)+numbered(number)+numbered(i), value)
	}
	return batch
}

// writeUntilKilled returns the batches that were sent after the last Sync.
func (t *checkRun) writeUntilKilled(round int) (unsynced [][]core.Mutation) {
	value := t.noise(400)
	t.write(crashBatch(round, 0, value)...)
	began := time.Now()
	t.write(crashBatch(round, 1, value)...)
	oneWrite := time.Since(began)
	t.sync()

	killed := make(chan struct{})
	killer := t.engine.Engine.(Killer)
	time.AfterFunc(time.Duration(t.random.Float64()*3*float64(oneWrite)), func() {
		killer.Kill()
		close(killed)
	})
	for number := 2; ; number++ {
		late := isClosed(killed)
		batch := crashBatch(round, number, value)
		unsynced = append(unsynced, batch)
		if t.engine.Write(t.ctx, batch) != nil {
			<-killed
			return unsynced
		}
		if late {
			failf("Write succeeded after the engine was killed")
		}
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// openAfterCrash retries for a while, because a database server may not yet have noticed that its client died.
func (t *checkRun) openAfterCrash() {
	patience := time.Now().Add(t.target.Timeout / 10)
	err := t.tryOpen()
	for errors.Is(err, core.ErrUnavailable) && time.Now().Before(patience) && t.ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
		err = t.tryOpen()
	}
	must(err, "Open")
}

// acceptIfWhole adds a batch to the model if all of it survived the crash, and fails if only part of it did.
func (t *checkRun) acceptIfWhole(batch []core.Mutation) {
	from, to := string(batch[0].Key), string(batch[len(batch)-1].Key)+"\x00"
	survivors := 0
	for _, bucket := range crashBuckets {
		survivors += len(t.scan(bucket, from, to))
	}
	switch survivors {
	case 0:
	case len(batch):
		t.model.apply(batch)
	default:
		failf("%d of one batch's %d keys are stored", survivors, len(batch))
	}
}
