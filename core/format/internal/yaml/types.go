package yaml

import (
	"fmt"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

func styleOf(y *yamlv3.Node) tree.Style {
	switch {
	case y.Style&yamlv3.DoubleQuotedStyle != 0:
		return tree.DoubleQuoted
	case y.Style&yamlv3.SingleQuotedStyle != 0:
		return tree.SingleQuoted
	case y.Style&(yamlv3.LiteralStyle|yamlv3.FoldedStyle) != 0:
		return tree.Block
	default:
		return tree.Plain
	}
}

// plainKind is the type of a scalar that has no quotes and no tag.
func plainKind(text string) tree.Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return tree.Null
	case "True", "TRUE", "False", "FALSE":
		return tree.Bool
	default:
		return tree.PlainKind(text)
	}
}

// applyTag gives a scalar the type that its tag asks for. A number or boolean
// that JSON spells differently stays a plain string, as it does without a tag.
func (r *reader) applyTag(n *tree.Node, tag string) error {
	if !isStandard(tag) {
		return r.keepScalarTag(n, tag)
	}
	n.Kind = tree.String
	switch tag {
	case "!!str", "!!binary":
		if n.Style == tree.Plain {
			n.Style = tree.Unwritten
		}
	case "!!int", "!!float":
		if tree.IsNumber(n.Text) {
			n.Kind = tree.Number
		}
	case "!!bool":
		if plainKind(n.Text) == tree.Bool {
			n.Kind = tree.Bool
		}
	case "!!null":
		if n.Kind = plainKind(n.Text); n.Kind != tree.Null {
			return r.Errorf(n.Start, "a value that is tagged !!null must be empty; remove the tag or the value")
		}
	case "!!timestamp", "!!merge":
	default:
		return r.Errorf(n.Start, "this tag is for a list or a map, not a single value; remove it")
	}
	return nil
}

func isStandard(tag string) bool {
	switch tag {
	case "!!str", "!!binary", "!!int", "!!float", "!!bool", "!!null",
		"!!timestamp", "!!merge", "!!map", "!!seq", "!!set", "!!omap", "!!pairs":
		return true
	}
	return false
}

func (r *reader) keepScalarTag(n *tree.Node, tag string) error {
	if n.Style == tree.Plain && n.Text == "" {
		return r.loneTag(n.Start)
	}
	if !r.taggedScalars {
		r.warn(n.Start, "the word after ! is a tag, which only YAML output keeps; "+
			"if it is part of the value, put the value in quotes")
	}
	n.Tag, r.keptTags, r.taggedScalars = tag, true, true
	return nil
}

// loneTag is more likely a password or a condition that starts with ! than a tag without a value.
func (r *reader) loneTag(at int) error {
	return r.Errorf(at, "a value that starts with ! is read as a tag; put it in quotes")
}

func (r *reader) tagCollection(n *tree.Node, tag string, at int) error {
	switch {
	case !isStandard(tag):
		n.Tag, r.keptTags = tag, true
	case tag == "!!set":
		r.refuse(at, "a !!set would be read as keys without values; write a list, as in [a, b]")
	case tag != "!!map" && tag != "!!seq" && tag != "!!omap" && tag != "!!pairs":
		return r.Errorf(at, "this tag is for a single value, not a list or a map; remove it")
	}
	return nil
}

// spellTag writes a tag as the library gave it: with its handle resolved and its escapes read.
func spellTag(tag string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(tag, "!"), "!")
	var escaped strings.Builder
	for _, c := range []byte(name) {
		if syntax.IsBare(string(rune(c))) || strings.IndexByte(";/?:@&=+$.~*'()", c) >= 0 {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	if name == tag {
		return "!<" + escaped.String() + ">"
	}
	return tag[:len(tag)-len(name)] + escaped.String()
}

// looksTyped reports whether some YAML reader, of version 1.1 or 1.2, might
// take text without quotes for something other than a string.
func looksTyped(text string) bool {
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "", "~", "null", "true", "false", "y", "n", "yes", "no",
			"on", "off", "=", "<<", ".inf", "-.inf", "+.inf", ".nan":
			return true
		}
	}
	if !strings.ContainsAny(text[:1], "0123456789+-.") || strings.Count(text, ".") > 1 {
		return false
	}
	digits := "0123456789_+-.:eE"
	unsigned := strings.ToLower(strings.TrimLeft(text, "+-"))
	if len(unsigned) > 2 &&
		unsigned[0] == '0' && strings.Contains("xob", unsigned[1:2]) {
		digits += "xXoOabcdfABCDF"
	} else if len(text) > 4 && text[4] == '-' {
		digits += "tTZ "
	}
	return strings.Trim(text, digits) == ""
}
