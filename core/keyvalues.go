package core

import (
	"context"
	"maps"
	"slices"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
)

// keyValues implements KeyValues by reading and writing whole documents.
type keyValues struct{ store documentStore }

// documentStore is what keyValues needs from the store.
type documentStore interface {
	document(id DocID) *Document
	Parse(doc *Document) (*format.Document, error)
	Commit(ctx context.Context, write Write) (Result, error)
}

func (kv keyValues) Get(id DocID, key string) (string, error) {
	doc := kv.store.document(id)
	parsed, err := kv.store.Parse(doc)
	if err != nil {
		return "", err
	}
	if value, found := parsed.Get(key); found {
		return value, nil
	}
	if err := doc.MustExist(); err != nil {
		return "", err
	}
	return "", errkind.NoSuchKey(id.String(), key)
}

func (kv keyValues) GetAll(id DocID) (map[string]string, error) {
	parsed, err := kv.store.Parse(kv.store.document(id))
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, entry := range parsed.Entries() {
		values[entry.Key] = entry.Value
	}
	return values, nil
}

func (kv keyValues) Put(ctx context.Context, id DocID, key, value string) (uint64, error) {
	return kv.commitOne(ctx, Op{Kind: SetKey, ID: id, Key: key, Text: value})
}

func (kv keyValues) PutAll(ctx context.Context, id DocID, values map[string]string) (uint64, error) {
	entries := make([]format.Entry, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, format.Entry{Key: key, Value: values[key]})
	}
	kept := kv.store.document(id).NextFormat("")
	text, err := format.FromEntries(kept, entries)
	if err != nil {
		return 0, contentError(id, err)
	}
	return kv.commitOne(ctx, Op{Kind: PutText, ID: id, Text: text, Format: kept})
}

func (kv keyValues) Delete(ctx context.Context, id DocID, key string) (uint64, error) {
	return kv.commitOne(ctx, Op{Kind: DeleteKey, ID: id, Key: key})
}

func (kv keyValues) DeleteAll(ctx context.Context, id DocID) (uint64, error) {
	return kv.commitOne(ctx, Op{Kind: DeleteDocument, ID: id})
}

func (kv keyValues) Clear(ctx context.Context) (uint64, error) {
	result, err := kv.store.Commit(ctx, Write{Clear: true})
	return result.Revision, err
}

func (kv keyValues) commitOne(ctx context.Context, op Op) (uint64, error) {
	result, err := kv.store.Commit(ctx, Write{Ops: []Op{op}})
	return result.Revision, err
}
