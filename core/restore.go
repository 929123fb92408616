package core

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// restoreBatchSize bounds the memory that Restore needs beside the state itself.
const restoreBatchSize = 2 << 20

// SnapshotInfo describes a snapshot.
type SnapshotInfo struct {
	// Index is that of the last log entry in it.
	Index     uint64
	Revision  uint64
	Documents int
}

// InspectSnapshot reads a whole snapshot, and returns ErrCorrupt if any of it is damaged or missing.
func InspectSnapshot(source io.Reader) (info SnapshotInfo, err error) {
	buffered := bufio.NewReader(source)
	if _, err := readPreamble(buffered); err != nil {
		return info, err
	}
	found, err := readSnapshot(buffered, func(row *snapshotRow) error {
		if CheckNamespace(row.Bucket) == nil {
			info.Documents++
		}
		return nil
	})
	info.Index, info.Revision = found.Index, found.Revision
	return info, err
}

// IsSnapshot reports whether a stream begins as a snapshot does.
func IsSnapshot(source io.Reader) bool {
	_, err := readPreamble(source)
	return err == nil
}

// readPreamble returns the snapshot's cluster version.
func readPreamble(source io.Reader) (byte, error) {
	preamble := make([]byte, len(snapshotMagic)+1)
	if _, err := io.ReadFull(source, preamble); err != nil || string(preamble[:len(snapshotMagic)]) != snapshotMagic || preamble[len(snapshotMagic)] == 0 {
		return 0, Errorf(ErrCorrupt, "this is not a Keelson snapshot or backup")
	}
	version := preamble[len(snapshotMagic)]
	if version > MaxClusterVersion {
		return 0, newerFormat("the snapshot")
	}
	return version, nil
}

// readSnapshot reads what follows the preamble.
func readSnapshot(source io.Reader, take func(*snapshotRow) error) (found head, err error) {
	damaged := func(err error) error { return Errorf(ErrCorrupt, "the snapshot is damaged: %v", err) }
	decompressed := must(zstd.NewReader(source, zstd.WithDecoderConcurrency(1)))
	defer decompressed.Close()
	items := decoding.NewDecoder(decompressed)
	if err := items.Decode(&found); err != nil {
		return found, damaged(err)
	}
	var read tally
	for {
		var row snapshotRow
		if err := items.Decode(&row); err != nil {
			return found, damaged(err)
		}
		if row.Bucket == "" {
			break
		}
		read.add(weigh(row.Key, row.Value))
		if err := take(&row); err != nil {
			return found, err
		}
	}
	// Reading to the end is what verifies the stream's checksum.
	if err := items.Skip(); !errors.Is(err, io.EOF) {
		return found, damaged(fmt.Errorf("it does not end after its last row: %w", err))
	}
	if read != found.Tally {
		return found, damaged(errors.New("its rows do not add up to their checksum"))
	}
	return found, nil
}

func (m *manager) Restore(ctx context.Context, source io.Reader) error {
	m.driving.Lock()
	defer m.driving.Unlock()
	if m.embedded() && m.Revision() > 0 {
		return Errorf(ErrInvalid, "an embedded store restores a snapshot only while it is empty")
	}
	buffered := bufio.NewReader(source)
	version, err := readPreamble(buffered)
	if err != nil {
		return err
	}
	return m.replaceWorking("restore a snapshot", func() (*state, error) {
		if _, err := m.erase(ctx); err != nil {
			return nil, err
		}
		restored, err := m.fill(ctx, buffered, version)
		if err != nil {
			_, eraseErr := m.erase(ctx)
			return nil, errors.Join(err, eraseErr)
		}
		return restored, nil
	})
}

// fill writes the head last, so that a half restored engine is never trusted.
func (m *manager) fill(ctx context.Context, source io.Reader, version byte) (*state, error) {
	var batch []Mutation
	size := 0
	restored, err := readSnapshot(source, func(row *snapshotRow) (err error) {
		batch = append(batch, Mutation{Bucket: row.Bucket, Key: row.Key, Value: row.Value})
		if size += len(row.Key) + len(row.Value); size >= restoreBatchSize {
			err = m.engine.Write(ctx, batch)
			batch, size = nil, 0
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	restored.Owner, restored.Version = m.log.NodeID(), version
	if err := m.engine.Write(ctx, append(batch, restored.row())); err != nil {
		return nil, err
	}
	if err := m.engine.Sync(ctx); err != nil {
		return nil, err
	}
	return load(ctx, m.engine, restored)
}
