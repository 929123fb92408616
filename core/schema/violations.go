package schema

import (
	"cmp"
	"encoding/json"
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

// An error lists up to maxListed violations, and its message tells of up to maxTold.
const (
	maxListed = 20
	maxTold   = 3
)

// violation has the flat key whose line shows it best.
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
	case *kind.Type:
		rule, problem = "type", "must be of type "+strings.Join(broken.Want, " or ")
	case *kind.FalseSchema:
	default:
		path := broken.KeywordPath()
		if len(path) == 0 {
			path = []string{"not"} // the library leaves this one unnamed
		}
		rule, problem = path[0], fmt.Sprintf("must satisfy %s: %.200s", path[0], s.keyword(failure.SchemaURL, path[0]))
	}
	return []violation{{core.Violation{Key: at.key, Rule: rule, Problem: problem}, at.key}}
}

func (v *value) find(path []string) *value {
	if len(path) == 0 {
		return v
	}
	at, _ := strconv.Atoi(path[0])
	if v.kind == format.Map {
		at = slices.IndexFunc(v.children, func(child *value) bool { return child.name == path[0] })
	}
	if at < 0 || at >= len(v.children) {
		return v
	}
	return v.children[at].find(path[1:])
}

// keyword returns, as JSON, what the subschema at an address gives a keyword.
func (s *Schema) keyword(address, name string) []byte {
	_, pointer, _ := strings.Cut(address, "#")
	at := s.source
	for _, step := range append(strings.Split(pointer, "/")[1:], name) {
		step, _ = url.PathUnescape(step) // the library escaped it
		switch within := at.(type) {
		case map[string]any:
			at = within[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			index, _ := strconv.Atoi(step)
			at = within[index]
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(at) // it came from JSON
	return []byte(strings.TrimSpace(text.String()))
}

// refusal places each violation in the last input that has its key.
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
		return cmp.Or(cmp.Compare(a.Document, b.Document), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Problem, b.Problem))
	})
	refused.Violations = slices.Compact(refused.Violations)

	var told []string
	for _, one := range refused.Violations[:min(len(refused.Violations), maxTold)] {
		place := ""
		if one.Line > 0 {
			place = fmt.Sprintf(" (%s, line %d)", one.Document, one.Line)
		}
		told = append(told, fmt.Sprintf("%.200s%s %s", cmp.Or(one.Key, "the whole"), place, one.Problem))
	}
	if len(refused.Violations) > maxTold {
		told = append(told, "and more")
	}
	refused.Message = fmt.Sprintf("%s does not satisfy its schema: %s", subject, strings.Join(told, "; "))
	return refused
}
