package core

import (
	"errors"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// The cluster version is the version of what a cluster writes: log entries, the engine's rows and snapshots.
// It is part of the replicated state, and the first byte of each entry, head and snapshot.
// A cluster starts at the first, and an UpgradeEntry raises it once every member speaks a later one.
const (
	FirstClusterVersion = 1
	// MaxClusterVersion is the latest that this release speaks. Data of a later one is refused.
	MaxClusterVersion = 2
)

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

// encodeVersioned puts the cluster version in the first byte.
func encodeVersioned(version byte, value any) []byte {
	return append([]byte{version}, encode(value)...)
}

func decodeVersioned(what string, data []byte, into any) error {
	switch {
	case len(data) == 0 || data[0] == 0:
		return Errorf(ErrCorrupt, "%s is damaged: it has no format version", what)
	case data[0] > MaxClusterVersion:
		return newerFormat(what)
	}
	return decode(what, data[1:], into)
}

func newerFormat(what string) error {
	return Errorf(ErrNewerFormat, "%s was written by a newer release of Keelson; run that release", what)
}
