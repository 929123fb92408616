package release

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/schema"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// maxRolloutsInView bounds the combinations of stable and candidate texts that a view's schema is checked on.
const maxRolloutsInView = 4

type compiledSchema struct {
	*schema.Schema
	err error
}

func compiled(record *core.Record) *compiledSchema {
	return storefmt.Decoded(record, func(text []byte) *compiledSchema {
		made, err := schema.Compile(string(text))
		return &compiledSchema{made, err}
	})
}

// variants are the texts that clients would be served for a document: its own and, during a rollout, the candidate.
func variants(p *core.Pending, doc *core.Document) []*core.Document {
	if active := decodeRollout(p.Record(recordOf(rolloutRecords, doc.ID))); active != nil {
		return []*core.Document{doc, active.candidate(doc, p.Record(recordOf(candidateRecords, doc.ID)))}
	}
	return []*core.Document{doc}
}

func parser(p *core.Pending) view.Parser {
	return func(doc *core.Document) (*format.Document, error) {
		if doc != p.Document(doc.ID) {
			return doc.Parse() // a candidate must not evict the stable text from the cache
		}
		return p.Parse(doc)
	}
}

// checkProfile checks the document that views take for a profile against its siblings' schemas, unless it has
// a schema of its own. Otherwise a new shop/prod would hide shop/prod.yaml, and its schema with it.
func checkProfile(p *core.Pending, profile core.DocID) error {
	names := view.DocumentNames(profile)
	at := slices.IndexFunc(names[:], func(id core.DocID) bool { return !p.Document(id).Deleted })
	if at < 0 || p.Record(recordOf(schemaRecords, names[at])) != nil {
		return nil
	}
	for _, sibling := range names {
		if err := checkDocument(p, names[at], sibling); err != nil {
			refused := core.AsError(err)
			refused.Message = fmt.Sprintf("in the place of %s, %s", sibling, refused.Message)
			return refused
		}
	}
	return nil
}

// checkDocument checks a document against the schema of owner.
// An absent document passes, and the schema applies again once it is created.
func checkDocument(p *core.Pending, id, owner core.DocID) error {
	rules := compiled(p.Record(recordOf(schemaRecords, owner)))
	if rules == nil {
		return nil
	}
	doc := p.Document(id)
	if rules.err != nil || doc.Deleted {
		return rules.err
	}
	for _, served := range variants(p, doc) {
		parsed, err := parser(p)(served)
		if err == nil {
			err = rules.CheckDocument(format.Input{Name: id.String(), Document: parsed})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkView checks a view against its schema, in every combination of stable and candidate texts that a client
// could be served.
func checkView(p *core.Pending, spec view.Spec) error {
	rules := compiled(p.Record(core.RecordID{Kind: viewSchemaRecords, Name: spec.Name}))
	if rules == nil {
		return nil
	}
	if rules.err != nil {
		return rules.err
	}
	combinations := [][]*core.Document{nil}
	for _, profile := range spec.Profiles {
		served := []*core.Document{nil}
		for _, id := range view.DocumentNames(profile) {
			if doc := p.Document(id); !doc.Deleted && view.StandsFor(doc, profile) {
				served = variants(p, doc)
				break
			}
		}
		var longer [][]*core.Document
		for _, combination := range combinations {
			for _, doc := range served {
				longer = append(longer, append(slices.Clip(combination), doc))
			}
		}
		combinations = longer
		if len(combinations) > 1<<maxRolloutsInView {
			return core.Errorf(core.ErrRefused,
				"the view %s has a schema, so at most %d of its documents can have rollouts at once",
				spec.Name, maxRolloutsInView)
		}
	}
	for _, docs := range combinations {
		values, inputs, err := view.Merge(spec, docs, parser(p))
		if errors.Is(err, core.ErrNotFound) || errors.Is(err, core.ErrBadContent) {
			return core.Errorf(core.ErrSchema, "the view %s has a schema, and could not be read: %v", spec.Name, err)
		}
		if err == nil {
			active := format.ActiveProfiles(inputs, spec.AskedProfiles())
			for i := range inputs {
				inputs[i].Document = inputs[i].Document.For(active)
			}
			err = rules.CheckView(spec.Name, values, inputs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
