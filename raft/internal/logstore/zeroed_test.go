package logstore

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestZerosNeverTouchWhatASegmentHolds(t *testing.T) {
	t.Parallel()
	const size = 3 * zeroedAhead
	dir, files, random := t.TempDir(), &systemFiles{}, rand.New(rand.NewPCG(1, 1))
	file := &zeroedFile{WritableFile: must(files.Create(dir, "segment", size)), size: size}
	var written []byte
	for len(written) < size-zeroedAhead/4 {
		if random.IntN(20) == 0 {
			must(0, file.Close())
			file = &zeroedFile{WritableFile: must(files.OpenWriter(dir, "segment")), size: size}
		}
		entry := bytes.Repeat([]byte{byte(1 + random.IntN(255))}, 1+random.IntN(1<<random.IntN(17)))
		must(file.WriteAt(entry, int64(len(written))))
		written = append(written, entry...)
	}
	must(0, file.Close())
	if !bytes.Equal(must(os.ReadFile(filepath.Join(dir, "segment"))), append(written, make([]byte, size-len(written))...)) {
		t.Fatal("the segment is not its entries, and then zeros to its reserved size")
	}
}
