package fsm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/keelson-config/keelson/core"
)

// Compression says how an entry is compressed. Its value is stored in the entry's envelope.
type Compression byte

// The kinds of compression.
const (
	Uncompressed Compression = iota
	Gzip
	Zstd
)

// An envelope is the data of a Raft command. It holds the envelope's version, the Compression,
// an index that the leader knew to be committed, and then the store's entry.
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

// Encode wraps a store's entry in an envelope.
func Encode(entry []byte, compression Compression, committed uint64) []byte {
	if len(entry) == 0 {
		compression = Uncompressed
	}
	envelope := append(make([]byte, 0, envelopeHeader+len(entry)), envelopeVersion, byte(compression))
	envelope = binary.BigEndian.AppendUint64(envelope, committed)
	switch compression {
	case Zstd:
		return zstdEncoder().EncodeAll(entry, envelope)
	case Gzip:
		buffer := bytes.NewBuffer(envelope)
		writer := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		writer.Reset(buffer)
		_, _ = writer.Write(entry) // a Buffer cannot fail
		writer.Close()
		return buffer.Bytes()
	}
	return append(envelope, entry...)
}

// Decode unwraps an envelope.
func Decode(data []byte) (entry []byte, committed uint64, err error) {
	if len(data) < envelopeHeader {
		return nil, 0, errors.New("the entry is cut short")
	}
	if data[0] > envelopeVersion || Compression(data[1]) > Zstd {
		return nil, 0, core.Errorf(core.ErrNewerFormat,
			"the entry was written by a newer release of Keelson; run that release")
	}
	committed, entry = binary.BigEndian.Uint64(data[2:]), data[envelopeHeader:]
	switch Compression(data[1]) {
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
