package center

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// People write shop/prod for the profile and shop/prod.yaml for its document. This file catches one taken for the other.

// ProfileOf names the profile that a document is for.
func ProfileOf(id core.DocID) core.DocID {
	if suffix := path.Ext(id.DataID); slices.Contains(profileSuffixes[:], suffix) {
		id.DataID = strings.TrimSuffix(id.DataID, suffix)
	}
	return id
}

// namesakes returns the other documents of the same profile that the caller has a role on, and whether this one comes before them all.
func (c *Center) namesakes(caller *access.Caller, id core.DocID) (others []string, first bool) {
	profile := ProfileOf(id)
	c.store.Read(func(v core.View) {
		for _, suffix := range profileSuffixes {
			if dataID := profile.DataID + suffix; dataID == id.DataID {
				first = others == nil
			} else if doc := v.Document(core.DocID{Namespace: id.Namespace, DataID: dataID}); !doc.Deleted && caller.May(access.Reader, doc.ID) {
				others = append(others, doc.ID.String())
			}
		}
	})
	return others, first
}

// notFound suggests a namesake.
func (c *Center) notFound(caller *access.Caller, doc *core.Document) error {
	err := doc.MustExist()
	if err != nil {
		if others, _ := c.namesakes(caller, doc.ID); others != nil {
			return core.Errorf(core.ErrNotFound, "%v; did you mean %s?", err, others[0])
		}
	}
	return err
}

// refuseHiding catches a key set in shop/prod that was meant for shop/prod.yaml. A whole text may well be meant to take its place.
func (c *Center) refuseHiding(ctx context.Context, caller *access.Caller, change Change) error {
	if !change.MindProfiles || change.Rollout != nil || c.hiding(caller, change.Ops) == nil {
		return nil
	}
	// This node may have been behind.
	if err := c.store.Linearize(ctx, caller); err != nil {
		return err
	}
	return c.hiding(caller, change.Ops)
}

func (c *Center) hiding(caller *access.Caller, ops []core.Op) error {
	for _, op := range ops {
		if op.Kind != core.SetKey || slices.Contains(op.If.NoneMatch, core.AnyVersion) || !c.current(op.ID).Deleted {
			continue
		}
		if others, first := c.namesakes(caller, op.ID); first && len(others) > 0 && caller.May(access.Editor, op.ID) {
			return core.Errorf(core.ErrRefused, "a new document %s would hide %s from every merged view, so nothing was changed; "+
				"write to %[2]s, or create it on purpose with --if-version 0 or If-None-Match: *", op.ID, others[0])
		}
	}
	return nil
}

// warnOfNamesakes is for a document that has just been created, or is about to be.
func (c *Center) warnOfNamesakes(caller *access.Caller, id core.DocID) []string {
	switch others, first := c.namesakes(caller, id); {
	case others == nil:
		return nil
	case first:
		return []string{fmt.Sprintf("%s is a new document, which hides %s from every merged view", id, others[0])}
	default:
		return []string{fmt.Sprintf("%s is a new document, but merged views take %s for its profile", id, others[0])}
	}
}

// SetRule is the Authority's, but refuses a name that is only a profile's: the rule would protect nothing.
func (c *Center) SetRule(ctx context.Context, request access.Request, id core.DocID, rule access.Rule) (core.Result, error) {
	if len(rule.Allow) > 0 && request.Caller.May(access.Admin, id) {
		if err := c.refuseProfile(request.Caller, id); err != nil {
			return core.Result{}, err
		}
	}
	return c.authority.SetRule(ctx, request, id, rule)
}

// refuseProfile fails for a name that is no document's, but another document's profile.
func (c *Center) refuseProfile(caller *access.Caller, id core.DocID) error {
	if doc := c.current(id); doc.Deleted && path.Ext(id.DataID) == "" {
		if others, _ := c.namesakes(caller, id); others != nil {
			return c.notFound(caller, doc)
		}
	}
	return nil
}

// WarnOfScopes points out those that name a profile rather than its document.
func (c *Center) WarnOfScopes(caller *access.Caller, grants ...access.Grant) (warnings []string) {
	for _, grant := range grants {
		for _, scope := range grant.Scopes {
			if id, err := core.ParseDocID(scope); err == nil && c.current(id).Deleted {
				if others, _ := c.namesakes(caller, id); others != nil {
					warnings = append(warnings, fmt.Sprintf("the scope %s names no document, and does not cover %s", id, others[0]))
				}
			}
		}
	}
	return warnings
}

// HasProfile reports whether the profile has a document that the caller may read.
func (c *Center) HasProfile(caller *access.Caller, profile core.DocID) (found bool) {
	c.store.Read(func(v core.View) {
		doc, _ := v.First(profile, profileSuffixes[:])
		found = doc != nil && c.authority.MayRead(v, caller, doc)
	})
	return found
}
