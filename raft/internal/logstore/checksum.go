package logstore

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	hashiraft "github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
)

// checkedLog stores a checksum with each entry. raft-wal verifies only its last append, and only at start.
type checkedLog struct{ *wal.WAL }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(entry *hashiraft.Log) []byte {
	header := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 17), entry.Index), entry.Term)
	sum := crc32.Update(crc32.Checksum(append(header, byte(entry.Type)), castagnoli), castagnoli, entry.Data)
	return binary.BigEndian.AppendUint32(header[:0], sum)
}

func (l checkedLog) StoreLog(entry *hashiraft.Log) error { return l.StoreLogs([]*hashiraft.Log{entry}) }

func (l checkedLog) StoreLogs(entries []*hashiraft.Log) error {
	sealed := make([]*hashiraft.Log, len(entries))
	for i, entry := range entries {
		sealed[i] = new(*entry)
		sealed[i].Extensions = checksum(entry)
	}
	return l.WAL.StoreLogs(sealed)
}

var errEntryDamaged = errors.New("it is damaged: it does not match its checksum")

func (l checkedLog) GetLog(index uint64, entry *hashiraft.Log) error {
	// raft-wal goes on serving truncated entries for as long as they are in its newest segment.
	if first, err := l.FirstIndex(); err == nil && index < first {
		return hashiraft.ErrLogNotFound
	}
	if err := l.WAL.GetLog(index, entry); err != nil {
		return err
	}
	if entry.Index != index || !slices.Equal(entry.Extensions, checksum(entry)) {
		return errEntryDamaged
	}
	entry.Extensions = nil
	return nil
}
