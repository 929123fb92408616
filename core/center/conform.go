package center

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/schema"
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

// checkProfile holds the document that views take for a profile, if it has no schema, to those of its namesakes.
// Otherwise a new shop/prod would hide shop/prod.yaml, and its schema with it.
func checkProfile(p *core.Pending, profile core.DocID) error {
	possible := spellings(profile)
	at := slices.IndexFunc(possible[:], func(id core.DocID) bool { return !p.Document(id).Deleted })
	if at < 0 || p.Record(recordOf(schemaRecords, possible[at])) != nil {
		return nil
	}
	for _, namesake := range possible {
		if err := checkDocument(p, possible[at], namesake); err != nil {
			refused := core.AsError(err)
			refused.Message = fmt.Sprintf("in the place of %s, %s", namesake, refused.Message)
			return refused
		}
	}
	return nil
}

// checkDocument holds a document to the schema of owner. It may be absent: the schema waits for its return.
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
			if doc := p.Document(id); !doc.Deleted && standsFor(doc, profile) {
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

// withhold keeps from a refusal the keys of the documents that the caller may not read.
func (c *Center) withhold(caller *access.Caller, err error) error {
	if err == nil {
		return nil
	}
	return schema.Withhold(err, func(document string) bool {
		id, _ := core.ParseDocID(document) // the guard wrote it
		_, err := c.Current(caller, id)
		return err == nil
	})
}
