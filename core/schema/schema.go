// Package schema checks documents and merged views against a JSON Schema, and says
// which key on which line breaks which rule. It never quotes a document's values.
package schema

import (
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// MaxSize is the largest schema, in bytes.
const MaxSize = 256 << 10

// location stands for a schema's own address, which relative references start from.
const location = "keelson:///schema"

// Schema is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	// source is the schema as plain JSON values.
	source any
}

// Compile refuses a schema that refers to anything outside itself. Every error is core.ErrBadContent or core.ErrTooLarge.
func Compile(text string) (*Schema, error) {
	if len(text) > MaxSize {
		return nil, core.Errorf(core.ErrTooLarge, "the schema is %d bytes; the limit is %d", len(text), MaxSize)
	}
	parsed, err := format.Parse(format.JSON, text)
	if err != nil {
		return nil, core.ContentError("the schema", err)
	}
	source, err := newValue(parsed.Tree(), "", "", nil).plain()
	if err != nil {
		return nil, core.ContentError("the schema", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.AssertFormat()
	s := &Schema{source: source}
	if err = compiler.AddResource(location, source); err == nil {
		s.compiled, err = compiler.Compile(location)
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, core.Errorf(core.ErrBadContent, "the schema refers to %.200q, outside itself; copy what it needs into $defs", strings.TrimPrefix(outside.URL, "keelson:///"))
	}
	if err != nil {
		return nil, core.Errorf(core.ErrBadContent, "this is not a valid JSON Schema: %.1000s", strings.ReplaceAll(err.Error(), location, ""))
	}
	return s, nil
}

// CheckDocument returns a core.ErrSchema with its violations, or nil. Plain text is checked as one string.
func (s *Schema) CheckDocument(input format.Input) error {
	root := &value{kind: format.String, text: input.Document.Text()}
	if input.Document.Format() != format.Text {
		root = newValue(input.Document.Tree(), "", "", func(string) bool { return untyped(input.Document) })
	}
	return s.check(input.Name, root, []format.Input{input})
}

// CheckView is CheckDocument for the result of merging some documents.
func (s *Schema) CheckView(name string, view *format.View, inputs []format.Input) error {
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
	return s.check("the view "+name, newValue(view.Tree(), "", "", func(key string) bool { return looseKeys[key] }), inputs)
}

// untyped formats leave the type of a value to whoever reads it.
func untyped(doc *format.Document) bool {
	return doc.Format() == format.Properties || doc.Format() == format.HOCON
}

func (s *Schema) check(subject string, root *value, inputs []format.Input) error {
	fitter := fitter{budget: workPerValue*root.count() + spareWork}
	if !fitter.fit(root, []*jsonschema.Schema{s.compiled}) {
		return core.Errorf(core.ErrSchema, "the schema of %s applies over %d subschemas to each value, or refers to itself without end; simplify it", subject, workPerValue)
	}
	instance, err := root.plain()
	if err != nil {
		return core.Errorf(core.ErrSchema, "%s cannot be checked against its schema: %v", subject, err)
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(instance))
	if !failed {
		return nil
	}
	return refusal(subject, s.violations(failure, root), inputs)
}
