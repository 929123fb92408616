// Package storefmt defines the bytes that a store writes: log entries, the rows in an engine, and snapshots.
// It does no I/O of its own, and knows nothing of the state in memory.
//
// Every later release must read these formats, and the release before this one shares a cluster with it.
// So the Go names here may change, but no CBOR key and no order of fields may, except under a new cluster version.
package storefmt

import (
	"errors"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/keelson-config/keelson/internal/errkind"
)

// The cluster version is the version of what a cluster writes: log entries, the engine's rows and snapshots.
// It is part of the replicated state, and the first byte of each entry, head and snapshot.
// A cluster starts at the first, and an UpgradeEntry raises it once every member supports a later one.
const (
	FirstClusterVersion = 1
	// MaxClusterVersion is the latest version that this release supports. Data of a later one is refused.
	MaxClusterVersion = 2
)

// Strings are encoded as CBOR byte strings, because a splice may cut a UTF-8 character in two.
// An unknown field is an error, so that data from a newer release is never read in part.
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

// decode names the data as what in its errors.
func decode(what string, data []byte, into any) error {
	err := decoding.Unmarshal(data, into)
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return newerFormat(what)
	}
	if err != nil {
		return errkind.Errorf(errkind.Corrupt, "%s is damaged: %v", what, err)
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
		return errkind.Errorf(errkind.Corrupt, "%s is damaged: it has no format version", what)
	case data[0] > MaxClusterVersion:
		return newerFormat(what)
	}
	return decode(what, data[1:], into)
}

func newerFormat(what string) error {
	return errkind.Errorf(errkind.NewerFormat, "%s was written by a newer release of Keelson; run that release", what)
}
