package callerstore

import (
	"fmt"
	"path"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/view"
)

// People write shop/prod for a profile and shop/prod.yaml for its document, and often mistake one for the other.
// The methods here turn that mistake into a helpful error or a warning.

// Siblings returns the other documents of the same profile that the caller has a role on.
// first reports whether views would take id before any of them.
func (s *Store) Siblings(caller *access.Caller, id core.DocID) (others []string, first bool) {
	names := view.DocumentNames(view.ProfileOf(id))
	s.Read(func(state core.State) {
		for _, name := range names {
			if name == id {
				first = others == nil
			} else if !state.Document(name).Deleted && caller.May(access.Reader, name) {
				others = append(others, name.String())
			}
		}
	})
	return others, first
}

// MustExist returns core.ErrNotFound for a tombstone, and suggests a sibling if there is one.
func (s *Store) MustExist(caller *access.Caller, doc *core.Document) error {
	err := doc.MustExist()
	if err != nil {
		if others, _ := s.Siblings(caller, doc.ID); others != nil {
			return core.Errorf(core.ErrNotFound, "%v; did you mean %s?", err, others[0])
		}
	}
	return err
}

// RefuseProfile fails if id names no document, but is the profile of another document.
func (s *Store) RefuseProfile(caller *access.Caller, id core.DocID) error {
	if doc := s.Unchecked(id); doc.Deleted && path.Ext(id.DataID) == "" {
		if others, _ := s.Siblings(caller, id); others != nil {
			return s.MustExist(caller, doc)
		}
	}
	return nil
}

// WarnOfSiblings returns a warning if a new document hides a sibling from views, or is hidden by one.
func (s *Store) WarnOfSiblings(caller *access.Caller, id core.DocID) []string {
	switch others, first := s.Siblings(caller, id); {
	case others == nil:
		return nil
	case first:
		return []string{fmt.Sprintf("%s is a new document, which hides %s from every merged view", id, others[0])}
	default:
		return []string{fmt.Sprintf("%s is a new document, but merged views take %s for its profile", id, others[0])}
	}
}

// DryRunWarnings returns the warnings that the write of a dry run would get.
func (s *Store) DryRunWarnings(caller *access.Caller, dryRun core.DryRunResult) []string {
	warnings := dryRun.Warnings
	for i, after := range dryRun.After {
		if dryRun.Before[i].Deleted && !after.Deleted {
			warnings = append(warnings, s.WarnOfSiblings(caller, after.ID)...)
		}
	}
	return warnings
}
