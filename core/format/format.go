// Package format reads, edits, merges and renders configuration documents.
//
// Start with [Parse]. A [Document] keeps the text that its author wrote, and
// shows it as flat keys (a.b[0].c) and as a typed tree. An edit changes the
// bytes of one value and nothing else. The package does no I/O: it never looks
// at the environment, at files or at the network.
package format

import (
	"errors"
	"path"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/hocon"
	"github.com/keelson-config/keelson/core/format/internal/json"
	"github.com/keelson-config/keelson/core/format/internal/properties"
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/toml"
	"github.com/keelson-config/keelson/core/format/internal/yaml"
)

// Format is the syntax of a document.
type Format string

// The formats. Text is stored as it is, and has no keys.
const (
	Properties Format = "properties"
	YAML       Format = "yaml"
	HOCON      Format = "hocon"
	JSON       Format = "json"
	TOML       Format = "toml"
	Text       Format = "text"
)

// Error is a fault in a text, or the reason why an edit was refused. Its fields
// are Line, Column and Message; the first two count from 1, and are 0 when
// unknown. It may name keys, but never quotes a value.
type Error = syntax.Error

// ErrNoKey means that a document does not have the key.
var ErrNoKey = errors.New("no such key")

// formats has a row for each format but Text. Its first suffix is the usual one.
var formats = []struct {
	format   Format
	dialect  *syntax.Dialect
	suffixes []string
}{
	{Properties, &properties.Dialect, []string{".properties", ".txt", ".text"}},
	{YAML, &yaml.Dialect, []string{".yaml", ".yml"}},
	{HOCON, &hocon.Dialect, []string{".conf"}},
	{JSON, &json.Dialect, []string{".json"}},
	{TOML, &toml.Dialect, []string{".toml"}},
}

var dialects, suffixes = func() (map[Format]*syntax.Dialect, map[string]Format) {
	dialects, suffixes := map[Format]*syntax.Dialect{}, map[string]Format{}
	for _, row := range formats {
		dialects[row.format] = row.dialect
		for _, suffix := range row.suffixes {
			suffixes[suffix] = row.format
		}
	}
	return dialects, suffixes
}()

// Parsed lists the formats that have keys.
func Parsed() (list []Format) {
	for _, row := range formats {
		list = append(list, row.format)
	}
	return list
}

// Suffix is the usual end of a name in this format. Text has none.
func (f Format) Suffix() string {
	for _, row := range formats {
		if row.format == f {
			return row.suffixes[0]
		}
	}
	return ""
}

// Choices names every format, for a message.
func Choices() string {
	var names strings.Builder
	for _, f := range Parsed() {
		names.WriteString(string(f) + ", ")
	}
	return strings.TrimSuffix(names.String(), ", ") + " or " + string(Text)
}

// ForName picks a format by the suffix of a name: YAML if it has none, and Text if it is unknown.
func ForName(name string) Format {
	if f, ok := BySuffix(name); ok {
		return f
	}
	if path.Ext(name) == "" {
		return YAML
	}
	return Text
}

// BySuffix returns the parsed format that the suffix of a name stands for, in either case.
func BySuffix(name string) (Format, bool) {
	f, ok := suffixes[strings.ToLower(path.Ext(name))]
	return f, ok
}

// Named returns the format that a user named.
func Named(name string) (Format, error) {
	switch f := Format(strings.ToLower(name)); {
	case f == Text || dialects[f] != nil:
		return f, nil
	case f == "yml":
		return YAML, nil
	case f == "conf":
		return HOCON, nil
	default:
		return "", unknownFormat(name)
	}
}

func unknownFormat(name string) error {
	return syntax.Errorf("unknown format %q; choose %s", name, Choices())
}

// MediaType is the Content-Type of a text in this format. A browser runs none of them.
func (f Format) MediaType() string {
	switch f {
	case YAML, JSON, TOML:
		return "application/" + string(f) + "; charset=utf-8"
	default:
		return "text/plain; charset=utf-8"
	}
}
