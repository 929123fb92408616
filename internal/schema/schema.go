// Package schema checks documents and merged views against a JSON Schema, and says
// which key on which line breaks which rule. It never quotes a document's values.
// Start with [Compile].
package schema

import (
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
)

// MaxSize is the largest schema, in bytes.
const MaxSize = 256 << 10

// maxConditionalParts bounds how many variants of one document are checked. See CheckDocument.
const maxConditionalParts = 100

// location is the base URL of every schema, against which relative references are resolved.
const location = "keelson:///schema"

// Schema is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	// source is the schema as plain JSON values.
	source any
}

// Compile parses a schema. It refuses one that refers to anything outside itself.
// Every error is core.ErrBadContent or core.ErrTooLarge.
func Compile(text string) (*Schema, error) {
	if len(text) > MaxSize {
		return nil, core.Errorf(core.ErrTooLarge, "the schema is %d bytes; the limit is %d", len(text), MaxSize)
	}
	// An empty text would parse as a schema that allows anything, which is rarely what was meant.
	if strings.TrimSpace(text) == "" {
		return nil, core.Errorf(core.ErrBadContent,
			"the schema is empty; to allow anything, remove the schema or send {}")
	}
	parsed, err := format.Parse(format.JSON, text)
	if err != nil {
		return nil, errkind.ContentError("the schema", err)
	}
	root := newValue(parsed.Tree(), "", "", nil)
	if err := checkBounded(root); err != nil {
		return nil, err
	}
	source := root.plain()
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.AssertFormat()
	s := &Schema{source: source}
	if err = compiler.AddResource(location, source); err == nil {
		s.compiled, err = compiler.Compile(location)
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, core.Errorf(core.ErrBadContent,
			"the schema refers to %.200q, outside itself; copy what it needs into $defs",
			strings.TrimPrefix(outside.URL, "keelson:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		// Report the innermost cause. The outer ones only describe the path through the meta-schema.
		cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err)
		for ok && len(cause.Causes) > 0 {
			cause = cause.Causes[0]
			err = cause
		}
	}
	if err != nil {
		return nil, core.Errorf(core.ErrBadContent, "this is not a valid JSON Schema: %.1000s",
			strings.ReplaceAll(err.Error(), location, ""))
	}
	return s, nil
}

// checkBounded refuses what would make the time of a check unbounded.
func checkBounded(schema *value) (err error) {
	schema.walk(func(v *value) {
		switch {
		case v.isHuge():
			err = core.Errorf(core.ErrBadContent, "a number in a schema has %s; that at %.200q has more",
				numberLimits, v.key)
		case v.name == "$dynamicAnchor" && v.kind == format.String,
			v.name == "$recursiveAnchor" && v.kind == format.Bool:
			err = core.Errorf(core.ErrBadContent, "the schema has %s, which is not supported; use $ref", v.name)
		}
	})
	return err
}

// CheckDocument returns a core.ErrSchema with its violations, or nil. A document without keys is checked as one
// string. A part that has a condition, or that a later part overrides, is checked merged over the unconditional parts.
func (s *Schema) CheckDocument(input format.Input) error {
	var work normalizer
	if !input.Document.Format().HasKeys() {
		root := &value{kind: format.String, text: input.Document.Text()}
		return s.check(&work, input.Name, root, []format.Input{input})
	}
	parts := 0
	for variant := range input.Document.Variants() {
		parts++
		if parts > 1+maxConditionalParts {
			return core.Errorf(core.ErrSchema,
				"%s has a schema, so at most %d of its parts can wait for a profile or be hidden by a later one",
				input.Name, maxConditionalParts)
		}
		root := newValue(variant.Tree(), "", "", func(string) bool { return untyped(variant) })
		if err := s.check(&work, input.Name, root, []format.Input{{Name: input.Name, Document: variant}}); err != nil {
			return err
		}
	}
	return nil
}

// CheckView is CheckDocument for the result of merging some documents.
func (s *Schema) CheckView(name string, view *format.Merged, inputs []format.Input) error {
	loose, looseKeys := map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		if untyped(input.Document) {
			loose[input.Name] = true
		}
	}
	if len(loose) > 0 {
		for _, origin := range view.Explain() {
			looseKeys[origin.Key] = loose[origin.Input]
		}
	}
	root := newValue(view.Tree(), "", "", func(key string) bool { return looseKeys[key] })
	return s.check(new(normalizer), "the view "+name, root, inputs)
}

// untyped reports whether a document's format leaves the type of a value to whoever reads it.
func untyped(doc *format.Document) bool {
	return doc.Format().IsFlat() || doc.Format() == format.HOCON
}

func (s *Schema) check(n *normalizer, subject string, root *value, inputs []format.Input) error {
	root.mustBeMap = true
	root.walk(func(v *value) {
		n.values++
		if v.isHuge() && !v.untyped {
			n.reject(v.key, "type", "is too large a number to check: it may have "+numberLimits)
		} else if v.isHuge() {
			v.kind = format.String
		}
	})
	n.normalize(root, []*jsonschema.Schema{s.compiled})
	if n.exhausted() {
		return core.Errorf(core.ErrSchema,
			"the schema of %s applies over %d subschemas to each value or %d in all, "+
				"or refers to itself without end; simplify it",
			subject, workPerValue, maxWork)
	}
	if len(n.rejected) > 0 {
		return refusal(subject, n.rejected, inputs)
	}
	if failure, failed := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(root.plain())); failed {
		return refusal(subject, s.violations(failure, root), inputs)
	}
	return nil
}
