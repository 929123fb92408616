package raft

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/keelson-config/keelson/core"
)

// Compressor names how log entries are packed. Each entry says how it was, so nodes may differ.
type Compressor string

// The compressors.
const (
	NoCompressor Compressor = "none"
	Gzip         Compressor = "gzip"
	Zstd         Compressor = "zstd"
)

// Compressors lists them all. The log stores a position in this list.
var Compressors = []Compressor{NoCompressor, Gzip, Zstd}

// An envelope is the data of a Raft command: its format version, its compressor,
// an index that the leader knew to be committed, and the store's entry.
const (
	envelopeVersion = 1
	envelopeHeader  = 1 + 1 + 8
)

// The constructors fail only for bad options.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	})
	gzipWriters = sync.Pool{New: func() any {
		writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
		return writer
	}}
)

func seal(entry []byte, compressor Compressor, committed uint64) []byte {
	if len(entry) == 0 {
		compressor = NoCompressor
	}
	sealed := append(make([]byte, 0, envelopeHeader+len(entry)), envelopeVersion, byte(slices.Index(Compressors, compressor)))
	sealed = binary.BigEndian.AppendUint64(sealed, committed)
	switch compressor {
	case Zstd:
		return zstdEncoder().EncodeAll(entry, sealed)
	case Gzip:
		buffer := bytes.NewBuffer(sealed)
		writer := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		writer.Reset(buffer)
		_, _ = writer.Write(entry) // a Buffer cannot fail
		writer.Close()
		return buffer.Bytes()
	}
	return append(sealed, entry...)
}

func unseal(data []byte) (entry []byte, committed uint64, err error) {
	if len(data) < envelopeHeader {
		return nil, 0, errors.New("the entry is cut short")
	}
	if data[0] > envelopeVersion || int(data[1]) >= len(Compressors) {
		return nil, 0, core.Errorf(core.ErrNewerFormat, "the entry was written by a newer release of Keelson; run that release")
	}
	committed, entry = binary.BigEndian.Uint64(data[2:]), data[envelopeHeader:]
	switch Compressors[data[1]] {
	case Zstd:
		entry, err = zstdDecoder().DecodeAll(entry, nil)
	case Gzip:
		var reader io.Reader
		if reader, err = gzip.NewReader(bytes.NewReader(entry)); err == nil {
			entry, err = io.ReadAll(reader)
		}
	}
	return entry, committed, err
}
