package core

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/keelson-config/keelson/internal/storefmt"
)

// readHead returns the zero head for an empty engine.
func readHead(ctx context.Context, engine Engine) (found storefmt.Head, err error) {
	data, err := engine.Get(ctx, storefmt.HeadBucket, storefmt.HeadKey)
	if errors.Is(err, ErrNotFound) {
		return found, nil
	}
	if err != nil {
		return found, err
	}
	err = found.Decode(data)
	return found, err
}

// loader reads an engine's rows into memory, and computes their checksum.
type loader struct {
	state    *state
	docs     map[DocID]*storedDoc
	checksum storefmt.Checksum
}

// load reads an engine's whole state. It returns ErrCorrupt unless the rows match the checksum in the head.
func load(ctx context.Context, engine *openEngine, found storefmt.Head) (*state, error) {
	l := loader{state: newState(found.Owner), docs: map[DocID]*storedDoc{}}
	l.state.head = found
	scan := func(bucket string, read func(key, value []byte, row storefmt.RowSum) error) error {
		return engine.each(ctx, bucket, func(key, value []byte) error {
			row := storefmt.SumRow(key, value)
			l.checksum.Add(row)
			return read(key, value, row)
		})
	}
	for _, step := range []struct {
		bucket string
		read   func(key, value []byte, row storefmt.RowSum) error
	}{
		{storefmt.VersionBucket, l.readMetadata},
		{storefmt.HistoryBucket, l.readPast},
		{storefmt.RecordBucket, l.readRecord},
		{storefmt.ReceiptBucket, l.readReceipt},
	} {
		if err := scan(step.bucket, step.read); err != nil {
			return nil, err
		}
	}

	ordered := slices.AppendSeq(make([]*storedDoc, 0, len(l.docs)), maps.Values(l.docs))
	slices.SortFunc(ordered, func(a, b *storedDoc) int { return byVersion(a.doc, b.doc) })
	for _, doc := range ordered {
		l.state.put(*doc)
	}
	for name, space := range l.state.namespaces {
		if err := scan(name, space.readText); err != nil {
			return nil, err
		}
	}
	if l.checksum != found.Checksum {
		return nil, storefmt.ErrChecksum
	}
	return l.state, nil
}

func (l *loader) readMetadata(key, value []byte, row storefmt.RowSum) error {
	var found storefmt.Metadata
	if err := storefmt.DecodeRow(value, &found); err != nil {
		return err
	}
	namespace, dataID := storefmt.SplitKey(key)
	id := DocID{namespace, dataID}
	if id.Check() != nil {
		return storefmt.ErrChecksum
	}
	l.docs[id] = &storedDoc{doc: documentFrom(id, &found, ""), metadata: row}
	return nil
}

func (n *namespace) readText(key, value []byte, row storefmt.RowSum) error {
	owner := n.slots[string(key)]
	if owner == nil || owner.doc.Deleted {
		return storefmt.ErrChecksum
	}
	owner.doc.Text, owner.text = string(value), row
	return nil
}

func (l *loader) readPast(key, _ []byte, row storefmt.RowSum) error {
	namespace, dataID, version, ok := storefmt.SplitHistoryKey(key)
	owner := l.docs[DocID{namespace, dataID}]
	if !ok || owner == nil {
		return storefmt.ErrChecksum
	}
	owner.past = append(owner.past, pastRow{version, row})
	return nil
}

func (l *loader) readRecord(key, value []byte, _ storefmt.RowSum) error {
	kind, name := storefmt.SplitKey(key)
	record := &Record{}
	l.state.setRecord(RecordID{kind, name}, record)
	return storefmt.DecodeRow(value, record)
}

func (l *loader) readReceipt(_, value []byte, _ storefmt.RowSum) error {
	found := &storefmt.Receipt{}
	if err := storefmt.DecodeRow(value, found); err != nil {
		return err
	}
	l.state.receipts.add(found)
	return nil
}
