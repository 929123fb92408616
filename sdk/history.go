package sdk

import "context"

// History lists the kept versions of a document, also of a deleted one, newest first.
func (c *Client) History(ctx context.Context, doc string, options ...Option) ([]Version, error) {
	reply, err := readDoc[struct{ Versions []Version }](ctx, c, doc, options, "history")
	return reply.Versions, err
}

// KeyOrigin is the version that gave a key its current value.
type KeyOrigin struct {
	Key string `json:"key"`
	InPart
	Version
	// OrEarlier is set when the key has this value in the oldest kept version, and older ones may have been dropped.
	OrEarlier bool `json:"orEarlier"`
}

// Blame says who last changed each key of a document, or just the one key if it is not empty.
func (c *Client) Blame(ctx context.Context, doc, key string, options ...Option) ([]KeyOrigin, error) {
	options = append([]Option{withQuery("key", key)}, options...)
	reply, err := readDoc[struct{ Keys []KeyOrigin }](ctx, c, doc, options, "blame")
	return reply.Keys, err
}

// Diff is the difference between two versions.
type Diff struct {
	From DiffSide `json:"from"`
	To   DiffSide `json:"to"`
	// Text is a unified diff.
	Text string      `json:"text"`
	Keys []KeyChange `json:"keys"`
}

// DiffSide names one of the versions in a Diff.
type DiffSide struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	Version   uint64 `json:"version"`
}

// KeyChange is one key's part in a Diff.
type KeyChange struct {
	Key string `json:"key"`
	// Change is "added", "changed" or "removed".
	Change string `json:"change"`
	Old    string `json:"old"`
	New    string `json:"new"`
	InPart
}

// Comparison says what a Diff compares. The zero value is a document's last change.
type Comparison struct {
	// From is the earlier version. 0 is the one before To or, with With, the current one.
	From uint64
	// To is the later version; 0 is the current one.
	To uint64
	// With, if set, is another document that To is a version of.
	With string
}

// Diff compares two versions of a document, or two documents.
func (c *Client) Diff(ctx context.Context, doc string, of Comparison, options ...Option) (Diff, error) {
	which := []Option{withNumber("from", of.From), withNumber("to", of.To), withQuery("with", of.With)}
	return readDoc[Diff](ctx, c, doc, append(which, options...), "diff")
}
