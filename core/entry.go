package core

import (
	"errors"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

// ErrStaleEntry is Apply's answer to an entry prepared against an older state.
// Nothing changed; prepare the writes again.
var ErrStaleEntry = errors.New("the entry was prepared against an older state")

// entry is what the log replicates: finished text changes, with the leader's clock and
// settings, so that applying it needs no parser and gives the same state everywhere.
type entry struct {
	// Base is the revision that the entry was prepared against.
	// Its commits take the revisions that follow.
	Base      uint64   `cbor:"1,keyasint"`
	UnixMilli int64    `cbor:"2,keyasint"`
	History   int      `cbor:"3,keyasint"`
	Commits   []commit `cbor:"4,keyasint,omitempty"`
	// Floor, if set, forgets the tombstones at or below it before the commits apply.
	Floor uint64 `cbor:"5,keyasint,omitempty"`
	// Restamp, if set, is all that the entry does, whatever its Base. It is the message of the new versions.
	Restamp string `cbor:"6,keyasint,omitempty"`
	// Upgrade, if set, only raises the cluster version to the entry's own, whatever its Base.
	Upgrade bool `cbor:"7,keyasint,omitempty"`
}

type commit struct {
	Author  string       `cbor:"1,keyasint,omitempty"`
	Message string       `cbor:"2,keyasint,omitempty"`
	Edits   []edit       `cbor:"3,keyasint,omitempty"`
	Records []recordEdit `cbor:"4,keyasint,omitempty"`
	Once    *Idempotency `cbor:"5,keyasint,omitempty"`
}

type edit struct {
	_         struct{} `cbor:",toarray"`
	Namespace string
	DataID    string
	Format    format.Format
	Deleted   bool
	Splice    splice
}

type recordEdit struct {
	_       struct{} `cbor:",toarray"`
	Kind    string
	Name    string
	Value   []byte
	Deleted bool
}

// splice replaces Remove bytes at At with Insert.
type splice struct {
	_      struct{} `cbor:",toarray"`
	At     int
	Remove int
	Insert string
}

// spliceBetween returns the smallest single splice that turns from into to.
func spliceBetween(from, to string) splice {
	const stride = 128 // whole blocks compare much faster than single bytes
	shared := min(len(from), len(to))
	prefix := 0
	for prefix+stride <= shared && from[prefix:prefix+stride] == to[prefix:prefix+stride] {
		prefix += stride
	}
	for prefix < shared && from[prefix] == to[prefix] {
		prefix++
	}
	from, to = from[prefix:], to[prefix:]
	for len(to) >= stride && strings.HasSuffix(from, to[len(to)-stride:]) {
		from, to = from[:len(from)-stride], to[:len(to)-stride]
	}
	for from != "" && to != "" && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	return splice{At: prefix, Remove: len(from), Insert: to}
}

// apply returns the spliced text, and the splice that undoes this one.
func (s splice) apply(text string) (result string, undo splice, err error) {
	if s.At < 0 || s.Remove < 0 || s.At > len(text) || s.Remove > len(text)-s.At {
		return "", splice{}, Errorf(ErrCorrupt, "a stored change does not fit the text that it was made for")
	}
	end := s.At + s.Remove
	return text[:s.At] + s.Insert + text[end:], splice{At: s.At, Remove: len(s.Insert), Insert: text[s.At:end]}, nil
}
