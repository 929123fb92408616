package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// A few references can make a schema take exponential time, and writes wait while it is checked.
// So the work is counted first, in subschemas applied to a value.
const (
	workPerValue = 100
	spareWork    = 10_000
	maxWork      = 2_000_000
	// namesPerWork is how many of a subschema's keys or choices count as one more subschema.
	namesPerWork = 32
)

// fitter reads a document as its schema does. It spells flat keys, which may be written
// nested or with dots, as the schema spells them, and gives untyped values the type that it asks for.
type fitter struct {
	values, work int
	// faults are the keys that would slip past their rules, for the way that they are written.
	faults []violation
}

func (f *fitter) exhausted() bool { return f.work > min(workPerValue*f.values+spareWork, maxWork) }

func (f *fitter) fault(key, rule, problem string) {
	if len(f.faults) < maxListed {
		f.faults = append(f.faults, violation{core.Violation{Key: key, Rule: rule, Problem: problem}, key})
	}
}

// applying returns the given subschemas, and all others that apply to the same value.
func (f *fitter) applying(given []*jsonschema.Schema) []*jsonschema.Schema {
	var all []*jsonschema.Schema
	for next := 0; ; next++ {
		for _, s := range given {
			if s == nil {
				continue
			}
			names := len(s.Properties) + len(s.Required) + len(s.DependentRequired) + len(s.Dependencies)
			if s.Enum != nil {
				names += len(s.Enum.Values)
			}
			all, f.work = append(all, s), f.work+1+names/namesPerWork
		}
		if next == len(all) || f.exhausted() {
			return all
		}
		given = appendInPlace(nil, all[next])
	}
}

// fit stops early once the fitter is exhausted.
func (f *fitter) fit(v *value, given []*jsonschema.Schema) {
	applying := f.applying(given)
	if v.untyped {
		retype(v, wantedTypes(applying))
		f.values += len(v.children)
	}
	if v.meantForKeys && v.kind != format.Map && slices.ContainsFunc(applying, speaksOfKeys) && !wantedTypes(applying)[v.kind] {
		f.fault(v.key, "type", "must be of type object")
	}
	if v.kind == format.Map {
		f.respell(v, applying)
	}
	for i, child := range v.children {
		var inner, forName []*jsonschema.Schema
		for _, s := range applying {
			if v.kind == format.Map {
				inner, forName = appendForMember(inner, s, child.name), append(forName, s.PropertyNames)
			} else {
				inner = appendForItem(inner, s, i)
			}
			f.work += len(s.PatternProperties)
		}
		f.applying(forName)
		if f.work += 1 + len(applying)/4; f.exhausted() {
			return
		}
		f.fit(child, inner)
	}
}

func speaksOfKeys(s *jsonschema.Schema) bool {
	return len(s.Properties)+len(s.Required)+len(s.PatternProperties) > 0 || s.AdditionalProperties != nil || s.PropertyNames != nil || s.MinProperties != nil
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
	case wanted[format.List] && !v.split:
		v.kind = format.List
		for item := range strings.FieldsFuncSeq(trimmed, func(r rune) bool { return r == ',' }) {
			v.children = append(v.children, &value{key: v.key, kind: format.String, text: strings.TrimSpace(item), untyped: true, split: true})
		}
	}
}
