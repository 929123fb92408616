package web

import (
	"encoding/json"
	"iter"

	"github.com/keelson-config/keelson/core/format"
)

// Scalar writes a scalar as JSON, with the type that a protocol's clients expect.
type Scalar func(format.Node) []byte

// AsIs is the Scalar that changes nothing.
func AsIs(node format.Node) []byte {
	encoded, _ := node.MarshalJSON() // it cannot fail
	return encoded
}

// AppendTree appends a tree as JSON, without the members of maps that are null.
func AppendTree(out []byte, node format.Node, scalar Scalar) []byte {
	switch node.Kind() {
	case format.Map:
		var members Object
		for name, child := range node.Children() {
			if child.Kind() != format.Null {
				out = AppendTree(members.Next(out, name), child, scalar)
			}
		}
		return members.End(out)
	case format.List:
		separator := ""
		out = append(out, '[')
		for _, child := range node.Children() {
			out, separator = AppendTree(append(out, separator...), child, scalar), ","
		}
		return append(out, ']')
	}
	return append(out, scalar(node)...)
}

// Object writes a JSON object in order, which a map would not keep.
type Object struct{ begun bool }

// Next appends what goes before a member's value.
func (o *Object) Next(out []byte, name string) []byte {
	separator := byte(',')
	if !o.begun {
		separator, o.begun = '{', true
	}
	return append(append(append(out, separator), Marshal(name)...), ':')
}

// End appends what follows the last member.
func (o *Object) End(out []byte) []byte {
	if !o.begun {
		out = append(out, '{')
	}
	return append(out, '}')
}

// PropertySource is one document as Spring's clients take it: flat keys with typed values.
type PropertySource struct {
	Name   string          `json:"name"`
	Source json.RawMessage `json:"source"`
}

// NewPropertySource writes each value as a protocol has it. One that is written as nil is left out.
func NewPropertySource(name string, values iter.Seq2[string, format.Node], write Scalar) PropertySource {
	var out []byte
	var members Object
	for key, node := range values {
		if value := write(node); value != nil {
			out = append(members.Next(out, key), value...)
		}
	}
	return PropertySource{name, members.End(out)}
}
