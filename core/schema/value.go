package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

// value is a part of a document that can still be regrouped and retyped.
type value struct {
	name string
	// key is the flat key.
	key      string
	kind     format.Kind
	text     string
	untyped  bool
	children []*value
}

// newValue takes a nil untyped for a format that has types.
func newValue(node format.Node, name, key string, untyped func(key string) bool) *value {
	v := &value{name: name, key: key, kind: node.Kind(), text: node.Value()}
	for childName, child := range node.Children() {
		childKey := memberKey(key, childName)
		if v.kind == format.List {
			childKey = itemKey(key, len(v.children))
		}
		v.children = append(v.children, newValue(child, childName, childKey, untyped))
	}
	v.untyped = v.kind != format.List && v.kind != format.Map && v.kind != format.Null && untyped != nil && untyped(key)
	return v
}

func memberKey(parent, name string) string {
	if parent == "" || strings.HasPrefix(name, "[") {
		return parent + name
	}
	return parent + "." + name
}

func itemKey(parent string, index int) string { return parent + "[" + strconv.Itoa(index) + "]" }

func (v *value) count() int {
	count := 1
	for _, child := range v.children {
		count += child.count()
	}
	return count
}

// plain returns the value as the validator takes it.
func (v *value) plain() (any, error) {
	switch v.kind {
	case format.Null:
		return nil, nil
	case format.Bool:
		return v.text == "true", nil
	case format.String:
		return v.text, nil
	case format.Number:
		if !isNumber(v.text) {
			return nil, fmt.Errorf("the number at %.200q has over %d digits, or an exponent of over %d", v.key, maxDigits, maxExponentDigits)
		}
		return json.Number(v.text), nil
	}
	items, members := []any{}, map[string]any{}
	for _, child := range v.children {
		plain, err := child.plain()
		if err != nil {
			return nil, err
		}
		if v.kind == format.List {
			items = append(items, plain)
		} else {
			members[child.name] = plain
		}
	}
	if v.kind == format.List {
		return items, nil
	}
	return members, nil
}

// The validator computes with exact fractions, so a number's size must be bounded.
const (
	maxDigits         = 400
	maxExponentDigits = 3
)

func isNumber(text string) bool {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	return text != "" && len(text) <= maxDigits && len(strings.TrimLeft(exponent, "+-")) <= maxExponentDigits &&
		strings.ContainsAny(text[:1], "-0123456789") && json.Valid([]byte(text))
}
