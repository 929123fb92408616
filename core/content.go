package core

import (
	"slices"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// parseNewText parses the text of a PutText, and refuses one that must not be published.
func parseNewText(op *Op, current *Document) (*format.Document, error) {
	chosen := current.NextFormat(op.Format)
	if chosen == format.Binary && op.Format == "" {
		return nil, Errorf(ErrBadContent,
			"%s is binary, so a write must name its format; in JSON, give binary content as base64", op.ID)
	}
	parsed, err := format.Parse(chosen, op.Text)
	if err != nil {
		refusal := AsError(contentError(op.ID, err))
		switch {
		case op.Format != "":
		case chosen == format.ForName(op.ID.DataID):
			refusal.Message += " (" + format.Advice(op.ID.DataID) + ")"
		default:
			refusal.Message += " (the document is stored as " + chosen.Title() + "; " + format.TextCure + ")"
		}
		return nil, refusal
	}
	if refusals := parsed.Refusals(op.ID.DataID); len(refusals) > 0 {
		return nil, contentError(op.ID, refusals[0])
	}
	return parsed, nil
}

// refuseNewProblems refuses a key edit only for problems that the edit adds. A document that was
// stored before some problem was refused can then still have its other keys edited.
func refuseNewProblems(id DocID, before, after *format.Document) error {
	old := before.Refusals(id.DataID)
	for _, refusal := range after.Refusals(id.DataID) {
		if !slices.ContainsFunc(old, func(known *format.Error) bool { return known.Message == refusal.Message }) {
			return contentError(id, refusal)
		}
	}
	return nil
}

// requireVersion2 refuses a change at cluster version 1, where a member may still run a release that
// would misread it. An embedded store has no other members.
func requireVersion2(version int, embedded bool, id DocID) error {
	if version > storefmt.FirstClusterVersion || embedded {
		return nil
	}
	return Errorf(ErrRefused,
		"%s: this change uses a format, syntax or option that needs cluster version 2, so nothing was changed; "+
			"finish upgrading every node first", id)
}
