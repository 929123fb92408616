package center

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
)

// Draft is a text that might be published, and edits to make to it first.
type Draft struct {
	ID   core.DocID
	Text string
	// Format defaults to the one that publishing would choose.
	Format format.Format
	Edits  []KeyEdit
}

// KeyEdit sets a key or, if Value is nil, deletes it.
type KeyEdit struct {
	Key   string
	Value *string
}

// MaxDraftEdits bounds a draft's work, since each edit may parse the whole text.
const MaxDraftEdits = 100

// drafting bounds the memory that parsing drafts takes.
var drafting = make(chan struct{}, runtime.GOMAXPROCS(0))

// Try parses a draft and makes its edits as a write would, but stores nothing and reads no stored text.
// A fault of the text or of an edit is core.ErrBadContent.
func (c *Center) Try(ctx context.Context, caller *access.Caller, draft Draft) (*format.Document, error) {
	if err := cmp.Or(draft.ID.Check(), caller.Require(access.Editor, draft.ID), c.fits(draft.ID, draft.Text)); err != nil {
		return nil, err
	}
	if len(draft.Edits) > MaxDraftEdits {
		return nil, core.Errorf(core.ErrTooLarge, "a draft takes up to %d edits; send the rest with the text that comes back", MaxDraftEdits)
	}
	usual := format.ForName(draft.ID.DataID)
	if doc := c.current(draft.ID); !doc.Deleted {
		usual = doc.Format
	}
	chosen, err := format.Named(string(cmp.Or(draft.Format, usual)))
	if err != nil {
		return nil, core.Errorf(core.ErrInvalid, "%v", err)
	}
	select {
	case drafting <- struct{}{}:
		defer func() { <-drafting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	parsed, err := format.Parse(chosen, draft.Text)
	for _, edit := range draft.Edits {
		if err != nil {
			break
		}
		if stop := cmp.Or(ctx.Err(), c.fits(draft.ID, parsed.Text())); stop != nil {
			return nil, stop
		}
		if edit.Value != nil {
			parsed, err = parsed.Set(edit.Key, *edit.Value)
		} else {
			parsed, err = parsed.Delete(edit.Key)
		}
	}
	if fault, placed := errors.AsType[*format.Error](err); placed {
		return nil, &core.Error{Code: core.ErrBadContent, Message: fault.Message, Line: fault.Line, Column: fault.Column}
	}
	if err != nil {
		return nil, core.Errorf(core.ErrBadContent, "%v", err)
	}
	return parsed, c.fits(draft.ID, parsed.Text())
}

func (c *Center) fits(id core.DocID, text string) error {
	if limit := c.Limits().DocumentSize; len(text) > limit {
		return core.Errorf(core.ErrTooLarge, "%s would be %d bytes; the limit is %d", id, len(text), limit)
	}
	return nil
}
