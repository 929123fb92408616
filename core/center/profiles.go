package center

import (
	"context"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/view"
)

// People write shop/prod for a profile and shop/prod.yaml for its document.
// This file catches requests that give the profile where the document was meant.

// refuseHiding refuses to set a key in a new shop/prod when shop/prod.yaml exists, because the new document would
// hide the old one from views. It lets a whole text through, which may well be meant as a replacement.
func refuseHiding(ctx context.Context, store *callerstore.Store, caller *access.Caller, change Change) error {
	if !change.KeepSiblingsVisible || change.Rollout != nil || findHiding(store, caller, change.Ops) == nil {
		return nil
	}
	// This node may be behind, so catch up and look again before refusing.
	if err := store.Linearize(ctx, caller); err != nil {
		return err
	}
	return findHiding(store, caller, change.Ops)
}

func findHiding(store *callerstore.Store, caller *access.Caller, ops []core.Op) error {
	for _, op := range ops {
		if op.Kind != core.SetKey || slices.Contains(op.If.NoneMatch, core.AnyVersion) {
			continue
		}
		if !store.Unchecked(op.ID).Deleted {
			continue
		}
		others, first := store.Siblings(caller, op.ID)
		if first && len(others) > 0 && caller.May(access.Editor, op.ID) {
			return core.Errorf(core.ErrRefused,
				"a new document %s would hide %s from every merged view, so nothing was changed; "+
					"write to %[2]s, or create it on purpose with --if-version 0 or If-None-Match: *", op.ID, others[0])
		}
	}
	return nil
}

// SetRule sets a document's access rule. It refuses an address rule on a profile's name, which would protect nothing.
func (c *Center) SetRule(
	ctx context.Context, request access.Request, id core.DocID, rule access.Rule,
) (core.Result, error) {
	if len(rule.Allow) > 0 && request.Caller.May(access.Admin, id) {
		if err := c.store.RefuseProfile(request.Caller, id); err != nil {
			return core.Result{}, err
		}
	}
	return c.authority.SetRule(ctx, request, id, rule)
}

// WarnOfScopes returns a warning for each scope that names a profile rather than its document.
func (c *Center) WarnOfScopes(caller *access.Caller, grants ...access.Grant) (warnings []string) {
	for _, grant := range grants {
		for _, scope := range grant.Scopes {
			id, err := core.ParseDocID(scope)
			if err != nil || !c.store.Unchecked(id).Deleted {
				continue
			}
			if others, _ := c.store.Siblings(caller, id); others != nil {
				warnings = append(warnings,
					fmt.Sprintf("the scope %s names no document, and does not cover %s", id, others[0]))
			}
		}
	}
	return warnings
}

// HasProfile reports whether the profile has a document that the caller may read.
func (c *Center) HasProfile(caller *access.Caller, profile core.DocID) (found bool) {
	c.store.Read(func(state core.State) {
		doc, _ := view.FirstDocument(state, profile)
		found = doc != nil && c.authority.MayRead(state, caller, doc)
	})
	return found
}
