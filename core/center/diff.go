package center

import (
	"context"
	"fmt"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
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
func (c *Center) Diff(ctx context.Context, caller *access.Caller, from *Ref, to Ref) (diff Diff, err error) {
	if diff.To, err = c.comparable(ctx, caller, to); err != nil {
		return diff, err
	}
	if from != nil {
		diff.From, err = c.comparable(ctx, caller, *from)
	} else {
		diff.From, err = c.before(ctx, diff.To)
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

// comparable accepts a deletion, as an empty text, but not a document that was never there.
func (c *Center) comparable(ctx context.Context, caller *access.Caller, ref Ref) (*core.Document, error) {
	if err := c.checkHistory(caller, ref.ID); err != nil {
		return nil, err
	}
	doc, err := c.versionOf(ctx, caller, ref.ID, ref.Version)
	if err == nil && neverWritten(doc) {
		err = doc.MustExist()
	}
	return doc, err
}

// before returns an absent document if no earlier version is kept.
func (c *Center) before(ctx context.Context, later *core.Document) (*core.Document, error) {
	for doc, err := range c.store.History(ctx, later.ID) {
		if err != nil || doc.Version < later.Version {
			return doc, err
		}
	}
	return &core.Document{ID: later.ID, Deleted: true}, nil
}
