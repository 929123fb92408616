package center

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
)

// Version describes one version of a document, without its text.
type Version struct {
	Version uint64        `json:"version"`
	Author  string        `json:"author"`
	Time    time.Time     `json:"time"`
	Message string        `json:"message"`
	Deleted bool          `json:"deleted"`
	Format  format.Format `json:"format"`
	Size    int           `json:"size"`
}

// Describe leaves out a document's name and text.
func Describe(doc *core.Document) Version {
	return Version{doc.Version, doc.Author, doc.Time(), doc.Message, doc.Deleted, doc.Format, len(doc.Text)}
}

// History lists the kept versions of a document, also of a deleted one, newest first.
func (c *Center) History(ctx context.Context, caller *access.Caller, id core.DocID) ([]Version, error) {
	if err := c.checkHistory(caller, id); err != nil {
		return nil, err
	}
	var versions []Version
	for doc, err := range c.store.History(ctx, id) {
		if err != nil {
			return nil, err
		}
		versions = append(versions, Describe(doc))
	}
	if versions == nil {
		return nil, core.Errorf(core.ErrNotFound, "there is no document %s, and no history of one", id)
	}
	return versions, nil
}

// Ref names a version of a document. Version 0 is the current one.
type Ref struct {
	ID      core.DocID
	Version uint64
}

// Copy publishes the text and format of from as the next version of the change's one Op:
// a rollback if that is the same document, and else a clone.
func (c *Center) Copy(ctx context.Context, caller *access.Caller, from Ref, change Change) (Published, error) {
	op := change.Ops[0]
	// A retry is the same request, whatever has become of the source since.
	request := []string{"copy", from.ID.String(), op.ID.String(), fmt.Sprint(from.Version, op.If)}
	if err := caller.Require(access.Editor, op.ID); err != nil {
		return Published{}, err
	}
	source, err := c.Document(ctx, caller, from.ID, from.Version)
	if err != nil {
		if change.DryRun {
			return Published{}, err
		}
		once, _ := change.once(caller, request)
		return c.unlessRepeated(caller, once, change.Propose, func() (Published, error) { return Published{}, err })
	}
	change.Ops = []core.Op{{Kind: core.PutText, ID: op.ID, If: op.If, Text: source.Text, Format: source.Format}}
	return c.publish(ctx, caller, change, request)
}

// Diff is the difference between two versions, of one document or of two.
type Diff struct {
	From, To *core.Document
	// Text is a unified diff.
	Text string
	Keys []format.Change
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
	diff = Diff{From: from, To: to, Text: format.UnifiedDiff(label(from), label(to), from.Text, to.Text)}
	diff.Keys, err = core.DiffKeys(from, to)
	return diff, err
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

// KeyOrigin is the version that gave a key its current value.
type KeyOrigin struct {
	Key string `json:"key"`
	Version
	// OrEarlier is set when the key has this value in the oldest kept version, and older ones may have been dropped.
	OrEarlier bool `json:"orEarlier"`
}

// Blame says who last changed each key of a document, or just the one key if it is not empty.
func (c *Center) Blame(ctx context.Context, caller *access.Caller, id core.DocID, key string) ([]KeyOrigin, error) {
	if err := c.checkHistory(caller, id); err != nil {
		return nil, err
	}
	current, err := c.Document(ctx, caller, id, 0)
	if err != nil {
		return nil, err
	}
	parsed, err := c.Keys(current)
	if err != nil {
		return nil, err
	}
	entries := parsed.Entries()
	if key != "" {
		value, err := core.Value(current, parsed, key)
		if err != nil {
			return nil, err
		}
		entries = []format.Entry{{Key: key, Value: value}}
	}

	origins := make([]KeyOrigin, len(entries))
	unchanged := make(map[int]bool, len(entries))
	for i, entry := range entries {
		origins[i], unchanged[i] = KeyOrigin{Key: entry.Key, Version: Describe(current)}, true
	}
	kept := 0
	for doc, err := range c.store.History(ctx, id) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if kept++; doc.Version >= current.Version {
			continue
		}
		if parsed, err = doc.Parse(); err != nil {
			return nil, err
		}
		for i := range unchanged {
			if value, found := parsed.Get(entries[i].Key); found && value == entries[i].Value {
				origins[i].Version = Describe(doc)
			} else {
				delete(unchanged, i)
			}
		}
		if len(unchanged) == 0 {
			break
		}
	}
	for i := range unchanged {
		origins[i].OrEarlier = kept >= c.store.Limits().History
	}
	return origins, nil
}
