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

// Write saves documents, for the owner's eyes only. Unless overwrite is set, it writes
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
	order := slices.Sorted(maps.Keys(files))

	var collisions []error
	for _, file := range order {
		existing, err := root.ReadFile(file)
		switch {
		case err != nil && !errors.Is(err, os.ErrNotExist):
			collisions = append(collisions, err)
		case err == nil && sameText(existing, files[file]):
			files[file] = existing
		case err == nil && !overwrite:
			collisions = append(collisions, fmt.Errorf("%s has other content; --force overwrites it", filepath.Join(dir, file)))
		}
	}
	if len(collisions) > 0 {
		return fmt.Errorf("nothing was written:\n%w", errors.Join(collisions...))
	}

	for _, file := range order {
		if err := root.MkdirAll(path.Dir(file), 0o700); err != nil {
			return err
		}
		if err := root.WriteFile(file, files[file], 0o600); err != nil {
			return err
		}
	}
	return listed.save(root)
}

// sameText compares files as Read takes them, so a byte-order mark makes no difference.
func sameText(existing, wanted []byte) bool {
	present, err := format.Decode(existing, "")
	text, _ := format.Decode(wanted, "") // a document is UTF-8
	return err == nil && present == text
}

// layOut returns each file's bytes by its path, and records what the paths cannot say.
func (m *manifest) layOut(docs []Document) map[string][]byte {
	dataIDs := map[string][]string{}
	for _, doc := range docs {
		dataIDs[doc.ID.Namespace] = append(dataIDs[doc.ID.Namespace], doc.ID.DataID)
	}
	dirs := fileNames(slices.Collect(maps.Keys(dataIDs)), m.Names)
	names := map[string]map[string]string{}
	for namespace, ids := range dataIDs {
		names[namespace] = fileNames(ids, m.Names)
	}

	files := make(map[string][]byte, len(docs))
	for _, doc := range docs {
		text := doc.Text
		if strings.HasPrefix(text, byteOrderMark) {
			text = byteOrderMark + text // reading takes one off
		}
		files[path.Join(dirs[doc.ID.Namespace], names[doc.ID.Namespace][doc.ID.DataID])] = []byte(text)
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
