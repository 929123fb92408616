package enginebench

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// dataSet is one kind of content, and the workloads that run on it in turn.
type dataSet struct {
	name      string
	shape     shape
	workloads []workload
}

// workload times its calls on a stopwatch. One that times none does not apply.
type workload struct {
	name string
	run  func(*benchRun, context.Context, *stopwatch) error
}

var (
	write    = workload{"write", (*benchRun).write}
	read     = workload{"read", (*benchRun).read}
	scan     = workload{"scan", (*benchRun).scan}
	history  = workload{"history", (*benchRun).history}
	reopen   = workload{"reopen", (*benchRun).reopen}
	snapshot = workload{"snapshot", (*benchRun).snapshot}
	restore  = workload{"restore", (*benchRun).restore}

	dataSets = []dataSet{
		{"small", shape{buckets: 8, rows: 40_000, valueSize: 256, batch: 64, reads: 10_000},
			[]workload{write, read, scan, history, reopen, snapshot, restore}},
		{"namespaces", shape{buckets: 1000, rows: 4000, valueSize: 256, batch: 64, reads: 4000},
			[]workload{write, read, reopen}},
		{"large", shape{buckets: 1, rows: 24, valueSize: 1 << 20, batch: 1, reads: 100},
			[]workload{write, read, reopen}},
	}
)

const (
	scanRows = 100
	// readsPerScan sets the number of scans by that of reads.
	readsPerScan = 10
	// repeats is how often the workloads run that take the whole store in one call.
	repeats = 3
)

func (t *benchRun) write(ctx context.Context, watch *stopwatch) error {
	rows := slices.Concat(t.buckets...)
	for _, first := range []bool{true, false} {
		t.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for batch := range slices.Chunk(rows, t.shape.batch) {
			if first {
				batch = slices.Clone(batch)
				for i := range batch {
					batch[i].value = batch[i].earlier
				}
			}
			if err := watch.time(ctx, len(batch), func() error { return t.store.write(ctx, batch) }); err != nil {
				return err
			}
		}
	}
	return t.verify(ctx)
}

func (t *benchRun) read(ctx context.Context, watch *stopwatch) error {
	return t.readAtRandom(ctx, watch, t.store.read)
}

func (t *benchRun) history(ctx context.Context, watch *stopwatch) error {
	manager, keepsHistory := t.store.(*managerStore)
	if !keepsHistory {
		return nil
	}
	return t.readAtRandom(ctx, watch, manager.readEarlier)
}

func (t *benchRun) readAtRandom(ctx context.Context, watch *stopwatch, read func(context.Context, *row) error) error {
	for watch.wantsMore(t.shape.reads) {
		rows := t.anyBucket()
		want := &rows[t.random.IntN(len(rows))]
		if err := watch.time(ctx, 1, func() error { return read(ctx, want) }); err != nil {
			return err
		}
	}
	return nil
}

func (t *benchRun) anyBucket() []row { return t.buckets[t.random.IntN(len(t.buckets))] }

func (t *benchRun) scan(ctx context.Context, watch *stopwatch) error {
	for watch.wantsMore(max(1, t.shape.reads/readsPerScan)) {
		rows := t.anyBucket()
		count := min(scanRows, len(rows))
		want := rows[t.random.IntN(len(rows)-count+1):][:count]
		from, to := want[0].key, want[count-1].key+"\x00"
		if err := watch.time(ctx, count, func() error { return t.store.scan(ctx, from, to, want) }); err != nil {
			return err
		}
	}
	return nil
}

// reopen also measures the disk, while the engine is closed and its files hold still.
func (t *benchRun) reopen(ctx context.Context, watch *stopwatch) error {
	if t.volatile {
		return t.measureDisk()
	}
	for range repeats {
		if err := errors.Join(t.notePluginMemory(), t.store.close(), t.measureDisk()); err != nil {
			return err
		}
		if err := watch.time(ctx, t.shape.rows, func() error { return t.store.open(ctx) }); err != nil {
			return err
		}
		if err := t.verify(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *benchRun) snapshotPath() string { return filepath.Join(t.job.Dir, "snapshot") }

// snapshot is checked by the restore that follows.
func (t *benchRun) snapshot(ctx context.Context, watch *stopwatch) error {
	for range repeats {
		file, err := os.Create(t.snapshotPath())
		if err != nil {
			return err
		}
		buffered := bufio.NewWriterSize(file, 1<<16)
		err = watch.time(ctx, t.shape.rows, func() error {
			return errors.Join(t.store.snapshot(ctx, buffered), buffered.Flush())
		})
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *benchRun) restore(ctx context.Context, watch *stopwatch) error {
	for range repeats {
		if err := errors.Join(t.notePluginMemory(), t.store.destroy()); err != nil {
			return err
		}
		if err := t.open(ctx); err != nil {
			return err
		}
		file, err := os.Open(t.snapshotPath())
		if err != nil {
			return err
		}
		err = watch.time(ctx, t.shape.rows, func() error { return t.store.restore(ctx, file) })
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if err := t.verify(ctx); err != nil {
			return err
		}
	}
	return nil
}

// verify compares the whole store with what was written. It is not timed.
func (t *benchRun) verify(ctx context.Context) error {
	for _, rows := range t.buckets {
		if err := t.store.scan(ctx, "", "", rows); err != nil {
			return err
		}
	}
	return nil
}
