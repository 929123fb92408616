package core

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A snapshot is snapshotMagic, one byte of format version, and a zstd stream of
// CBOR items: the head, each row, and a row with no bucket. The zstd checksum
// covers the stream, and the head's tally covers the rows.
const snapshotMagic = "keelson snapshot\n"

// restoreBatchSize bounds the memory that Restore needs beside the state itself.
const restoreBatchSize = 2 << 20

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
			return nil, m.fail("scan", err)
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
	if _, err := counted.Write(append([]byte(snapshotMagic), formatVersion)); err != nil {
		return counted.n, err
	}
	compressed := must(zstd.NewWriter(counted, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)))
	err := errors.Join(s.writeItems(compressed), compressed.Close())
	if errors.Is(err, ErrCorrupt) {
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
	w io.Writer
	n int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)
	return n, err
}

func (m *manager) Restore(ctx context.Context, source io.Reader) error {
	m.driving.Lock()
	defer m.driving.Unlock()
	if m.embedded() && m.Revision() > 0 {
		return Errorf(ErrInvalid, "an embedded store restores a snapshot only while it is empty")
	}
	buffered := bufio.NewReader(source)
	preamble := make([]byte, len(snapshotMagic)+1)
	if _, err := io.ReadFull(buffered, preamble); err != nil || string(preamble[:len(snapshotMagic)]) != snapshotMagic || preamble[len(snapshotMagic)] == 0 {
		return Errorf(ErrCorrupt, "this is not a Keelson snapshot")
	}
	if preamble[len(snapshotMagic)] > formatVersion {
		return newerFormat("the snapshot")
	}
	decompressed := must(zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1)))
	defer decompressed.Close()

	return m.replaceWorking("restore a snapshot", func() (*state, error) {
		if _, err := m.erase(ctx); err != nil {
			return nil, err
		}
		restored, err := m.fill(ctx, decompressed)
		if err != nil {
			_, eraseErr := m.erase(ctx)
			return nil, errors.Join(err, eraseErr)
		}
		return restored, nil
	})
}

// fill writes the head last, so that a half restored engine is never trusted.
func (m *manager) fill(ctx context.Context, source io.Reader) (*state, error) {
	damaged := func(err error) error { return Errorf(ErrCorrupt, "the snapshot is damaged: %v", err) }
	items := decoding.NewDecoder(source)
	var restored head
	if err := items.Decode(&restored); err != nil {
		return nil, damaged(err)
	}
	restored.Owner = m.log.Owner()

	var batch []Mutation
	for size := 0; ; {
		var row snapshotRow
		if err := items.Decode(&row); err != nil {
			return nil, damaged(err)
		}
		if row.Bucket == "" {
			break
		}
		batch = append(batch, Mutation{Bucket: row.Bucket, Key: row.Key, Value: row.Value})
		if size += len(row.Key) + len(row.Value); size >= restoreBatchSize {
			if err := m.engine.Write(ctx, batch); err != nil {
				return nil, err
			}
			batch, size = nil, 0
		}
	}
	// Reading to the end is what verifies the checksum.
	if err := items.Skip(); !errors.Is(err, io.EOF) {
		return nil, damaged(fmt.Errorf("it does not end after its last row: %w", err))
	}
	if err := m.engine.Write(ctx, append(batch, restored.row())); err != nil {
		return nil, err
	}
	if err := m.engine.Sync(ctx); err != nil {
		return nil, err
	}
	return load(ctx, m.engine, restored)
}
