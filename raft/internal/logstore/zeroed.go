package logstore

import waltypes "github.com/hashicorp/raft-wal/types"

// zeroedFiles writes zeros a little ahead of the log. To sync a block that was only reserved, the
// file system must also journal that it is now in use, which takes longer than the data does.
type zeroedFiles struct {
	waltypes.VFS
	// size is what a segment has reserved.
	size int64
}

const zeroedAhead = 512 << 10

var zeros [zeroedAhead]byte

// zeroedFile relies on raft-wal's writing only at the end of what a segment holds.
type zeroedFile struct {
	waltypes.WritableFile
	zeroed, size int64
}

func (z zeroedFiles) Create(dir, name string, size uint64) (waltypes.WritableFile, error) {
	file, err := z.VFS.Create(dir, name, size)
	return &zeroedFile{WritableFile: file, size: z.size}, err
}

func (z zeroedFiles) OpenWriter(dir, name string) (waltypes.WritableFile, error) {
	file, err := z.VFS.OpenWriter(dir, name)
	return &zeroedFile{WritableFile: file, size: z.size}, err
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
