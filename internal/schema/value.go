package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

// value is a node of a mutable copy of a document's tree, which the normalizer regroups and retypes.
type value struct {
	name string
	// key is the flat key.
	key      string
	kind     format.Kind
	text     string
	untyped  bool
	children []*value
	// split marks an item that was cut from a text at its commas.
	split bool
	// mustBeMap marks the root, and a value whose key is the prefix of another, as db is of db.port.
	// JSON Schema applies rules about keys only to maps, so any other value here would pass them all.
	mustBeMap bool
}

// newValue copies a tree. untyped says which keys have no type of their own, and is nil if all have one.
func newValue(node format.Node, name, key string, untyped func(key string) bool) *value {
	v := &value{name: name, key: key, kind: node.Kind(), text: node.Value()}
	for childName, child := range node.Children() {
		childKey := memberKey(key, childName)
		if v.kind == format.List {
			childKey = itemKey(key, len(v.children))
		}
		v.children = append(v.children, newValue(child, childName, childKey, untyped))
	}
	v.untyped = v.isScalar() && v.kind != format.Null && untyped != nil && untyped(key)
	return v
}

func memberKey(parent, name string) string {
	if parent == "" || strings.HasPrefix(name, "[") {
		return parent + name
	}
	return parent + "." + name
}

func itemKey(parent string, index int) string { return parent + "[" + strconv.Itoa(index) + "]" }

// walk visits v and all that is in it, in the order of the text.
func (v *value) walk(visit func(*value)) {
	visit(v)
	for _, child := range v.children {
		child.walk(visit)
	}
}

func (v *value) isScalar() bool { return v.kind != format.List && v.kind != format.Map }

// plain returns the value as the validator takes it.
func (v *value) plain() any {
	switch v.kind {
	case format.Null:
		return nil
	case format.Bool:
		return v.text == "true"
	case format.String:
		return v.text
	case format.Number:
		return json.Number(v.text)
	case format.List:
		items := make([]any, len(v.children))
		for i, child := range v.children {
			items[i] = child.plain()
		}
		return items
	}
	members := make(map[string]any, len(v.children))
	for _, child := range v.children {
		members[child.name] = child.plain()
	}
	return members
}

// The validator computes with exact fractions, so a number's size must be bounded.
const (
	maxDigits         = 400
	maxExponentDigits = 3
)

var numberLimits = fmt.Sprintf("up to %d digits, and up to %d in its exponent", maxDigits, maxExponentDigits)

func (v *value) isHuge() bool { return v.kind == format.Number && !isNumber(v.text) }

func isNumber(text string) bool {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	return text != "" && len(text) <= maxDigits && len(strings.TrimLeft(exponent, "+-")) <= maxExponentDigits &&
		strings.ContainsAny(text[:1], "-0123456789") && json.Valid([]byte(text))
}
