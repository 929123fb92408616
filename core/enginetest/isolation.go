package enginetest

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/keelson-config/keelson/core"
)

func checkScanIsolation(t *checkRun) {
	// More data than an engine is likely to fetch ahead.
	const keys = 1500
	change := func(round int) {
		batch := fill("a", keys, numbered(round)+t.noise(1000))
		for i := range batch {
			batch[i].Delete = i%5 == round
		}
		t.write(append(batch, put("a", "added-"+numbered(round), "v"))...)
	}

	change(0)
	oldest := t.model.scan("a", "", "")
	t.withScan("a", "", "", func(unread core.Iterator) {
		change(1)
		older := t.model.scan("a", "", "")
		t.withScan("a", "", "", func(begun core.Iterator) {
			if !begun.Next() {
				failf("Scan of a full bucket returned nothing; Err is %v", begun.Err())
			}
			t.withScan("a", "", "", func(abandoned core.Iterator) { abandoned.Next() })
			change(2)
			t.sync()
			t.expectAll()
			expectPairs("an iterator that was read partly before a Write", drain(begun), older[1:])
		})
		change(3)
		expectPairs("an iterator that was opened before a Write and read after it", drain(unread), oldest)
	})

	t.withScan("new", "", "", func(iterator core.Iterator) {
		t.write(put("new", "k", "v"))
		expectPairs("an iterator that was opened before its bucket's first Write", drain(iterator), nil)
	})
}

// reading repeats read, and counts, for as long as the writer beside it runs.
func reading(reads *atomic.Int64, read func()) func(context.Context) {
	return func(running context.Context) {
		for running.Err() == nil {
			read()
			reads.Add(1)
			runtime.Gosched()
		}
	}
}

// writing calls write with rising rounds until both sides have had enough turns.
func writing(reads *atomic.Int64, write func(round int)) func(context.Context) {
	const enoughRounds, enoughReads = 60, 300
	return func(running context.Context) {
		for round := 1; running.Err() == nil && (round <= enoughRounds || reads.Load() < enoughReads); round++ {
			write(round)
			runtime.Gosched() // On one core, each read would otherwise wait for a whole time slice.
		}
	}
}

func checkBatchAtomicity(t *checkRun) {
	const keys = 40
	stamp := func(round int) {
		t.write(slices.Concat(fill("a", keys, numbered(round)), fill("b", keys, numbered(round)))...)
	}
	scanIsWhole := func() {
		pairs := t.scan("a", "", "")
		if len(pairs) != keys {
			failf("Scan found %d keys while batches replaced all %d", len(pairs), keys)
		}
		for _, other := range pairs {
			if other.value != pairs[0].value {
				failf("one Scan saw values of batch %s and of batch %s, though each batch sets every key",
					pairs[0].value, other.value)
			}
		}
	}
	neverOlder := func(first, second string) {
		earlier, _ := t.get(first, numbered(0))
		if later, _ := t.get(second, numbered(0)); later < earlier {
			failf("Get saw batch %s in bucket %s, and then the older batch %q in bucket %s, "+
				"though each batch writes both",
				earlier, first, later, second)
		}
	}

	stamp(0)
	var reads atomic.Int64
	t.together(writing(&reads, stamp), reading(&reads, scanIsWhole), reading(&reads, func() {
		neverOlder("a", "b")
		neverOlder("b", "a")
	}))
	t.expectAll()
}

func checkConcurrency(t *checkRun) {
	// Each round starts a bucket or adds to one, and moves one key forward.
	bucketOf := func(round int) string { return "bucket-" + numbered(round%8) }
	var reads, acknowledged atomic.Int64
	write := func(round int) {
		t.write(put(bucketOf(round), numbered(round), "v"), put("a", "round", numbered(round)))
		acknowledged.Store(int64(round))
		if round%20 == 0 {
			t.sync()
		}
	}
	read := func() {
		round := int(acknowledged.Load())
		if seen, _ := t.get("a", "round"); seen < numbered(round) {
			failf("Get returned the value of Write %q after Write %s had returned", seen, numbered(round))
		}
		bucket, from, to := bucketOf(round), numbered(round), numbered(round+1)
		expectPairs(describe("Scan", bucket, from, to), t.scan(bucket, from, to), []pair{{from, "v"}})
	}

	write(0)
	readers := slices.Repeat([]func(context.Context){reading(&reads, read)}, 6)
	t.together(append(readers, writing(&reads, write))...)
	t.expectAll()
}
