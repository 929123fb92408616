// Package release controls how a change reaches applications: [Schemas] check its content, [Rollouts] give it to
// canaries first, and [Reviews] hold it back for a second person. [Guard] enforces all three on every write.
//
// The center constructs these types, and handlers get them from its accessors.
package release

import (
	"maps"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/view"
)

// Guard checks a write against the rollouts, review rules and schemas in the store.
// It is a core.Guard, which center.OpenStore installs.
func Guard(p *core.Pending) error {
	if err := guardRollouts(p); err != nil {
		return err
	}
	if err := guardReview(p); err != nil {
		return err
	}
	if !p.Any(schemaRecords) && !p.Any(viewSchemaRecords) {
		return nil
	}
	return guardSchemas(p)
}

// guardRollouts refuses an ordinary write during a rollout.
// The write would not reach the canaries, and promotion would undo it.
func guardRollouts(p *core.Pending) error {
	if !p.Any(rolloutRecords) {
		return nil
	}
	for _, doc := range p.Documents {
		if id := recordOf(rolloutRecords, doc.ID); p.Record(id) != nil && !p.Sets(id) {
			return core.Errorf(core.ErrRolloutInProgress,
				"%s has a rollout in progress, so nothing was changed; promote or abort it first", doc.ID)
		}
	}
	return nil
}

func guardReview(p *core.Pending) error {
	if p.Write.Reviewed || !p.Any(reviewRecords) {
		return nil
	}
	for _, doc := range p.Documents {
		if p.Record(reviewRule(doc.ID.Namespace)) != nil {
			return core.Errorf(core.ErrReviewRequired,
				"changes in %s need a second person's approval, so nothing was changed; "+
					"propose this one in the console, with --propose or with ?propose", doc.ID.Namespace)
		}
	}
	return nil
}

// guardSchemas checks each document and view that gets new content, a new candidate or a new schema.
func guardSchemas(p *core.Pending) error {
	var docs []core.DocID
	views := map[string]view.Spec{}
	for _, doc := range p.Documents {
		if callerstore.SameContent(doc, p.Before(doc.ID)) && !p.Sets(recordOf(candidateRecords, doc.ID)) {
			continue
		}
		docs = append(docs, doc.ID)
		for _, spec := range indexedViews(p.Record(viewIndex(doc.ID.Namespace))) {
			if spec.MayInclude(doc.ID) {
				views[spec.Name] = spec
			}
		}
	}
	// These names parse, because they were checked when their records were made.
	for _, op := range p.Write.Records {
		switch op.ID.Kind {
		case schemaRecords:
			id, _ := core.ParseDocID(op.ID.Name)
			docs = append(docs, id)
		case viewSchemaRecords:
			views[op.ID.Name], _ = view.Parse(op.ID.Name)
		}
	}
	for _, id := range docs {
		if err := checkDocument(p, id, id); err != nil {
			return err
		}
		if err := checkProfile(p, view.ProfileOf(id)); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(views)) {
		if err := checkView(p, views[name]); err != nil {
			return err
		}
	}
	return nil
}
