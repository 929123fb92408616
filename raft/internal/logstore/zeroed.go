package logstore

import waltypes "github.com/hashicorp/raft-wal/types"

const zeroedAhead = 512 << 10

var zeros [zeroedAhead]byte

// zeroedFile writes zeros a little ahead of the log. To sync a block that was only reserved, the
// file system must also journal that it is now in use, which takes longer than the data does.
// It relies on raft-wal's writing only at the end of what a segment holds.
type zeroedFile struct {
	waltypes.WritableFile
	zeroed int64
	size   int64 // What the segment has reserved.
}

func (f *zeroedFile) WriteAt(p []byte, offset int64) (int, error) {
	// An entry as large as the zeros would only be written twice.
	if end := offset + int64(len(p)); end > f.zeroed && end < f.size && len(p) < zeroedAhead/2 {
		ahead := min(zeroedAhead, f.size-end)
		if _, err := f.WritableFile.WriteAt(zeros[:ahead], end); err != nil {
			return 0, err
		}
		f.zeroed = end + ahead
	}
	return f.WritableFile.WriteAt(p, offset)
}
