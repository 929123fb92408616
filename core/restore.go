package core

import (
	"context"
	"errors"
	"io"

	"github.com/keelson-config/keelson/internal/storefmt"
)

// restoreBatchSize bounds the memory that Restore needs beside the state itself.
const restoreBatchSize = 2 << 20

func (m *manager) Restore(ctx context.Context, source io.Reader) error {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if m.embedded && m.Revision() > 0 {
		return Errorf(ErrInvalid, "an embedded store restores a snapshot only while it is empty")
	}
	rows, err := storefmt.OpenSnapshot(source)
	if err != nil {
		return err
	}
	return m.replaceWorking("restore a snapshot", func() (*state, error) {
		if _, err := m.erase(ctx); err != nil {
			return nil, err
		}
		restored, err := fillEngine(ctx, m.engine, rows, m.log.NodeID())
		if err != nil {
			_, eraseErr := m.erase(ctx)
			return nil, errors.Join(err, eraseErr)
		}
		return restored, nil
	})
}

// fillEngine copies a snapshot into an empty engine, and loads the result.
// It writes the head last, so that an engine that was only half restored is never trusted.
func fillEngine(ctx context.Context, engine *openEngine, rows *storefmt.SnapshotReader, owner string) (*state, error) {
	var batch []Mutation
	size := 0
	head, err := rows.ReadRows(func(bucket string, key, value []byte) (err error) {
		batch = append(batch, Mutation{Bucket: bucket, Key: key, Value: value})
		size += len(key) + len(value)
		if size >= restoreBatchSize {
			err = engine.Write(ctx, batch)
			batch, size = nil, 0
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	head.Owner = owner
	if err := engine.Write(ctx, append(batch, headRow(&head))); err != nil {
		return nil, err
	}
	if err := engine.Sync(ctx); err != nil {
		return nil, err
	}
	return load(ctx, engine, head)
}
