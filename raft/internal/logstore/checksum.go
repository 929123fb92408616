package logstore

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	hashiraft "github.com/hashicorp/raft"
)

// Each entry is stored with a checksum in its Extensions. raft-wal verifies only its last append, and only at start.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var errEntryDamaged = errors.New("it is damaged: it does not match its checksum")

func checksum(entry *hashiraft.Log) []byte {
	header := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 17), entry.Index), entry.Term)
	sum := crc32.Update(crc32.Checksum(append(header, byte(entry.Type)), castagnoli), castagnoli, entry.Data)
	return binary.BigEndian.AppendUint32(header[:0], sum)
}

func withChecksums(entries []*hashiraft.Log) []*hashiraft.Log {
	summed := make([]*hashiraft.Log, len(entries))
	for i, entry := range entries {
		summed[i] = new(*entry)
		summed[i].Extensions = checksum(entry)
	}
	return summed
}

// stripChecksum verifies an entry that was read for the given index, and takes its checksum off.
func stripChecksum(index uint64, entry *hashiraft.Log) error {
	if entry.Index != index || !slices.Equal(entry.Extensions, checksum(entry)) {
		return errEntryDamaged
	}
	entry.Extensions = nil
	return nil
}
