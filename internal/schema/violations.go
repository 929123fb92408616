package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// An error lists up to maxListed violations, and its message describes up to maxInMessage.
const (
	maxListed    = 20
	maxInMessage = 3
)

// violation is a core.Violation whose line is not known yet. near is the flat key whose line will be reported.
type violation struct {
	core.Violation
	near string
}

func (s *Schema) violations(failure *jsonschema.ValidationError, root *value) (found []violation) {
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.Reference:
		for _, cause := range failure.Causes {
			if len(found) < maxListed {
				found = append(found, s.violations(cause, root)...)
			}
		}
		return found
	}
	at := root.find(failure.InstanceLocation)
	members := func(names []string, rule, problem string, present bool) {
		for _, name := range names[:min(len(names), maxListed)] {
			one := violation{core.Violation{Key: memberKey(at.key, name), Rule: rule, Problem: problem}, at.key}
			if present {
				one.near = one.Key
			}
			found = append(found, one)
		}
	}
	rule, problem := "false", "is not allowed"
	switch broken := failure.ErrorKind.(type) {
	case *kind.Required:
		members(broken.Missing, "required", "is required", false)
		return found
	case *kind.AdditionalProperties:
		members(broken.Properties, "additionalProperties", "is not a key that the schema knows", true)
		return found
	case *kind.PropertyNames:
		// The library may have overwritten this error's location, so search for a map that has the property.
		root.walk(func(v *value) {
			if at.member(broken.Property) < 0 && v.member(broken.Property) >= 0 {
				at = v
			}
		})
		members([]string{broken.Property}, "propertyNames", "is not a name that the schema allows", true)
		return found
	case *kind.Type:
		rule, problem = "type", "must be of type "+strings.Join(broken.Want, " or ")
	case *kind.FalseSchema:
	default:
		path := broken.KeywordPath()
		if len(path) == 0 {
			path = []string{"not"} // the library leaves this one unnamed
		}
		rule = path[0]
		problem = fmt.Sprintf("must satisfy %s: %.200s", path[0], s.keyword(failure.SchemaURL, path[0]))
	}
	return []violation{{core.Violation{Key: at.key, Rule: rule, Problem: problem}, at.key}}
}

func (v *value) member(name string) int {
	return slices.IndexFunc(v.children, func(child *value) bool { return child.name == name })
}

func (v *value) find(path []string) *value {
	if len(path) == 0 {
		return v
	}
	at, _ := strconv.Atoi(path[0])
	if v.kind == format.Map {
		at = v.member(path[0])
	}
	if at < 0 || at >= len(v.children) {
		return v
	}
	return v.children[at].find(path[1:])
}

// keyword returns, as JSON, what the subschema at an address gives a keyword.
func (s *Schema) keyword(address, name string) []byte {
	base, pointer, _ := strings.Cut(address, "#")
	if base != location {
		return []byte("as in " + base) // a draft's own schema, which the library has built in
	}
	at := s.source
	for _, step := range append(strings.Split(pointer, "/")[1:], name) {
		step, _ = url.PathUnescape(step) // the library escaped it
		switch within := at.(type) {
		case map[string]any:
			at = within[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			if index, _ := strconv.Atoi(step); 0 <= index && index < len(within) {
				at = within[index]
			}
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(at) // it came from JSON
	return []byte(strings.TrimSpace(text.String()))
}

// refusal builds the error. It attributes each violation to the last input that has its key.
func refusal(subject string, found []violation, inputs []format.Input) error {
	refused := &core.Error{Code: core.ErrSchema}
	for _, one := range found[:min(len(found), maxListed)] {
		one.Document = inputs[len(inputs)-1].Name
		for _, input := range inputs {
			if line := input.Document.Line(one.near); line > 0 && one.near != "" {
				one.Document, one.Line = input.Name, line
			}
		}
		refused.Violations = append(refused.Violations, one.Violation)
	}
	slices.SortFunc(refused.Violations, func(a, b core.Violation) int {
		return cmp.Or(cmp.Compare(a.Document, b.Document), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Key, b.Key), cmp.Compare(a.Problem, b.Problem))
	})
	refused.Violations = slices.Compact(refused.Violations)

	refused.Message = subject + messageInfix + summarize(refused.Violations)
	return refused
}

const messageInfix = " does not satisfy its schema: "

func summarize(violations []core.Violation) string {
	var summary []string
	for _, one := range violations[:min(len(violations), maxInMessage)] {
		place := ""
		if one.Line > 0 {
			place = fmt.Sprintf(" (%s, line %d)", one.Document, one.Line)
		}
		summary = append(summary, fmt.Sprintf("%.200s%s %s", cmp.Or(one.Key, "the whole"), place, one.Problem))
	}
	if len(violations) > maxInMessage {
		summary = append(summary, "and more")
	}
	return strings.Join(summary, "; ")
}

// Withhold returns an error without the violations that would show the keys of a document that is not readable.
func Withhold(err error, readable func(document string) bool) error {
	refused, ok := errors.AsType[*core.Error](err)
	if !ok || refused.Violations == nil {
		return err
	}
	// A required key that is missing at the top level belongs to no document, so it gives nothing away.
	shown := slices.DeleteFunc(slices.Clone(refused.Violations), func(one core.Violation) bool {
		return (one.Line > 0 || one.Rule != "required") && !readable(one.Document)
	})
	if len(shown) == len(refused.Violations) {
		return err
	}
	subject, _, _ := strings.Cut(refused.Message, messageInfix)
	summary := strings.TrimPrefix(summarize(shown)+"; a rule is broken in a document that you may not read", "; ")
	return &core.Error{Code: refused.Code, Message: subject + messageInfix + summary, Violations: shown}
}
