package core

import (
	"context"
	"errors"
	"io"

	"github.com/keelson-config/keelson/internal/storefmt"
)

// snapshot is the state at one index. Texts come from memory, which saves holding a cursor on every namespace.
// All other rows come from cursors on the engine.
type snapshot struct {
	head    storefmt.Head
	docs    []*Document
	cursors []*cursor
	// onDamage is called if the engine's rows turn out to be damaged.
	onDamage func(error)
}

func (m *manager) Snapshot(ctx context.Context) (Snapshot, error) {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if err := m.usable(); err != nil {
		return nil, err
	}
	engine := m.engine
	taken := &snapshot{
		head:     m.working.head,
		docs:     make([]*Document, 0, m.working.live.Len()),
		onDamage: func(err error) { m.reportDamage(engine, err) },
	}
	taken.head.Owner = ""
	m.working.live.Ascend(func(id DocID) bool {
		taken.docs = append(taken.docs, m.working.document(id))
		return true
	})
	// Metadata goes first. load finds namespaces through it, and would overlook a text that an
	// interrupted restore had written without it.
	buckets := []string{storefmt.VersionBucket, storefmt.HistoryBucket, storefmt.RecordBucket, storefmt.ReceiptBucket}
	for _, bucket := range buckets {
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
	err := storefmt.WriteSnapshot(counted, &s.head, s.eachRow)
	// An error from the writer may be of any kind, even ErrCorrupt, and says nothing about the engine.
	if errors.Is(err, ErrCorrupt) && !counted.failed {
		s.onDamage(err)
	}
	return counted.n, err
}

func (s *snapshot) eachRow(write storefmt.RowFunc) error {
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
	return nil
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
