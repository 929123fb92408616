package storefmt

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/keelson-config/keelson/internal/errkind"
)

// A snapshot starts with a preamble: snapshotMagic, and one byte of cluster version. Then comes a zstd stream of
// CBOR items: the head, each row, and a last row with no bucket. zstd's own checksum covers the stream, and the
// head's Checksum covers the rows.
const snapshotMagic = "keelson snapshot\n"

type snapshotRow struct {
	_      struct{} `cbor:",toarray"`
	Bucket string
	Key    []byte
	Value  []byte
}

// RowFunc is called with each row of a snapshot.
type RowFunc func(bucket string, key, value []byte) error

// WriteSnapshot writes a snapshot of head, and of the rows that eachRow passes to the function it is given.
// If those rows do not match the head's checksum, it returns ErrChecksum and leaves the snapshot unfinished.
func WriteSnapshot(to io.Writer, head *Head, eachRow func(RowFunc) error) error {
	if _, err := to.Write(append([]byte(snapshotMagic), head.Version)); err != nil {
		return err
	}
	compressed := must(zstd.NewWriter(to,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)))
	err := writeItems(compressed, head, eachRow)
	return errors.Join(err, compressed.Close())
}

func writeItems(to io.Writer, head *Head, eachRow func(RowFunc) error) error {
	items := encoding.NewEncoder(to)
	if err := items.Encode(head); err != nil {
		return err
	}
	var written Checksum
	err := eachRow(func(bucket string, key, value []byte) error {
		written.Add(SumRow(key, value))
		return items.Encode(&snapshotRow{Bucket: bucket, Key: key, Value: value})
	})
	if err != nil {
		return err
	}
	// The log is truncated once a snapshot exists, so a snapshot must never copy an engine's damage.
	if written != head.Checksum {
		return ErrChecksum
	}
	return items.Encode(&snapshotRow{})
}

// SnapshotReader reads a snapshot whose preamble has been accepted.
type SnapshotReader struct {
	source  io.Reader
	version byte
}

// OpenSnapshot checks the preamble, so that a caller can refuse a wrong file before it erases anything.
func OpenSnapshot(source io.Reader) (*SnapshotReader, error) {
	buffered := bufio.NewReader(source)
	version, err := readPreamble(buffered)
	if err != nil {
		return nil, err
	}
	return &SnapshotReader{source: buffered, version: version}, nil
}

// readPreamble returns the snapshot's cluster version.
func readPreamble(source io.Reader) (byte, error) {
	preamble := make([]byte, len(snapshotMagic)+1)
	_, err := io.ReadFull(source, preamble)
	magic, version := string(preamble[:len(snapshotMagic)]), preamble[len(snapshotMagic)]
	if err != nil || magic != snapshotMagic || version == 0 {
		return 0, errkind.Errorf(errkind.Corrupt, "this is not a Keelson snapshot or backup")
	}
	if version > MaxClusterVersion {
		return 0, newerFormat("the snapshot")
	}
	return version, nil
}

// ReadRows calls take with each row, whose slices take may keep, and returns the head.
// Damage may only show at the end, so the rows cannot be trusted until ReadRows has returned nil.
func (r *SnapshotReader) ReadRows(take RowFunc) (found Head, err error) {
	damaged := func(err error) error { return errkind.Errorf(errkind.Corrupt, "the snapshot is damaged: %v", err) }
	decompressed := must(zstd.NewReader(r.source, zstd.WithDecoderConcurrency(1)))
	defer decompressed.Close()
	items := decoding.NewDecoder(decompressed)
	if err := items.Decode(&found); err != nil {
		return found, damaged(err)
	}
	found.Version = r.version
	var read Checksum
	for {
		var row snapshotRow
		if err := items.Decode(&row); err != nil {
			return found, damaged(err)
		}
		if row.Bucket == "" {
			break
		}
		read.Add(SumRow(row.Key, row.Value))
		if err := take(row.Bucket, row.Key, row.Value); err != nil {
			return found, err
		}
	}
	// Reading to the end is what verifies the stream's checksum.
	if err := items.Skip(); !errors.Is(err, io.EOF) {
		return found, damaged(fmt.Errorf("it does not end after its last row: %w", err))
	}
	if read != found.Checksum {
		return found, damaged(errors.New("its rows do not add up to their checksum"))
	}
	return found, nil
}

// SnapshotInfo describes a snapshot.
type SnapshotInfo struct {
	// Index is that of the last log entry in it.
	Index     uint64
	Revision  uint64
	Documents int
}

// InspectSnapshot reads a whole snapshot, and returns a Corrupt error if any of it is damaged or missing.
func InspectSnapshot(source io.Reader) (info SnapshotInfo, err error) {
	snapshot, err := OpenSnapshot(source)
	if err != nil {
		return info, err
	}
	found, err := snapshot.ReadRows(func(bucket string, _, _ []byte) error {
		if isNamespace(bucket) {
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
