package core

import (
	"context"
	"errors"
	"iter"
	"slices"
)

func (m *manager) History(ctx context.Context, id DocID) iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		var kept stored
		m.mu.RLock()
		if found := m.served.slot(id); found != nil {
			kept = found.stored
		}
		engine, rebuilding := m.engine, m.served != m.working
		m.mu.RUnlock()

		doc := kept.doc
		if doc == nil || !yield(doc, nil) {
			return
		}
		for _, row := range slices.Backward(kept.past) {
			if rebuilding {
				yield(nil, errRebuilding)
				return
			}
			var err error
			doc, err = previousVersion(ctx, engine, doc, row)
			if errors.Is(err, ErrNotFound) {
				if !m.keeps(id, row) {
					return // a write has dropped the oldest versions since the walk began
				}
				err = errRowsDiffer
			}
			if errors.Is(err, ErrCorrupt) {
				m.reportDamage(engine, err)
			}
			if err != nil {
				yield(nil, Errorf(ErrUnavailable, "cannot read the history of %s: %v", id, err))
				return
			}
			if !yield(doc, nil) {
				return
			}
		}
	}
}

// keeps waits for a write that is under way, which drops rows from the engine before it does from memory.
func (m *manager) keeps(id DocID, row pastRow) bool {
	m.driving.Lock()
	defer m.driving.Unlock()
	found := m.served.slot(id)
	return found != nil && slices.Contains(found.past, row)
}

func previousVersion(ctx context.Context, engine Engine, next *Document, row pastRow) (*Document, error) {
	key := historyKey(next.ID, row.version)
	value, err := engine.Get(ctx, historyBucket, key)
	if err != nil {
		return nil, err
	}
	if weigh(key, value) != row.weight {
		return nil, errRowsDiffer
	}
	var past pastVersion
	if err := decodeRow(value, &past); err != nil {
		return nil, err
	}
	text, _, err := past.Undo.apply(next.Text)
	return past.Stamp.document(next.ID, text), err
}
