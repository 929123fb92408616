package logstore

import (
	"encoding/binary"
	"hash/crc32"
	"os"

	"github.com/hashicorp/raft-wal/segment"
)

// The sizes of a segment's header and of a frame's. A frame's body is padded to a multiple of the latter.
const segmentHeaderSize, frameHeaderSize = 32, 8

// dropTornIndex hides an append that began to seal a segment and was cut off, as by a power cut.
// raft-wal drops its entries but believes its index, and would then look up every entry in that.
func dropTornIndex(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The first append includes the segment's header.
	appendStart, wholeEnd, lastIndex := 0, segmentHeaderSize, 0
	for at := segmentHeaderSize; at+frameHeaderSize <= len(data) && data[at] != segment.FrameInvalid; at += frameHeaderSize {
		value := binary.LittleEndian.Uint32(data[at+4:])
		if data[at] == segment.FrameCommit {
			if value == crc32.Checksum(data[appendStart:at], castagnoli) {
				wholeEnd = at + frameHeaderSize
			}
			appendStart = at + frameHeaderSize
			continue
		}
		if data[at] == segment.FrameIndex {
			lastIndex = at
		}
		at += (int(value) + frameHeaderSize - 1) &^ (frameHeaderSize - 1)
	}
	if lastIndex < wholeEnd {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	// An empty header ends the segment. It needs no sync: the next start would write it again.
	_, err = file.WriteAt(make([]byte, frameHeaderSize), int64(wholeEnd))
	return err
}
