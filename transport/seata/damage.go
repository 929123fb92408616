package seata

import (
	"fmt"
	"strings"

	"github.com/maypok86/otter/v2"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
)

// namedKeys is how many damaged keys one warning names.
const namedKeys = 5

// readDocuments remembers the documents that were read or written through Seata's routes on this node.
type readDocuments struct {
	ids *otter.Cache[cache.Key, *struct{}]
}

func newReadDocuments() readDocuments {
	return readDocuments{otter.Must(&otter.Options[cache.Key, *struct{}]{MaximumSize: 10_000})}
}

func keyOf(id core.DocID) cache.Key {
	return cache.Key{Subject: id.Namespace, Part: id.DataID}
}

func (read readDocuments) add(id core.DocID) { read.ids.Set(keyOf(id), nil) }

// likelyRead guesses whether Seata's clients read a document, so that people who do not use Seata get no warnings
// about their YAML.
func (read readDocuments) likelyRead(op core.Op) bool {
	if op.Format == format.Properties ||
		strings.Contains(op.ID.DataID, "seata") || strings.Contains(op.ID.Namespace, "seata") {
		return true
	}
	_, found := read.ids.GetIfPresent(keyOf(op.ID))
	return found
}

// advise warns of what the Java client will damage: on a refresh it joins all keys and
// values into lines without escaping them, and reads those lines as properties.
func (read readDocuments) advise(op core.Op) []string {
	var entries []format.Entry
	switch {
	case !read.likelyRead(op):
	case op.Kind == core.SetKey:
		entries = []format.Entry{{Key: op.Key, Value: op.Text}}
	// In a properties file, anything that would be damaged is written with a backslash.
	case op.Kind == core.PutText && (op.Format != format.Properties || strings.Contains(op.Text, `\`)):
		if parsed, err := format.Parse(op.Format, op.Text); err == nil {
			entries = parsed.Entries()
		}
	}
	var damaged []string
	count := 0
	for _, entry := range entries {
		if survives(shown(entry.Key), entry.Value) {
			continue
		}
		count++
		if count <= namedKeys {
			damaged = append(damaged, fmt.Sprintf("%.100q", entry.Key))
		}
	}
	if count == 0 {
		return nil
	}
	if count > namedKeys {
		damaged = append(damaged, fmt.Sprintf("%d more", count-namedKeys))
	}
	return []string{fmt.Sprintf("if Seata's Java client reads %s, it will damage %s on a refresh; see docs/seata.md",
		op.ID, strings.Join(damaged, ", "))}
}

// survives reports whether a key and its value come through the client's refresh unchanged.
func survives(key, value string) bool {
	const blanks = " \t\f"
	return !strings.ContainsAny(key, blanks+"=:\\\r\n") &&
		!strings.HasPrefix(key, "#") && !strings.HasPrefix(key, "!") &&
		!strings.ContainsAny(value, "\\\r\n") && strings.TrimLeft(value, blanks) == value
}
