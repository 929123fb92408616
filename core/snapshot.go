package core

import (
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A snapshot is snapshotMagic, one byte of format version, and a zstd stream of
// CBOR items: the head, each row, and a row with no bucket. The zstd checksum
// covers the stream, and the head's tally covers the rows.
const snapshotMagic = "keelson snapshot\n"

type snapshotRow struct {
	_      struct{} `cbor:",toarray"`
	Bucket string
	Key    []byte
	Value  []byte
}

// snapshot takes texts from memory, which saves holding a cursor on every namespace.
type snapshot struct {
	manager *manager
	engine  *openEngine
	head    head
	docs    []*Document
	cursors []*cursor
}

func (m *manager) Snapshot(ctx context.Context) (Snapshot, error) {
	m.driving.Lock()
	defer m.driving.Unlock()
	if err := m.usable(); err != nil {
		return nil, err
	}
	taken := &snapshot{manager: m, engine: m.engine, head: m.working.head, docs: make([]*Document, 0, m.working.live.Len())}
	taken.head.Owner = ""
	m.working.live.Ascend(func(id DocID) bool {
		taken.docs = append(taken.docs, m.working.document(id))
		return true
	})
	// Stamps go first, so that a half restored engine holds no text that load would overlook.
	for _, bucket := range []string{versionBucket, historyBucket, recordBucket, receiptBucket} {
		rows, err := m.engine.scan(ctx, bucket)
		if err != nil {
			taken.Close()
			return nil, m.failRead(ctx, "scan", err)
		}
		taken.cursors = append(taken.cursors, rows)
	}
	return taken, nil
}

func (s *snapshot) Close() {
	for _, rows := range s.cursors {
		rows.close()
	}
	s.cursors = nil
}

func (s *snapshot) WriteTo(w io.Writer) (int64, error) {
	counted := &countingWriter{w: w}
	if _, err := counted.Write(append([]byte(snapshotMagic), s.head.Version)); err != nil {
		return counted.n, err
	}
	compressed := must(zstd.NewWriter(counted, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)))
	err := errors.Join(s.writeItems(compressed), compressed.Close())
	// The writer's own error may be of any kind, and is not the engine's.
	if errors.Is(err, ErrCorrupt) && !counted.failed {
		s.manager.reportDamage(s.engine, err)
	}
	return counted.n, err
}

func (s *snapshot) writeItems(w io.Writer) error {
	items := encoding.NewEncoder(w)
	if err := items.Encode(&s.head); err != nil {
		return err
	}
	var written tally
	write := func(bucket string, key, value []byte) error {
		written.add(weigh(key, value))
		return items.Encode(&snapshotRow{Bucket: bucket, Key: key, Value: value})
	}
	for _, rows := range s.cursors {
		if err := rows.each(func(key, value []byte) error { return write(rows.bucket, key, value) }); err != nil {
			return err
		}
	}
	for _, doc := range s.docs {
		if err := write(doc.ID.Namespace, []byte(doc.ID.DataID), []byte(doc.Text)); err != nil {
			return err
		}
	}
	// The log is truncated on the strength of this snapshot, so it must not inherit damage.
	if written != s.head.Tally {
		return errRowsDiffer
	}
	return items.Encode(&snapshotRow{})
}

type countingWriter struct {
	w      io.Writer
	n      int64
	failed bool
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)
	c.failed = c.failed || err != nil
	return n, err
}
