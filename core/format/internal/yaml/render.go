package yaml

import (
	"strings"
	"unicode"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

func render(root *tree.Node) string {
	w := writer{unit: "  "}
	if len(root.Children) == 0 {
		w.inline(root, false)
	} else {
		w.tag(root, "\n")
		w.entries(root, "")
	}
	w.WriteByte('\n')
	return w.String()
}

type writer struct {
	strings.Builder
	unit string // one level of indentation

	// copying leaves plain scalars plain, so that a copy means to every reader what its original does.
	copying bool
}

// entries writes the children of n in block style, from a line that is already indented.
func (w *writer) entries(n *tree.Node, indent string) {
	for i, child := range n.Children {
		if i > 0 {
			w.WriteByte('\n')
			w.WriteString(indent)
		}
		if n.Kind == tree.List {
			w.WriteString("- ")
			if len(child.Children) > 0 {
				w.tag(child, "\n"+indent+"  ")
				w.entries(child, indent+"  ")
				continue
			}
		} else {
			w.key(child.Name, false, "\n"+indent)
			if len(child.Children) > 0 {
				if child.Tag != "" {
					w.WriteString(" " + spellTag(child.Tag))
				}
				w.WriteString("\n" + indent + w.unit)
				w.entries(child, indent+w.unit)
				continue
			}
			w.WriteByte(' ')
		}
		w.inline(child, false)
	}
}

// key writes a name and its colon. A very long one needs the explicit form, with gap before the colon.
func (w *writer) key(name string, flow bool, gap string) {
	const longestImplicitKey = 1000
	if !canBePlain(name, flow) || looksTyped(name) {
		name = syntax.Quote(name)
	}
	if len(name) > longestImplicitKey {
		name = "? " + name + gap
	}
	w.WriteString(name)
	w.WriteByte(':')
}

// tag writes the tag of n, if it has one, and then gap.
func (w *writer) tag(n *tree.Node, gap string) {
	if n.Tag != "" {
		w.WriteString(spellTag(n.Tag) + gap)
	}
}

// inline writes n within one line.
func (w *writer) inline(n *tree.Node, flow bool) {
	w.tag(n, " ")
	if n.Kind == tree.Number && n.Tag != "" {
		w.WriteString(n.Text) // a value has only one tag
		return
	}
	if n.Kind == tree.Number && !w.copying && !isNumberToAll(n.Text) {
		w.WriteString("!!float " + n.Text)
		return
	}
	if n.IsScalar() {
		w.WriteString(spell(n, flow, w.copying && n.Style == tree.Plain))
		return
	}
	brackets := "[]"
	if n.Kind == tree.Map {
		brackets = "{}"
	}
	w.WriteByte(brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			w.WriteString(", ")
		}
		w.flowEntry(n.Kind, child)
	}
	w.WriteByte(brackets[1])
}

func (w *writer) flowEntry(parent tree.Kind, child *tree.Node) {
	if parent == tree.Map {
		w.key(child.Name, true, " ")
		w.WriteByte(' ')
	}
	w.inline(child, true)
}

// spell writes a scalar within one line. A string that other readers might
// take for another type is quoted, unless mayLookTyped.
func spell(n *tree.Node, flow, mayLookTyped bool) string {
	switch {
	case n.Kind == tree.Null:
		return "null"
	case n.Kind == tree.Number && n.Tag == "" && plainKind(n.Text) != tree.Number:
		return "!!float " + n.Text
	case n.Kind != tree.String:
		return n.Value()
	case canBePlain(n.Text, flow) && plainKind(n.Text) == tree.String && (mayLookTyped || !looksTyped(n.Text)):
		return n.Text
	default:
		return syntax.Quote(n.Text)
	}
}

// isNumberToAll is false for 1e-05 and 1.5e3.
// YAML 1.1, and so PyYAML, reads an exponent only after a dot and with a sign.
func isNumberToAll(number string) bool {
	digits, exponent, found := strings.Cut(strings.ToLower(number), "e")
	return !found || strings.Contains(digits, ".") && strings.ContainsAny(exponent, "+-")
}

// canBePlain reports whether text survives without quotes.
func canBePlain(text string, flow bool) bool {
	if text == "" || strings.ContainsAny(text[:1], "?:,[]{}#&*!|>'\"%@` ") ||
		strings.ContainsAny(text[len(text)-1:], ": ") {
		return false
	}
	for _, marker := range []string{"- ", "---", "..."} {
		if strings.HasPrefix(text, marker) {
			return false
		}
	}
	if text == "-" || flow && strings.ContainsAny(text, ",[]{}?:") {
		return false
	}
	invisible := func(r rune) bool { return syntax.NeedsEscape(r) || r != ' ' && unicode.IsSpace(r) }
	return !strings.Contains(text, ": ") && !strings.Contains(text, " #") && !strings.ContainsFunc(text, invisible)
}

func respell(old, next *tree.Node) string { return spellLike(old, next, false) }

// spellLike writes next within one line, in the style of old where it can.
func spellLike(old, next *tree.Node, flow bool) string {
	if next.Kind == tree.String {
		switch {
		case old.Style == tree.DoubleQuoted:
			return syntax.Quote(next.Text)
		case old.Style == tree.SingleQuoted && !strings.ContainsFunc(next.Text, syntax.NeedsEscape):
			return "'" + strings.ReplaceAll(next.Text, "'", "''") + "'"
		}
	}
	// To a YAML 1.1 reader "on" is a boolean, and the "off" that replaces it must be one too,
	// unless a string was asked for.
	return spell(next, flow,
		old.Kind == tree.String && old.Style == tree.Plain && looksTyped(old.Text) && next.Style != tree.DoubleQuoted)
}
