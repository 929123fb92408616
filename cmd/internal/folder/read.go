package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// Contents are what a folder holds.
type Contents struct {
	// Namespaces includes those whose folder is empty.
	Namespaces []string
	Documents  []Document
	// Skipped are the files that stand beside the namespaces' folders, such as a README.
	Skipped []string
	// Backups are the files that editors and merges leave. Write gives no document such a file.
	Backups []string
}

// Read decodes and checks every document, and reports the faults of all. It skips dot-files.
func Read(dir, charset string) (Contents, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Contents{}, err
	}
	defer root.Close()
	r := reader{root: root, charset: charset, paths: map[core.DocID]string{}}
	if r.manifest, err = readManifest(root); err != nil {
		return Contents{}, err
	}
	r.each(".", r.readNamespace)
	return r.Contents, errors.Join(r.faults...)
}

type reader struct {
	Contents
	root     *os.Root
	manifest manifest
	charset  string
	paths    map[core.DocID]string
	faults   []error
}

func (r *reader) each(dir string, visit func(file, name string, info fs.FileInfo) error) {
	fault := func(file string, err error) {
		r.faults = append(r.faults, fmt.Errorf("%s: %w", filepath.Join(r.root.Name(), file), err))
	}
	entries, err := fs.ReadDir(r.root.FS(), dir)
	if err != nil {
		fault(dir, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file := path.Join(dir, entry.Name())
		info, err := r.root.Stat(file)
		if err == nil {
			name, badEscape := nameOf(entry.Name(), r.manifest.Names)
			if badEscape != nil {
				name = entry.Name() // the name's check will refuse it in plainer words
			}
			err = visit(file, name, info)
		}
		if err != nil {
			fault(file, err)
		}
	}
}

func (r *reader) readNamespace(dir, namespace string, info fs.FileInfo) error {
	if !info.IsDir() {
		r.Skipped = append(r.Skipped, dir)
		return nil
	}
	if err := core.CheckNamespace(namespace); err != nil {
		return err
	}
	r.Namespaces = append(r.Namespaces, namespace)
	r.each(dir, func(file, dataID string, info fs.FileInfo) error {
		if backup.MatchString(path.Base(file)) {
			r.Backups = append(r.Backups, file)
			return nil
		}
		return r.readDocument(file, core.DocID{Namespace: namespace, DataID: dataID}, info)
	})
	return nil
}

func (r *reader) readDocument(file string, id core.DocID, info fs.FileInfo) error {
	switch {
	case !info.Mode().IsRegular():
		return errors.New("a namespace's folder holds only files, one for each document")
	case info.Size() > MaxFileSize:
		return fmt.Errorf("the file has %d bytes, and no document can have over %d", info.Size(), core.MaxDocumentSize)
	case r.paths[id] != "":
		return fmt.Errorf("this and %s are both the document %s; remove one", r.paths[id], id)
	}
	r.paths[id] = file
	if err := id.Check(); err != nil {
		return err
	}
	raw, err := r.root.ReadFile(file)
	if err != nil {
		return err
	}
	doc := Document{ID: id}
	if doc.Format, err = format.Named(string(cmp.Or(r.manifest.Formats[id.String()], format.ForName(id.DataID)))); err != nil {
		return err
	}
	if doc.Text, err = format.Decode(raw, r.charset); err != nil {
		return err
	}
	r.Documents = append(r.Documents, doc)
	_, err = format.Check(doc.Format, doc.Text)
	return cmp.Or(format.CheckMerged(doc.Text), err)
}
