package center

import (
	"errors"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/core/schema"
)

// maxRolloutsInView bounds the mixtures of stable and candidate texts that a view's schema is checked on.
const maxRolloutsInView = 4

type compiledSchema struct {
	*schema.Schema
	err error
}

func compiled(record *core.Record) *compiledSchema {
	return core.Decoded(record, func(text []byte) *compiledSchema {
		made, err := schema.Compile(string(text))
		return &compiledSchema{made, err}
	})
}

// variants are the texts that clients would be served for a document: its own and, during a rollout, the candidate.
func variants(p *core.Pending, doc *core.Document) []*core.Document {
	if active := core.DecodeRecord[storedRollout](p.Record(recordOf(rolloutRecords, doc.ID))); active != nil {
		return []*core.Document{doc, active.candidate(doc, p.Record(recordOf(candidateRecords, doc.ID)))}
	}
	return []*core.Document{doc}
}

func parser(p *core.Pending) func(*core.Document) (*format.Document, error) {
	return func(doc *core.Document) (*format.Document, error) {
		if doc != p.Document(doc.ID) {
			return doc.Parse() // a candidate must not displace the stable text in the cache
		}
		return p.Parse(doc)
	}
}

// checkDocument lets a document be absent. Its schema waits for its return.
func checkDocument(p *core.Pending, id core.DocID) error {
	rules := compiled(p.Record(recordOf(schemaRecords, id)))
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

func checkView(p *core.Pending, spec ViewSpec) error {
	rules := compiled(p.Record(core.RecordID{Kind: viewSchemaRecords, Name: spec.Name}))
	if rules == nil {
		return nil
	}
	if rules.err != nil {
		return rules.err
	}
	mixtures := [][]*core.Document{nil}
	for _, profile := range spec.Profiles {
		served := []*core.Document{nil}
		for _, id := range spellings(profile) {
			if doc := p.Document(id); !doc.Deleted {
				served = variants(p, doc)
				break
			}
		}
		var longer [][]*core.Document
		for _, mixture := range mixtures {
			for _, doc := range served {
				longer = append(longer, append(slices.Clip(mixture), doc))
			}
		}
		if mixtures = longer; len(mixtures) > 1<<maxRolloutsInView {
			return core.Errorf(core.ErrRefused, "the view %s has a schema, so at most %d of its documents can have rollouts at once", spec.Name, maxRolloutsInView)
		}
	}
	for _, docs := range mixtures {
		values, inputs, err := merge(spec, docs, parser(p))
		if errors.Is(err, core.ErrNotFound) || errors.Is(err, core.ErrBadContent) {
			return core.Errorf(core.ErrSchema, "the view %s has a schema, and could not be read: %v", spec.Name, err)
		}
		if err == nil {
			err = rules.CheckView(spec.Name, values, inputs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
