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
	baseWork     = 10_000
	maxWork      = 2_000_000
	// namesPerWork is how many of a subschema's keys or choices count as one more subschema.
	namesPerWork = 32
)

// normalizer prepares a document for the validator. A key may be written nested or with dots, so it regroups keys
// the way that the schema writes them. It also gives untyped values the type that the schema asks for.
type normalizer struct {
	values, work int
	// rejected are the keys that are written in such a way that the validator would miss their rules.
	rejected []violation
}

func (n *normalizer) exhausted() bool { return n.work > min(workPerValue*n.values+baseWork, maxWork) }

func (n *normalizer) reject(key, rule, problem string) {
	if len(n.rejected) < maxListed {
		n.rejected = append(n.rejected, violation{core.Violation{Key: key, Rule: rule, Problem: problem}, key})
	}
}

// applying returns the given subschemas, and all others that apply to the same value.
func (n *normalizer) applying(given []*jsonschema.Schema) []*jsonschema.Schema {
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
			all = append(all, s)
			n.work += 1 + names/namesPerWork
		}
		if next == len(all) || n.exhausted() {
			return all
		}
		given = appendInPlace(nil, all[next])
	}
}

// normalize adapts v and its children to the given subschemas. It stops early once the limit on work is reached.
func (n *normalizer) normalize(v *value, given []*jsonschema.Schema) {
	applying := n.applying(given)
	if v.untyped {
		retype(v, wantedTypes(applying))
		n.values += len(v.children)
	}
	if v.mustBeMap && v.kind != format.Map && slices.ContainsFunc(applying, constrainsKeys) &&
		!wantedTypes(applying)[v.kind] {
		n.reject(v.key, "type", "must be of type object")
	}
	if v.kind == format.Map {
		n.regroup(v, applying)
	}
	for i, child := range v.children {
		var inner, forName []*jsonschema.Schema
		for _, s := range applying {
			if v.kind == format.Map {
				inner, forName = appendForMember(inner, s, child.name), append(forName, s.PropertyNames)
			} else {
				inner = appendForItem(inner, s, i)
			}
			n.work += len(s.PatternProperties)
		}
		n.applying(forName)
		n.work += 1 + len(applying)/4
		if n.exhausted() {
			return
		}
		n.normalize(child, inner)
	}
}

func constrainsKeys(s *jsonschema.Schema) bool {
	return len(s.Properties)+len(s.Required)+len(s.PatternProperties) > 0 ||
		s.AdditionalProperties != nil || s.PropertyNames != nil || s.MinProperties != nil
}

// appendInPlace adds the subschemas that apply to the same value as s does. Some may be nil.
func appendInPlace(to []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	to = append(to, s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else)
	to = append(to, s.AllOf...)
	to = append(to, s.AnyOf...)
	to = append(to, s.OneOf...)
	if s.DynamicRef != nil {
		to = append(to, s.DynamicRef.Ref)
	}
	for _, dependency := range s.Dependencies {
		to = append(to, asSchema(dependency))
	}
	return slices.AppendSeq(to, maps.Values(s.DependentSchemas))
}

// asSchema returns a keyword's value if it is a schema, and nil if it is something else, such as a boolean.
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

// wantedTypes returns the types that the subschemas name, or imply by keywords such as minimum.
func wantedTypes(applying []*jsonschema.Schema) map[format.Kind]bool {
	named := map[string]format.Kind{
		"null": format.Null, "boolean": format.Bool, "integer": format.Number, "number": format.Number,
		"string": format.String, "array": format.List, "object": format.Map,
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
		case s.Minimum != nil, s.Maximum != nil, s.ExclusiveMinimum != nil, s.ExclusiveMaximum != nil,
			s.MultipleOf != nil:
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

// booleanWords are the words that both Spring and HOCON read as booleans.
var booleanWords = map[string]string{
	"true": "true", "yes": "true", "on": "true",
	"false": "false", "no": "false", "off": "false",
}

// retype gives an untyped value one of the wanted types, if its text can be read as that.
func retype(v *value, wanted map[format.Kind]bool) {
	trimmed := strings.TrimSpace(v.text)
	truth := booleanWords[strings.ToLower(trimmed)]
	switch {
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
			v.children = append(v.children, &value{
				key: v.key, kind: format.String, text: strings.TrimSpace(item), untyped: true, split: true,
			})
		}
	}
}
