package core

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/keelson-config/keelson/internal/storefmt"
)

func (m *manager) History(ctx context.Context, id DocID) iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		var kept storedDoc
		m.mu.RLock()
		if found := m.served.slot(id); found != nil {
			kept = found.storedDoc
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
				if !m.stillKept(id, row) {
					return // a write has dropped the oldest versions since the walk began
				}
				err = storefmt.ErrChecksum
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

// stillKept reports whether a row is still part of a document's history. It waits for any Apply that is
// under way, because Apply drops rows from the engine before it drops them from memory.
func (m *manager) stillKept(id DocID, row pastRow) bool {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	found := m.served.slot(id)
	return found != nil && slices.Contains(found.past, row)
}

// previousVersion reads the version before next from the engine.
func previousVersion(ctx context.Context, engine Engine, next *Document, row pastRow) (*Document, error) {
	key := historyKey(next.ID, row.version)
	value, err := engine.Get(ctx, storefmt.HistoryBucket, key)
	if err != nil {
		return nil, err
	}
	if storefmt.SumRow(key, value) != row.sum {
		return nil, storefmt.ErrChecksum
	}
	var past storefmt.PastVersion
	if err := storefmt.DecodeRow(value, &past); err != nil {
		return nil, err
	}
	text, _, err := past.Undo.Apply(next.Text)
	return documentFrom(next.ID, &past.Metadata, text), err
}
