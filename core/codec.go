package core

import (
	"errors"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// formatVersion is the version of the log entries, engine layout and snapshots
// that this release writes. Data with a higher one is refused.
const formatVersion = 1

// Strings travel as CBOR byte strings, because a splice may cut a character in two.
// A field that this release does not know is an error, so that nothing is half read.
var (
	encoding = must(cbor.EncOptions{String: cbor.StringToByteString}.EncMode())
	decoding = must(cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		ExtraReturnErrors:  cbor.ExtraDecErrorUnknownField,
		MaxArrayElements:   math.MaxInt32,
	}.DecMode())
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// encode cannot fail: it is given only this package's plain structs.
func encode(value any) []byte { return must(encoding.Marshal(value)) }

func decode(what string, data []byte, into any) error {
	err := decoding.Unmarshal(data, into)
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return newerFormat(what)
	}
	if err != nil {
		return Errorf(ErrCorrupt, "%s is damaged: %v", what, err)
	}
	return nil
}

// encodeVersioned puts the format version in the first byte.
func encodeVersioned(value any) []byte { return append([]byte{formatVersion}, encode(value)...) }

func decodeVersioned(what string, data []byte, into any) error {
	switch {
	case len(data) == 0 || data[0] == 0:
		return Errorf(ErrCorrupt, "%s is damaged: it has no format version", what)
	case data[0] > formatVersion:
		return newerFormat(what)
	}
	return decode(what, data[1:], into)
}

func newerFormat(what string) error {
	return Errorf(ErrNewerFormat, "%s was written by a newer release of Keelson; run that release", what)
}
