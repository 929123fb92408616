// Package keylookup reads one key of a document for a person, and explains a miss.
package keylookup

import (
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
)

// Value returns one key of a parsed document, or an ErrNotFound that tells people what is there instead.
func Value(doc *core.Document, parsed *format.Document, key string) (string, error) {
	if err := doc.MustExist(); err != nil {
		return "", err
	}
	value, found := parsed.Get(key)
	if found {
		return value, nil
	}
	for _, entry := range parsed.Entries() {
		if rest, under := strings.CutPrefix(entry.Key, key); under && (rest[0] == '.' || rest[0] == '[') {
			return "", core.Errorf(core.ErrNotFound, "in %s, %q has no value of its own, but holds keys such as %q",
				doc.ID, key, entry.Key)
		}
	}
	return "", errkind.MissingKey(doc.ID.String(), parsed, key)
}

// PartValue is Value for one part, by its number, or for the whole document if that is 0.
func PartValue(doc *core.Document, parsed *format.Document, part int, key string) (string, error) {
	if part == 0 {
		return Value(doc, parsed, key)
	}
	for _, entry := range parsed.PartEntries() {
		if entry.Key == key && max(entry.Number, 1) == part {
			return entry.Value, nil
		}
	}
	return "", core.Errorf(core.ErrNotFound, "part %d of %s has no key %q", part, doc.ID, key)
}
