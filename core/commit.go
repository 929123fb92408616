package core

import (
	"context"
	"slices"

	"github.com/keelson-config/keelson/core/format"
)

func (m *manager) Linearize(ctx context.Context) error { return m.log.Linearize(ctx) }

func (m *manager) Commit(ctx context.Context, write Write) (Result, error) {
	warnings, err := m.check(ctx, &write)
	if err != nil {
		return Result{}, err
	}
	result, err := m.log.Commit(ctx, write)
	if err != nil {
		return Result{}, err
	}
	result.Warnings = append(warnings, result.Warnings...)
	return result, nil
}

// check finds the faults that a write has by itself, and gives it operations of its own.
func (m *manager) check(ctx context.Context, write *Write) (warnings []string, err error) {
	write.Ops = slices.Clone(write.Ops)
	if err := m.limits.checkWrite(write); err != nil {
		return nil, err
	}
	for i := range write.Ops {
		found, err := m.checkText(ctx, &write.Ops[i])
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

// largeText is where parsing starts to take memory worth bounding.
const largeText = 64 << 10

// parseBounded parses no more large texts at once than there are processors.
func (m *manager) parseBounded(op *Op, current *Document) (*format.Document, error) {
	if len(op.Text) > largeText {
		m.parsing <- struct{}{}
		defer func() { <-m.parsing }()
	}
	return parseNewText(op, current)
}

// checkText parses new text on the caller's goroutine and node, which spares the
// leader's one planner from doing so unless the document's format changes meanwhile.
func (m *manager) checkText(ctx context.Context, op *Op) ([]string, error) {
	op.CheckedAs = ""
	if op.Kind != PutText {
		if op.Part != 0 || op.AsString {
			return nil, m.awaitVersion2(ctx, op.ID)
		}
		return nil, nil
	}
	current := m.document(op.ID)
	expected := current.NextFormat(op.Format)
	parsed, err := m.parseBounded(op, current)
	if err != nil {
		// This node may have been behind on the document's format.
		if op.Format == "" && m.Linearize(ctx) == nil && m.document(op.ID).NextFormat("") != expected {
			return nil, nil
		}
		return nil, err
	}
	if op.CheckedAs = expected; parsed.UsesNewSyntax() {
		err = m.awaitVersion2(ctx, op.ID)
	}
	return parsed.Warnings(), err
}

// awaitVersion2 catches up before it refuses, since the version may just have risen.
func (m *manager) awaitVersion2(ctx context.Context, id DocID) error {
	if m.requireVersion2(m.ClusterVersion(), id) == nil {
		return nil
	}
	if err := m.Linearize(ctx); err != nil {
		return err
	}
	return m.requireVersion2(m.ClusterVersion(), id)
}
