package center

import (
	"context"
	"fmt"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/format"
)

// Diff is the difference between two versions, of one document or of two.
type Diff struct {
	From, To *core.Document
	// Text is a unified diff.
	Text string
	Keys []format.PartChange
}

// Diff compares two versions. If from is nil, it is the version before to.
func (h *History) Diff(ctx context.Context, caller *access.Caller, from *Ref, to Ref) (diff Diff, err error) {
	if diff.To, err = h.diffSide(ctx, caller, to); err != nil {
		return diff, err
	}
	if from != nil {
		diff.From, err = h.diffSide(ctx, caller, *from)
	} else {
		diff.From, err = h.before(ctx, diff.To)
	}
	if err != nil {
		return diff, err
	}
	return newDiff(diff.From, diff.To)
}

func newDiff(from, to *core.Document) (diff Diff, err error) {
	label := func(doc *core.Document) string {
		return strings.TrimSuffix(fmt.Sprintf("%s@%d", doc.ID, doc.Version), "@0")
	}
	before, err := from.Parse()
	if err != nil {
		return diff, err
	}
	after, err := to.Parse()
	if err != nil {
		return diff, err
	}
	text := format.ContentDiff(label(from), label(to), from.Format, to.Format, from.Text, to.Text)
	return Diff{From: from, To: to, Text: text, Keys: format.DiffParts(before, after)}, nil
}

// diffSide returns one side of a diff. A deletion counts as an empty text, but a name without history is an error.
func (h *History) diffSide(ctx context.Context, caller *access.Caller, ref Ref) (*core.Document, error) {
	if err := h.store.RequireHistory(caller, ref.ID); err != nil {
		return nil, err
	}
	doc, err := h.find(ctx, caller, ref)
	if err == nil && callerstore.NeverWritten(doc) {
		err = doc.MustExist()
	}
	return doc, err
}

// before returns the previous version, or a tombstone if none is kept.
func (h *History) before(ctx context.Context, later *core.Document) (*core.Document, error) {
	for doc, err := range h.store.History(ctx, later.ID) {
		if err != nil || doc.Version < later.Version {
			return doc, err
		}
	}
	return &core.Document{ID: later.ID, Deleted: true}, nil
}
