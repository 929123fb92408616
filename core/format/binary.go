package format

import (
	"encoding/base64"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
)

// EncodeBinary returns the text of a Binary document. Holding bytes as base64 lets them pass
// unharmed through all that handles text: JSON, history, proposals and rollouts.
func EncodeBinary(content []byte) string { return base64.StdEncoding.EncodeToString(content) }

// Content returns the file that the text of a document stands for: the text itself, unless the format is Binary.
func (f Format) Content(text string) (string, error) {
	if f != Binary {
		return text, nil
	}
	content, err := base64.StdEncoding.Strict().DecodeString(text)
	// The decoder skips line breaks, but equal bytes must have equal texts.
	if err != nil || strings.ContainsAny(text, "\r\n") {
		return "", syntax.Errorf("the content of a binary document is given as base64, in one line and with padding")
	}
	return string(content), nil
}

// Size returns how many bytes Content would return, without decoding them.
func (f Format) Size(text string) int {
	if f != Binary {
		return len(text)
	}
	return base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(text, "=")))
}

// Read makes the text of a document from a file's bytes. See [Decode] for charset.
func (f Format) Read(raw []byte, charset string) (string, error) {
	if f == Binary {
		return EncodeBinary(raw), nil
	}
	return Decode(raw, charset)
}
