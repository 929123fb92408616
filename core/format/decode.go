package format

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
)

// CharsetCure ends the error for a text that is in another charset.
const CharsetCure = "give a file that is not text the format binary; " +
	"else save the file as UTF-8, or declare the charset that it is in"

// Decode converts raw to UTF-8. A byte-order mark decides, and is removed;
// without one charset does, which defaults to UTF-8. Nothing is guessed, and
// bytes that are invalid in the charset are an *Error.
func Decode(raw []byte, charset string) (string, error) {
	declared := encoding.Nop
	if charset != "" {
		named, err := htmlindex.Get(charset)
		if err != nil {
			return "", syntax.Errorf("unknown charset %q; use a name such as utf-8, utf-16le, gbk or iso-8859-1",
				charset)
		}
		if named != unicode.UTF8 {
			declared = named
		}
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), raw)
	if err != nil {
		return "", syntax.Errorf("the text cannot be decoded (%v); %s", err, CharsetCure)
	}
	text := string(decoded)
	// A decoder puts U+FFFD for what it cannot read. UTF-8 passes through unchanged.
	if at := strings.Index(text, "\ufffd"); at >= 0 && !bytes.HasSuffix(raw, decoded) {
		return "", syntax.Text(text).Errorf(at, "these bytes are not valid in the charset of the text; %s", CharsetCure)
	}
	if err := checkUTF8(text); err != nil {
		return "", err
	}
	return text, nil
}

func checkUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			return syntax.Text(text).Errorf(at, "these bytes are not valid UTF-8; %s", CharsetCure)
		}
		at += size
	}
}
