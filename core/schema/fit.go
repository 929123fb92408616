package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson-config/keelson/core/format"
)

// A few references can make a schema take exponential time, and writes wait while it is checked.
const (
	workPerValue = 100
	spareWork    = 10_000
)

// fitter reads a document as its schema does. It spells flat keys, which may be written
// nested or with dots, as the schema spells them, and gives untyped values the type that it asks for.
type fitter struct {
	// budget is how many more times a subschema may be applied to a value.
	budget int
}

// fit returns false if the budget runs out.
func (f *fitter) fit(v *value, given []*jsonschema.Schema) bool {
	var applying []*jsonschema.Schema
	for pending := slices.Clone(given); len(pending) > 0; {
		next := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; next == nil {
			continue
		}
		if f.budget--; f.budget < 0 {
			return false
		}
		applying, pending = append(applying, next), appendInPlace(pending, next)
	}
	if v.untyped {
		retype(v, wantedTypes(applying))
	}
	if v.kind == format.Map {
		respell(v, declaredNames(applying))
	}
	for i, child := range v.children {
		var inner []*jsonschema.Schema
		for _, s := range applying {
			if v.kind == format.Map {
				inner = appendForMember(inner, s, child.name)
			} else {
				inner = appendForItem(inner, s, i)
			}
		}
		if !f.fit(child, inner) {
			return false
		}
	}
	return true
}

// appendInPlace adds the subschemas that apply to the same value as s does. Some may be nil.
func appendInPlace(to []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	to = append(append(append(append(to, s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else), s.AllOf...), s.AnyOf...), s.OneOf...)
	if s.DynamicRef != nil {
		to = append(to, s.DynamicRef.Ref)
	}
	for _, dependency := range s.Dependencies {
		to = append(to, asSchema(dependency))
	}
	return slices.AppendSeq(to, maps.Values(s.DependentSchemas))
}

// asSchema is for the keywords that take a schema or something else.
func asSchema(keyword any) *jsonschema.Schema {
	s, _ := keyword.(*jsonschema.Schema)
	return s
}

func appendForMember(to []*jsonschema.Schema, s *jsonschema.Schema, name string) []*jsonschema.Schema {
	before := len(to)
	if declared := s.Properties[name]; declared != nil {
		to = append(to, declared)
	}
	for pattern, matched := range s.PatternProperties {
		if pattern.MatchString(name) {
			to = append(to, matched)
		}
	}
	if len(to) == before {
		to = append(to, asSchema(s.AdditionalProperties), s.UnevaluatedProperties)
	}
	return to
}

func appendForItem(to []*jsonschema.Schema, s *jsonschema.Schema, index int) []*jsonschema.Schema {
	leading, isTuple := s.Items.([]*jsonschema.Schema)
	if !isTuple {
		leading = s.PrefixItems
	}
	if index < len(leading) {
		return append(to, s.Contains, leading[index])
	}
	return append(to, s.Contains, s.Items2020, asSchema(s.Items), asSchema(s.AdditionalItems), s.UnevaluatedItems)
}

// wantedTypes goes by the keywords that say or imply a type.
func wantedTypes(applying []*jsonschema.Schema) map[format.Kind]bool {
	named := map[string]format.Kind{
		"null": format.Null, "boolean": format.Bool, "integer": format.Number, "number": format.Number, "string": format.String, "array": format.List, "object": format.Map,
	}
	wanted := map[format.Kind]bool{}
	for _, s := range applying {
		var examples []any
		switch {
		case s.Types != nil:
			for _, name := range s.Types.ToStrings() {
				wanted[named[name]] = true
			}
		case s.Enum != nil:
			examples = s.Enum.Values
		case s.Const != nil:
			examples = []any{*s.Const}
		case s.Minimum != nil, s.Maximum != nil, s.ExclusiveMinimum != nil, s.ExclusiveMaximum != nil, s.MultipleOf != nil:
			wanted[format.Number] = true
		case s.Pattern != nil, s.MinLength != nil, s.MaxLength != nil, s.Format != nil:
			wanted[format.String] = true
		}
		for _, example := range examples {
			switch example.(type) {
			case bool:
				wanted[format.Bool] = true
			case json.Number:
				wanted[format.Number] = true
			case string:
				wanted[format.String] = true
			}
		}
	}
	return wanted
}

// truths are the words that both Spring and HOCON read as booleans.
var truths = map[string]string{"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}

func retype(v *value, wanted map[format.Kind]bool) {
	trimmed := strings.TrimSpace(v.text)
	switch truth := truths[strings.ToLower(trimmed)]; {
	case wanted[format.Number] && isNumber(trimmed):
		v.kind, v.text = format.Number, trimmed
	case wanted[format.Bool] && truth != "":
		v.kind, v.text = format.Bool, truth
	case wanted[format.String]:
		v.kind = format.String
	case wanted[format.Null] && trimmed == "":
		v.kind = format.Null
	case wanted[format.List]:
		v.kind = format.List
		for item := range strings.FieldsFuncSeq(trimmed, func(r rune) bool { return r == ',' }) {
			v.children = append(v.children, &value{key: v.key, kind: format.String, text: strings.TrimSpace(item), untyped: true})
		}
	}
}
