package center

import (
	"cmp"
	"maps"
	"slices"

	"github.com/keelson-config/keelson/core"
)

// Guard holds every write to the schemas, rollouts and review rules in the store.
// Give it to the store of a Center, as core.Options.Guard.
func Guard(p *core.Pending) error {
	if err := cmp.Or(guardRollouts(p), guardReview(p)); err != nil || !p.Any(schemaRecords) && !p.Any(viewSchemaRecords) {
		return err
	}
	return guardSchemas(p)
}

// guardRollouts refuses an ordinary write during a rollout: promotion would undo it, and it would not reach the canaries.
func guardRollouts(p *core.Pending) error {
	if !p.Any(rolloutRecords) {
		return nil
	}
	for _, doc := range p.Documents {
		if id := recordOf(rolloutRecords, doc.ID); p.Record(id) != nil && !p.Sets(id) {
			return core.Errorf(core.ErrRolloutInProgress, "%s has a rollout in progress, so nothing was changed; promote or abort it first", doc.ID)
		}
	}
	return nil
}

func guardReview(p *core.Pending) error {
	if p.Write.Reviewed || !p.Any(reviewRecords) {
		return nil
	}
	for _, doc := range p.Documents {
		if p.Record(core.RecordID{Kind: reviewRecords, Name: doc.ID.Namespace}) != nil {
			return core.Errorf(core.ErrReviewRequired,
				"changes in %s need a second person's approval, so nothing was changed; propose this one in the console, with --propose or with ?propose", doc.ID.Namespace)
		}
	}
	return nil
}

func recordOf(kind string, id core.DocID) core.RecordID {
	return core.RecordID{Kind: kind, Name: id.String()}
}

// guardSchemas checks whatever gets new content, a new candidate or a new schema.
func guardSchemas(p *core.Pending) error {
	var docs []core.DocID
	views := map[string]ViewSpec{}
	for _, doc := range p.Documents {
		before, candidate := p.Before(doc.ID), recordOf(candidateRecords, doc.ID)
		if sameContent(doc, before) && !p.Sets(candidate) {
			continue
		}
		docs = append(docs, doc.ID)
		for _, view := range schemaViews(p.Record(core.RecordID{Kind: viewIndexRecords, Name: doc.ID.Namespace})) {
			if view.drawsOn(doc.ID) {
				views[view.Name] = view
			}
		}
	}
	// These names were checked when their records were made.
	for _, op := range p.Write.Records {
		switch op.ID.Kind {
		case schemaRecords:
			id, _ := core.ParseDocID(op.ID.Name)
			docs = append(docs, id)
		case viewSchemaRecords:
			views[op.ID.Name], _ = ParseView(op.ID.Name)
		}
	}
	for _, id := range docs {
		if err := checkDocument(p, id, id); err != nil {
			return err
		}
		if err := checkProfile(p, ProfileOf(id)); err != nil {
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
