package core

import (
	"context"
	"runtime"
	"slices"

	"github.com/keelson-config/keelson/core/format"
)

// writeChecker finds what is wrong with a write by itself, before the write goes to the log. It runs on the
// caller's goroutine and node, which keeps this work away from the leader's single planner.
type writeChecker struct {
	store    checkedStore
	limits   Limits
	embedded bool
	// parsing is a semaphore, with a token for each large text that is being parsed.
	parsing chan struct{}
}

// checkedStore is what a writeChecker needs from the store.
type checkedStore interface {
	document(id DocID) *Document
	ClusterVersion() int
	Linearize(ctx context.Context) error
}

func newWriteChecker(store checkedStore, limits Limits, embedded bool) *writeChecker {
	parsing := make(chan struct{}, runtime.GOMAXPROCS(0))
	return &writeChecker{store: store, limits: limits, embedded: embedded, parsing: parsing}
}

// check validates a write, and returns its warnings. It fills in fields of the operations, so it first
// replaces write.Ops with a copy.
func (c *writeChecker) check(ctx context.Context, write *Write) (warnings []string, err error) {
	write.Ops = slices.Clone(write.Ops)
	if err := c.limits.checkWrite(write); err != nil {
		return nil, err
	}
	for i := range write.Ops {
		found, err := c.checkText(ctx, &write.Ops[i])
		if err != nil {
			return nil, err
		}
		for _, warning := range found {
			if len(write.Ops) > 1 {
				warning = write.Ops[i].ID.String() + ": " + warning
			}
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}

// largeText is the size from which parsing takes enough memory to be worth limiting.
const largeText = 64 << 10

// parseBounded parses no more large texts at once than there are processors.
func (c *writeChecker) parseBounded(op *Op, current *Document) (*format.Document, error) {
	if len(op.Text) > largeText {
		c.parsing <- struct{}{}
		defer func() { <-c.parsing }()
	}
	return parseNewText(op, current)
}

// checkText parses an operation's new text, and notes the format in op.CheckedAs. The leader then
// parses the text again only if the document's format has changed meanwhile.
func (c *writeChecker) checkText(ctx context.Context, op *Op) ([]string, error) {
	op.CheckedAs = ""
	if op.Kind != PutText {
		if op.Part != 0 || op.AsString {
			return nil, c.awaitVersion2(ctx, op.ID)
		}
		return nil, nil
	}
	current := c.store.document(op.ID)
	expected := current.NextFormat(op.Format)
	parsed, err := c.parseBounded(op, current)
	if err != nil {
		// This node may have been behind, and used an outdated format. If so, the leader checks the text.
		if op.Format == "" && c.store.Linearize(ctx) == nil && c.store.document(op.ID).NextFormat("") != expected {
			return nil, nil
		}
		return nil, err
	}
	op.CheckedAs = expected
	if parsed.UsesNewSyntax() {
		err = c.awaitVersion2(ctx, op.ID)
	}
	return parsed.Warnings(), err
}

// awaitVersion2 refuses a write that needs cluster version 2 until the cluster has it. It catches up
// with the leader before refusing, since the version may just have risen.
func (c *writeChecker) awaitVersion2(ctx context.Context, id DocID) error {
	if requireVersion2(c.store.ClusterVersion(), c.embedded, id) == nil {
		return nil
	}
	if err := c.store.Linearize(ctx); err != nil {
		return err
	}
	return requireVersion2(c.store.ClusterVersion(), c.embedded, id)
}
