package center

import (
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
	format.Target
	Value *string
}

// MaxDraftEdits bounds a draft's work, since each edit may parse the whole text.
const MaxDraftEdits = 100

// drafting is a semaphore that bounds the memory taken by parsing drafts.
var drafting = make(chan struct{}, runtime.GOMAXPROCS(0))

// Try parses a draft and makes its edits as a write would, but stores nothing and reads no stored text.
// A fault of the text or of an edit is core.ErrBadContent.
func (c *Center) Try(ctx context.Context, caller *access.Caller, draft Draft) (*format.Document, error) {
	if err := draft.ID.Check(); err != nil {
		return nil, err
	}
	if err := caller.Require(access.Editor, draft.ID); err != nil {
		return nil, err
	}
	if err := c.Limits().CheckSize(draft.ID, draft.Format, draft.Text); err != nil {
		return nil, err
	}
	if len(draft.Edits) > MaxDraftEdits {
		return nil, core.Errorf(core.ErrTooLarge,
			"a draft takes up to %d edits; send the rest with the text that comes back", MaxDraftEdits)
	}
	chosen, err := format.Named(string(c.store.Unchecked(draft.ID).NextFormat(draft.Format)))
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
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := c.Limits().CheckSize(draft.ID, chosen, parsed.Text()); err != nil {
			return nil, err
		}
		if edit.Value != nil {
			parsed, err = parsed.SetAt(edit.Target, *edit.Value)
		} else {
			parsed, err = parsed.DeleteAt(edit.Target)
		}
	}
	if err == nil {
		if refusals := parsed.Refusals(draft.ID.DataID); len(refusals) > 0 {
			err = refusals[0]
		}
	}
	if fault, placed := errors.AsType[*format.Error](err); placed {
		return nil, &core.Error{
			Code: core.ErrBadContent, Message: fault.Message, Line: fault.Line, Column: fault.Column,
		}
	}
	if err != nil {
		return nil, core.Errorf(core.ErrBadContent, "%v", err)
	}
	return parsed, c.Limits().CheckSize(draft.ID, chosen, parsed.Text())
}
