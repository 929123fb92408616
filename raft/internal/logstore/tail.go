package logstore

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft-wal/segment"
	waltypes "github.com/hashicorp/raft-wal/types"
)

// A segment is a header and then frames, each with a header of its own and padded to a multiple of that header's size.
// An append is a frame for each entry, an index frame if it seals the segment, and a commit frame with their checksum.
// The tail is the last segment, which takes the appends.
const (
	segmentHeaderSize = 32
	frameHeaderSize   = 8
	indexSlotSize     = 4
)

// tailExtent says how much of a tail counts: everything up to the end of its last whole append.
type tailExtent struct {
	lastAppend, end int64  // The offsets at which that append starts and ends.
	entries         uint64 // The number of entries before end.
	indexStart      uint64 // The offset of the index's body, if that append sealed the segment.
	debrisEnd       int64  // The offset after the last byte that is not zero.
}

// scanTail finds the last whole append that leaves the tail with at most maxEntries. raft-wal's own scan would not do:
// it believes the index frame of an append that was torn, and cannot tell that a whole append was never synced.
func scanTail(data []byte, maxEntries uint64) tailExtent {
	var whole, next tailExtent // The first append starts at 0: it includes the segment's header.
	size := int64(len(data))
	for at := int64(segmentHeaderSize); at+frameHeaderSize <= size && next.entries <= maxEntries; {
		kind, value := data[at], binary.LittleEndian.Uint32(data[at+4:])
		body := at + frameHeaderSize
		paddedEnd := body + (int64(value)+frameHeaderSize-1)&^(frameHeaderSize-1)
		switch kind {
		case segment.FrameEntry:
			next.entries++
			at = paddedEnd
		case segment.FrameIndex:
			next.indexStart = uint64(body)
			at = paddedEnd
		case segment.FrameCommit:
			if value == crc32.Checksum(data[next.lastAppend:at], castagnoli) {
				whole = next
				whole.end = body
			}
			next = tailExtent{lastAppend: body, entries: next.entries}
			at = body
		default:
			at = size
		}
	}
	whole.debrisEnd = lengthWithoutZeros(data)
	return whole
}

// lengthWithoutZeros compares blocks first, since most of a young segment is zeros.
func lengthWithoutZeros(data []byte) int64 {
	const block = 4096
	for len(data) >= block && bytes.Equal(data[len(data)-block:], zeros[:block]) {
		data = data[:len(data)-block]
	}
	return int64(len(bytes.TrimRight(data, "\x00")))
}

// resumedTail shows raft-wal only the part of a tail that counts. The debris after it is erased by the next append
// and no sooner, so that a start which is refused leaves a damaged file as it was.
type resumedTail struct {
	waltypes.WritableFile
	end       atomic.Int64
	debrisEnd int64
}

func resumeTail(file waltypes.WritableFile, extent tailExtent) *resumedTail {
	tail := &resumedTail{WritableFile: file, debrisEnd: extent.debrisEnd}
	tail.end.Store(extent.end)
	return tail
}

func (t *resumedTail) ReadAt(p []byte, offset int64) (int, error) {
	left := max(t.end.Load()-offset, 0)
	if int64(len(p)) <= left {
		return t.WritableFile.ReadAt(p, offset)
	}
	n, err := t.WritableFile.ReadAt(p[:left], offset)
	if err == nil {
		err = io.EOF
	}
	return n, err
}

func (t *resumedTail) WriteAt(p []byte, offset int64) (int, error) {
	if t.debrisEnd > offset {
		// With a sync of its own, so that no crash leaves old frames behind new ones.
		if _, err := t.WritableFile.WriteAt(make([]byte, t.debrisEnd-offset), offset); err != nil {
			return 0, err
		}
		if err := t.Sync(); err != nil {
			return 0, err
		}
		t.debrisEnd = 0
	}
	n, err := t.WritableFile.WriteAt(p, offset)
	t.end.Store(offset + int64(n))
	return n, err
}
