package storefmt

import (
	"strings"

	"github.com/keelson-config/keelson/internal/errkind"
)

// Splice replaces Remove bytes at At with Insert.
type Splice struct {
	_      struct{} `cbor:",toarray"`
	At     int
	Remove int
	Insert string
}

// SpliceBetween returns the smallest single splice that turns from into to.
func SpliceBetween(from, to string) Splice {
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
	return Splice{At: prefix, Remove: len(from), Insert: to}
}

// Apply returns the spliced text, and the splice that undoes this one.
func (s Splice) Apply(text string) (result string, undo Splice, err error) {
	if s.At < 0 || s.Remove < 0 || s.At > len(text) || s.Remove > len(text)-s.At {
		return "", Splice{}, errkind.Errorf(errkind.Corrupt,
			"a stored change does not fit the text that it was made for")
	}
	end := s.At + s.Remove
	return text[:s.At] + s.Insert + text[end:], Splice{At: s.At, Remove: len(s.Insert), Insert: text[s.At:end]}, nil
}
