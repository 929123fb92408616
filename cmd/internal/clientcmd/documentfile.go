package clientcmd

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

// documentFile is a file that is to be a document's next text.
type documentFile struct {
	name    string
	raw     []byte
	charset string
	// current is at version 0 if the document is new.
	current sdk.Document
	// format is the one that the text will have. asked names it to the server, and is empty if the
	// server would choose it too.
	format format.Format
	asked  string
	// byFileName is set if the file's name chose another format than the document's would have.
	byFileName bool
}

// readDocumentFile reads a file, or - for standard input, and settles its format. named is that of --format.
func (s *session) readDocumentFile(doc, name, named, charset string) (file documentFile, err error) {
	file = documentFile{name: name, charset: charset}
	if file.raw, err = s.readInput(name); err != nil {
		return file, err
	}
	// A caller who may not read the document learns from the write whether they may write it.
	if file.current, err = s.getOrEmpty(doc); errors.Is(err, sdk.ErrForbidden) {
		file.current = sdk.Document{Format: string(format.ForName(path.Base(doc)))}
	} else if err != nil {
		return file, err
	}
	// A pipe that brings nothing is more likely a failed command than a wish to empty the document.
	if name == "-" && len(bytes.TrimSpace(file.raw)) == 0 && strings.TrimSpace(file.current.Text) != "" {
		return file, fmt.Errorf("standard input is empty, so %s was left as it is; "+
			"to empty it, give an empty file such as %s in the place of -", doc, os.DevNull)
	}
	if named != "" {
		file.format, err = format.Named(named)
	} else {
		err = file.chooseFormat(doc)
	}
	if named != "" || file.byFileName || file.format == format.Binary {
		file.asked = string(file.format)
	}
	return file, err
}

// chooseFormat keeps that of a stored document. For a new one, the file's suffix outweighs the document's.
func (f *documentFile) chooseFormat(doc string) error {
	f.format = format.Format(f.current.Format)
	suffix := strings.ToLower(suffixOf(f.name))
	byFile, known := format.BySuffix(suffix)
	byDoc, _ := format.BySuffix(path.Base(doc))
	switch {
	case !known || byFile == f.format || byFile == byDoc:
	case f.current.Version != 0:
		if f.readsOtherwiseAs(byFile) {
			return fmt.Errorf("by its name %s is %s, but %s is stored as %s, in which it has other values; "+
				"say which with --format", f.name, byFile, doc, f.format)
		}
	case byDoc != "" && suffix == ".txt": // people save any text as .txt
		return fmt.Errorf("by its name %s is %s, but %s is %s; say which with --format", f.name, byFile, doc, byDoc)
	case byDoc == format.Properties && byFile == format.Dotenv && !f.readsOtherwiseAs(byFile):
	default:
		f.format, f.byFileName = byFile, true
	}
	return nil
}

// suffixOf is filepath.Ext, except that it knows .env.production and its like for .env files.
func suffixOf(file string) string {
	suffix := filepath.Ext(file)
	if _, known := format.BySuffix(suffix); !known && strings.HasPrefix(filepath.Base(file), ".env.") {
		return ".env"
	}
	return suffix
}

// readsOtherwiseAs reports whether the file is valid both in its chosen format and in another, with different values.
func (f *documentFile) readsOtherwiseAs(other format.Format) bool {
	text, err := format.Decode(f.raw, f.charset)
	if err != nil || !f.format.HasKeys() || !other.HasKeys() {
		return false
	}
	chosen, errChosen := format.Parse(f.format, text)
	alternative, errOther := format.Parse(other, text)
	return errChosen == nil && errOther == nil && !slices.Equal(chosen.PartEntries(), alternative.PartEntries())
}

// text returns the file as the server would store it: decoded, or in base64 if it is binary.
func (f *documentFile) text() (string, error) {
	text, err := f.format.Read(f.raw, f.charset)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.name, err)
	}
	return text, nil
}

// explain adds what the server cannot know to its refusal of the text.
func (f *documentFile) explain(err error) error {
	if !errors.Is(err, sdk.ErrBadContent) || f.name == "-" {
		return err
	}
	if text, undecoded := f.text(); undecoded == nil && f.byFileName {
		if _, unparsed := format.Parse(f.format, text); unparsed != nil {
			return fmt.Errorf("%s was not published: %w (%s)", f.name, err, format.Advice(suffixOf(f.name)))
		}
	}
	return fmt.Errorf("%s was not published: %w", f.name, err)
}

// storedText is a document's text as the server has it, which for a binary one is base64.
func storedText(doc sdk.Document) string {
	if doc.Format == string(format.Binary) {
		return format.EncodeBinary([]byte(doc.Text))
	}
	return doc.Text
}
