package folder

import (
	"cmp"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// File is a document's file, not yet decoded. Decoding needs the format, which may have to come from the server.
type File struct {
	ID   core.DocID
	path string
	raw  []byte
	// listed is the format that the manifest gives it, if any.
	listed format.Format
}

// Document decodes the file. It takes the format from the manifest, or else
// from the stored document if there is one, or else from the file's name.
func (f File) Document(stored format.Format, charset string) (doc Document, err error) {
	doc = Document{ID: f.ID, Format: cmp.Or(f.listed, stored, format.ForName(f.ID.DataID))}
	if doc.Text, err = doc.Format.Read(f.raw, charset); err != nil {
		return doc, fmt.Errorf("%s: %w", f.path, err)
	}
	return doc, nil
}

// Check parses the file's document, and finds what the server would refuse in it.
func (f File) Check(doc Document) (*format.Document, error) {
	if err := format.CheckMerged(doc.Text); err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	parsed, err := format.Parse(doc.Format, doc.Text)
	if err != nil {
		return nil, fmt.Errorf(`%s: %w (it was read as %s; to store it as it is, `+
			`put {"formats": {%q: "text"}} in %s, or publish it once with keelson put --format text)`,
			f.path, err, doc.Format.Title(), f.ID, manifestFile)
	}
	if refusals := parsed.Refusals(f.ID.DataID); len(refusals) > 0 {
		return nil, fmt.Errorf("%s: %w", f.path, refusals[0])
	}
	return parsed, nil
}
