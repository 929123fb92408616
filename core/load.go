package core

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

func readHead(ctx context.Context, engine Engine) (found head, err error) {
	data, err := engine.Get(ctx, headBucket, headKey)
	if errors.Is(err, ErrNotFound) {
		return found, nil
	}
	if err != nil {
		return found, err
	}
	err = found.read(data)
	return found, err
}

// loader reads an engine's rows into memory, and counts them against its head.
type loader struct {
	state *state
	docs  map[DocID]*stored
	tally tally
}

// load returns ErrCorrupt unless the rows are exactly those that the head vouches for.
func load(ctx context.Context, engine *openEngine, found head) (*state, error) {
	l := loader{state: newState(found.Owner), docs: map[DocID]*stored{}}
	l.state.head = found
	scan := func(bucket string, read func(key, value []byte, row weight) error) error {
		return engine.each(ctx, bucket, func(key, value []byte) error {
			row := weigh(key, value)
			l.tally.add(row)
			return read(key, value, row)
		})
	}
	for _, step := range []struct {
		bucket string
		read   func(key, value []byte, row weight) error
	}{{versionBucket, l.readStamp}, {historyBucket, l.readPast}, {recordBucket, l.readRecord}, {receiptBucket, l.readReceipt}} {
		if err := scan(step.bucket, step.read); err != nil {
			return nil, err
		}
	}

	ordered := slices.AppendSeq(make([]*stored, 0, len(l.docs)), maps.Values(l.docs))
	slices.SortFunc(ordered, func(a, b *stored) int { return byVersion(a.doc, b.doc) })
	for _, doc := range ordered {
		l.state.put(*doc)
	}
	for name, space := range l.state.namespaces {
		if err := scan(name, space.readText); err != nil {
			return nil, err
		}
	}
	if l.tally != found.Tally {
		return nil, errRowsDiffer
	}
	return l.state, nil
}

var errRowsDiffer = Errorf(ErrCorrupt, "the engine's data is damaged: its rows do not add up to their checksum")

func (l *loader) readStamp(key, value []byte, row weight) error {
	var found stamp
	if err := decodeRow(value, &found); err != nil {
		return err
	}
	namespace, dataID := splitKey(key)
	id := DocID{namespace, dataID}
	if id.Check() != nil {
		return errRowsDiffer
	}
	l.docs[id] = &stored{doc: found.document(id, ""), stamp: row}
	return nil
}

func (n *namespace) readText(key, value []byte, row weight) error {
	owner := n.slots[string(key)]
	if owner == nil || owner.doc.Deleted {
		return errRowsDiffer
	}
	owner.doc.Text, owner.text = string(value), row
	return nil
}

func (l *loader) readPast(key, _ []byte, row weight) error {
	if len(key) <= historySuffix {
		return errRowsDiffer
	}
	namespace, dataID := splitKey(key[:len(key)-historySuffix])
	owner := l.docs[DocID{namespace, dataID}]
	if owner == nil {
		return errRowsDiffer
	}
	owner.past = append(owner.past, pastRow{binary.BigEndian.Uint64(key[len(key)-8:]), row})
	return nil
}

func (l *loader) readRecord(key, value []byte, _ weight) error {
	kind, name := splitKey(key)
	record := &Record{}
	l.state.setRecord(RecordID{kind, name}, record)
	return decodeRow(value, record)
}

func (l *loader) readReceipt(_, value []byte, _ weight) error {
	found := &receipt{}
	if err := decodeRow(value, found); err != nil {
		return err
	}
	l.state.receipts.add(found)
	return nil
}

// decodeRow blames damage for any failure: the head has already vouched for the format version.
func decodeRow(value []byte, into any) error {
	if decode("a row", value, into) != nil {
		return errRowsDiffer
	}
	return nil
}
