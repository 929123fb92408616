package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

const byteOrderMark = "\uFEFF"

// Write saves documents, in files that only their owner can read. Unless overwrite is set, it writes
// nothing if a file is already there with other content.
func Write(dir string, docs []Document, overwrite bool) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	listed, err := readManifest(root)
	if err != nil {
		return err
	}
	files := listed.layOut(docs)

	var collisions []error
	for _, file := range slices.Sorted(maps.Keys(files)) {
		existing, err := root.ReadFile(file)
		switch {
		case err != nil && !errors.Is(err, os.ErrNotExist):
			collisions = append(collisions, err)
		case err == nil && sameText(existing, files[file]):
			delete(files, file)
		case err == nil && !overwrite:
			collisions = append(collisions,
				fmt.Errorf("%s has other content; --force overwrites it", filepath.Join(dir, file)))
		}
	}
	if len(collisions) > 0 {
		return fmt.Errorf("nothing was written:\n%w", errors.Join(collisions...))
	}

	for _, file := range slices.Sorted(maps.Keys(files)) {
		content, err := files[file].content()
		if err != nil {
			return err
		}
		if err := root.MkdirAll(path.Dir(file), 0o700); err != nil {
			return err
		}
		if err := root.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return listed.save(root)
}

// sameText compares files as Read takes them, so a byte-order mark makes no difference.
func sameText(existing []byte, wanted Document) bool {
	if wanted.Format == format.Binary {
		return format.EncodeBinary(existing) == wanted.Text
	}
	present, err := format.Decode(existing, "")
	return err == nil && present == wanted.Text
}

// content returns the bytes of a file that Read would turn back into this document.
func (d Document) content() (string, error) {
	if strings.HasPrefix(d.Text, byteOrderMark) {
		return byteOrderMark + d.Text, nil // reading takes one off
	}
	return d.Format.Content(d.Text)
}

// layOut returns each document by its file's path, and records in the manifest
// the formats and names that cannot be told from the paths.
func (m *manifest) layOut(docs []Document) map[string]Document {
	dataIDs := map[string][]string{}
	for _, doc := range docs {
		dataIDs[doc.ID.Namespace] = append(dataIDs[doc.ID.Namespace], doc.ID.DataID)
	}
	dirs := fileNames(slices.Collect(maps.Keys(dataIDs)), m.Names)
	names := map[string]map[string]string{}
	for namespace, ids := range dataIDs {
		names[namespace] = fileNames(ids, m.Names)
	}

	files := make(map[string]Document, len(docs))
	for _, doc := range docs {
		files[path.Join(dirs[doc.ID.Namespace], names[doc.ID.Namespace][doc.ID.DataID])] = doc
		delete(m.Formats, doc.ID.String())
		if doc.Format != format.ForName(doc.ID.DataID) {
			m.Formats[doc.ID.String()] = doc.Format
		}
	}
	return files
}

func (m *manifest) save(root *os.Root) error {
	if len(m.Formats)+len(m.Names) == 0 {
		return root.RemoveAll(manifestFile)
	}
	encoded, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return root.WriteFile(manifestFile, append(encoded, '\n'), 0o600)
}
