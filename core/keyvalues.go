package core

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

func (m *manager) Get(id DocID, key string) (string, error) {
	doc := m.document(id)
	parsed, err := m.Parse(doc)
	if err != nil {
		return "", err
	}
	if value, found := parsed.Get(key); found {
		return value, nil
	}
	return "", cmp.Or(doc.MustExist(), noSuchKey(id, key))
}

// Value returns one key of a parsed document, or an ErrNotFound that tells people what is there instead.
func Value(doc *Document, parsed *format.Document, key string) (string, error) {
	if err := doc.MustExist(); err != nil {
		return "", err
	}
	value, found := parsed.Get(key)
	if found {
		return value, nil
	}
	for _, entry := range parsed.Entries() {
		if rest, under := strings.CutPrefix(entry.Key, key); under && (rest[0] == '.' || rest[0] == '[') {
			return "", Errorf(ErrNotFound, "in %s, %q has no value of its own, but holds keys such as %q", doc.ID, key, entry.Key)
		}
	}
	return "", missingKey(doc.ID, parsed, key)
}

// PartValue is Value for one part, by its number, or for the whole document if that is 0.
func PartValue(doc *Document, parsed *format.Document, part int, key string) (string, error) {
	if part == 0 {
		return Value(doc, parsed, key)
	}
	for _, entry := range parsed.PartEntries() {
		if entry.Key == key && max(entry.Number, 1) == part {
			return entry.Value, nil
		}
	}
	return "", Errorf(ErrNotFound, "part %d of %s has no key %q", part, doc.ID, key)
}

// missingKey names a part that has the key, if one does.
func missingKey(id DocID, parsed *format.Document, key string) error {
	for _, entry := range parsed.PartEntries() {
		if entry.Key == key && entry.Number > 0 {
			return Errorf(ErrNotFound, "%s has the key %q only in another part; name that with --part %d, or ?part=%[3]d", id, key, entry.Number)
		}
	}
	return noSuchKey(id, key)
}

func (m *manager) GetAll(id DocID) (map[string]string, error) {
	parsed, err := m.Parse(m.document(id))
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, entry := range parsed.Entries() {
		values[entry.Key] = entry.Value
	}
	return values, nil
}

func (m *manager) Put(ctx context.Context, id DocID, key, value string) (uint64, error) {
	return m.commitOne(ctx, Op{Kind: SetKey, ID: id, Key: key, Text: value})
}

func (m *manager) PutAll(ctx context.Context, id DocID, values map[string]string) (uint64, error) {
	entries := make([]format.Entry, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, format.Entry{Key: key, Value: values[key]})
	}
	kept := m.document(id).NextFormat("")
	text, err := format.FromEntries(kept, entries)
	if err != nil {
		return 0, contentError(id, err)
	}
	return m.commitOne(ctx, Op{Kind: PutText, ID: id, Text: text, Format: kept})
}

func (m *manager) Delete(ctx context.Context, id DocID, key string) (uint64, error) {
	return m.commitOne(ctx, Op{Kind: DeleteKey, ID: id, Key: key})
}

func (m *manager) DeleteAll(ctx context.Context, id DocID) (uint64, error) {
	return m.commitOne(ctx, Op{Kind: DeleteDocument, ID: id})
}

func (m *manager) Clear(ctx context.Context) (uint64, error) {
	result, err := m.Commit(ctx, Write{Clear: true})
	return result.Revision, err
}

func (m *manager) commitOne(ctx context.Context, op Op) (uint64, error) {
	result, err := m.Commit(ctx, Write{Ops: []Op{op}})
	return result.Revision, err
}
