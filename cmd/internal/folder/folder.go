// Package folder keeps documents as files, DIR/NAMESPACE/DATAID. What a file's name
// cannot say is in DIR/.keelson.json. Nothing outside DIR is read or written, even through a link.
// Start with [Read] or [Write].
package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

const manifestFile = ".keelson.json"

// MaxFileSize is the size of the largest document that any node accepts, if its file is in UTF-16.
const MaxFileSize = 2*core.MaxDocumentSize + 2

// Document is the content of one file. The Text of a binary one is base64.
type Document struct {
	ID     core.DocID
	Text   string
	Format format.Format
}

type manifest struct {
	// Formats has the documents whose format is not the one that their name suggests.
	Formats map[string]format.Format `json:"formats,omitempty"`
	// Names has the real names of files and folders whose names on disk had to be shortened.
	Names map[string]string `json:"names,omitempty"`
}

func readManifest(root *os.Root) (manifest, error) {
	found := manifest{Formats: map[string]format.Format{}, Names: map[string]string{}}
	raw, err := root.ReadFile(manifestFile)
	if errors.Is(err, os.ErrNotExist) {
		return found, nil
	}
	var text string
	if err == nil {
		text, err = format.Decode(raw, "")
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &found)
	}
	if err != nil {
		return found, fmt.Errorf("%s in %s: %w", manifestFile, root.Name(), err)
	}
	return found, nil
}
