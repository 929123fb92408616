// Package callerstore is the store as one caller may read and write it.
// It holds the access checks that the center and the packages under it share.
package callerstore

import (
	"context"
	"errors"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/internal/presence"
	"github.com/keelson-config/keelson/internal/schema"
)

// Store wraps a store so that Commit and Linearize take a caller, and no code can forget to check that the
// caller's access still holds. Both fail with core.ErrStalePermit if it has changed: call them inside
// access.Authorized, which then starts the operation over.
type Store struct {
	core.Documents
	Authority *access.Authority
	Views     *view.Resolver
}

// Commit has the leader check the caller's access at the write's place in the log.
func (s *Store) Commit(ctx context.Context, caller *access.Caller, write core.Write) (core.Result, error) {
	write.Permit = caller.Permit()
	return s.Documents.Commit(ctx, write)
}

// Linearize catches this node up with the leader, and checks the caller's access on that state.
func (s *Store) Linearize(ctx context.Context, caller *access.Caller) error {
	if err := s.Documents.Linearize(ctx); err != nil {
		return err
	}
	return caller.CheckPermit(s.Documents)
}

// Unchecked returns the current document, or a tombstone, without any access check.
func (s *Store) Unchecked(id core.DocID) (doc *core.Document) {
	s.Read(func(state core.State) { doc = state.Document(id) })
	return doc
}

// HasRecord reports whether a record exists.
func (s *Store) HasRecord(id core.RecordID) (found bool) {
	s.Read(func(state core.State) { found = state.Record(id) != nil })
	return found
}

// Current returns the current document, or a tombstone, if the caller may read it.
// A client that is a canary gets the candidate. A nil client takes no part in rollouts.
func (s *Store) Current(caller *access.Caller, client *presence.Client, id core.DocID) (doc *core.Document, err error) {
	if err := id.Check(); err != nil {
		return nil, err
	}
	s.Read(func(state core.State) {
		doc = s.Views.ForClient(state, state.Document(id), client)
		err = s.Authority.RequireRead(state, caller, doc, id)
	})
	return doc, err
}

// RequireHistory fails unless the caller may read more of a document than its current text.
// That takes a role even for a public document, whose old versions may never have been public.
func (s *Store) RequireHistory(caller *access.Caller, id core.DocID) error {
	if _, err := s.Current(caller, nil, id); err != nil {
		return err
	}
	return caller.Require(access.Reader, id)
}

// Listable returns the test of whether a list may show a document to the caller.
// It takes a role, because a public document is only for those who already know its name.
func (s *Store) Listable(state core.State, caller *access.Caller) func(*core.Document) bool {
	return func(doc *core.Document) bool {
		return caller.May(access.Reader, doc.ID) && s.Authority.MayRead(state, caller, doc)
	}
}

// View finds the documents of a merged view, and fails unless the caller may read them all.
func (s *Store) View(caller *access.Caller, client *presence.Client, spec view.Spec) (found *view.View, err error) {
	s.Read(func(state core.State) {
		found = s.Views.Resolve(state, spec, client)
		err = s.RequireView(state, caller, found)
	})
	// Naming the forbidden document of a sparse view would reveal that it exists.
	if spec.Sparse && errors.Is(err, core.ErrForbidden) {
		err = caller.Refusal("may not read every document of %s", spec.Name)
	}
	return found, err
}

// RequireView fails unless the caller may read every document of the view.
// The error is the same whether a forbidden document exists or not.
func (s *Store) RequireView(state core.State, caller *access.Caller, found *view.View) error {
	for i, doc := range found.Documents {
		var profile core.DocID
		if found.Sparse {
			profile = doc.ID
		} else {
			profile = found.Profiles[i]
		}
		if doc != nil {
			if err := s.Authority.RequireRead(state, caller, doc, profile); err != nil {
				return err
			}
			continue
		}
		names := view.DocumentNames(profile)
		// Anyone may learn that a public document has been deleted.
		knowable := func(id core.DocID) bool {
			return caller.May(access.Reader, id) || s.Authority.MayRead(state, caller, state.Document(id))
		}
		if !slices.ContainsFunc(names[:], knowable) {
			return caller.Refusal("may not read %s", profile)
		}
	}
	for _, namespace := range found.Namespaces {
		within := func(doc *core.Document) bool { return doc != nil && doc.ID.Namespace == namespace }
		if !caller.Reaches(namespace) && !slices.ContainsFunc(found.Documents, within) {
			return RefuseNamespace(caller, namespace)
		}
	}
	return nil
}

// RefuseNamespace is the error for a caller who has no role on anything in a namespace.
func RefuseNamespace(caller *access.Caller, namespace string) error {
	return caller.Refusal("may not read the namespace %s", namespace)
}

// Redact removes from a schema violation the keys of the documents that the caller may not read.
func (s *Store) Redact(caller *access.Caller, err error) error {
	if err == nil {
		return nil
	}
	return schema.Withhold(err, func(document string) bool {
		id, _ := core.ParseDocID(document) // the guard wrote this name
		_, err := s.Current(caller, nil, id)
		return err == nil
	})
}

const maxIdempotencyKeySize = 255

// Idempotency ties a caller's idempotency key to the strings that identify their request.
// It returns nil for a request without a key.
func Idempotency(caller *access.Caller, key string, request ...string) (*core.Idempotency, error) {
	switch {
	case key == "":
		return nil, nil
	case len(key) > maxIdempotencyKeySize:
		return nil, core.Errorf(core.ErrInvalid, "the idempotency key is over %d bytes long", maxIdempotencyKeySize)
	}
	return core.NewIdempotency(caller.Identity(), key, request...), nil
}

// NeverWritten reports whether a tombstone stands for a name without any history, rather than for a deletion.
func NeverWritten(doc *core.Document) bool { return doc.Deleted && doc.UnixMilli == 0 }

// SameContent reports whether two versions differ only in their metadata,
// as they do across a step of a rollout or a write that repeats the text.
func SameContent(a, b *core.Document) bool {
	return a.Text == b.Text && a.Format == b.Format && a.Deleted == b.Deleted
}

// WholeNamespace is the selector NAMESPACE/*.
func WholeNamespace(namespace string) core.DocID {
	return core.DocID{Namespace: namespace, DataID: core.AnyDataID}
}
