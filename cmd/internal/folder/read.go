package folder

import (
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
	Files      []File
	// Skipped are the files that stand beside the namespaces' folders, such as a README.
	Skipped []string
	// Backups are the files that editors and merges leave. Write never gives a document such a file name.
	Backups []string
	// Hidden are .env files. Like all hidden files they are left out, but a user may expect otherwise.
	Hidden []string
}

// Read loads every file, and returns the errors of all of them together. It skips dot-files.
func Read(dir string) (Contents, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Contents{}, err
	}
	defer root.Close()
	r := reader{root: root, paths: map[core.DocID]string{}}
	if r.manifest, err = readManifest(root); err != nil {
		return Contents{}, err
	}
	r.each(".", r.readNamespace)
	return r.Contents, errors.Join(r.errs...)
}

type reader struct {
	Contents
	root     *os.Root
	manifest manifest
	paths    map[core.DocID]string
	errs     []error
}

func (r *reader) each(dir string, visit func(file, name string, info fs.FileInfo) error) {
	report := func(file string, err error) {
		r.errs = append(r.errs, fmt.Errorf("%s: %w", filepath.Join(r.root.Name(), file), err))
	}
	entries, err := fs.ReadDir(r.root.FS(), dir)
	if err != nil {
		report(dir, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			if dir != "." && strings.HasPrefix(entry.Name(), ".env") {
				r.Hidden = append(r.Hidden, path.Join(dir, entry.Name()))
			}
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
			report(file, err)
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
	found := File{ID: id, path: filepath.Join(r.root.Name(), file), raw: raw}
	if listed := r.manifest.Formats[id.String()]; listed != "" {
		if found.listed, err = format.Named(string(listed)); err != nil {
			return err
		}
	}
	r.Files = append(r.Files, found)
	return nil
}
