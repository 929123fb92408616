// Package format reads, edits, merges and renders configuration documents.
//
// Start with [Parse]. A [Document] keeps the text that its author wrote, and
// shows it as flat keys (a.b[0].c) and as a typed tree. An edit changes the
// bytes of one value and nothing else. The package does no I/O: it never looks
// at the environment, at files or at the network.
package format

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/dotenv"
	"github.com/keelson-config/keelson/core/format/internal/hocon"
	"github.com/keelson-config/keelson/core/format/internal/json"
	"github.com/keelson-config/keelson/core/format/internal/properties"
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/toml"
	"github.com/keelson-config/keelson/core/format/internal/yaml"
)

// Format is the syntax of a document.
type Format string

// The formats. Text and Binary have no keys. The text of a Binary document is its bytes in base64: see [EncodeBinary].
const (
	Properties Format = "properties"
	YAML       Format = "yaml"
	HOCON      Format = "hocon"
	JSON       Format = "json"
	TOML       Format = "toml"
	Dotenv     Format = "dotenv"
	Text       Format = "text"
	Binary     Format = "binary"
)

// Error is a fault in a text, or the reason why an edit was refused. Its fields
// are Line, Column and Message; the first two count from 1, and are 0 when
// unknown. It may name keys, but never quotes a value.
type Error = syntax.Error

// ErrNoKey means that a document does not have the key.
var ErrNoKey = errors.New("no such key")

// formats has a row for each format that has keys. Its first suffix is the usual one.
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
	{Dotenv, &dotenv.Dialect, []string{".env"}},
}

// binarySuffixes are those of keystores and certificates, which are never text.
var binarySuffixes = []string{".jks", ".jceks", ".bks", ".keystore", ".truststore", ".p12", ".pfx", ".der", ".keytab"}

var dialects, suffixes = func() (map[Format]*syntax.Dialect, map[string]Format) {
	dialects, suffixes := map[Format]*syntax.Dialect{}, map[string]Format{}
	for _, row := range formats {
		dialects[row.format] = row.dialect
		for _, suffix := range row.suffixes {
			suffixes[suffix] = row.format
		}
	}
	for _, suffix := range binarySuffixes {
		suffixes[suffix] = Binary
	}
	return dialects, suffixes
}()

// HasKeys is false for Text and Binary.
func (f Format) HasKeys() bool { return dialects[f] != nil }

// IsFlat reports whether a text is a table of flat keys with strings for values, as properties are.
func (f Format) IsFlat() bool { return f.HasKeys() && dialects[f].Flat }

// Parsed lists the formats that have keys.
func Parsed() (list []Format) {
	for _, row := range formats {
		list = append(list, row.format)
	}
	return list
}

// Suffix is the usual end of a name in this format. Text and Binary have none.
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
	return names.String() + string(Text) + " or " + string(Binary)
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

// BySuffix returns the format that the suffix of a name stands for, in either case.
func BySuffix(name string) (Format, bool) {
	f, ok := suffixes[strings.ToLower(path.Ext(name))]
	return f, ok
}

// Named returns the format that a user named.
func Named(name string) (Format, error) {
	switch f := Format(strings.ToLower(name)); {
	case f == Text || f == Binary || f.HasKeys():
		return f, nil
	case f == "yml":
		return YAML, nil
	case f == "conf":
		return HOCON, nil
	case f == "env":
		return Dotenv, nil
	default:
		return "", unknownFormat(name)
	}
}

// Advice is for a text that does not parse in the format that a name has chosen for it.
// It says so, and how to choose another.
func Advice(name string) string {
	reason := "a name without a suffix means YAML"
	if f, ok := BySuffix(name); ok {
		reason = fmt.Sprintf("the suffix %s means %s", path.Ext(name), f.Title())
	}
	return reason + "; " + TextCure
}

// TextCure says how to store a text that is in no format with keys.
const TextCure = "to store the text as it is, without keys, add --format text, or ?format=text over HTTP"

// Title is the format's name in a sentence.
func (f Format) Title() string {
	switch f {
	case YAML, HOCON, JSON, TOML:
		return strings.ToUpper(string(f))
	case Text:
		return "plain text"
	}
	return string(f)
}

func unknownFormat(name string) error {
	return syntax.Errorf("unknown format %q; choose %s", name, Choices())
}

// MediaType is the Content-Type of a text in this format. A browser runs none of them.
func (f Format) MediaType() string {
	switch f {
	case YAML, JSON, TOML:
		return "application/" + string(f) + "; charset=utf-8"
	case Binary:
		return "application/octet-stream"
	default:
		return "text/plain; charset=utf-8"
	}
}
