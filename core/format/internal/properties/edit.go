package properties

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

type editor struct {
	syntax.Text
	roots []*tree.Node
}

func (e editor) Replace(at *tree.Place, value *tree.Node) ([]syntax.Splice, error) {
	old, text := at.Node, escape(value.Text, "")
	// After a key with no separator, the value could join the key or pass for the separator.
	if !old.Isolated && (old.Text == "" || text == "" || isSeparator(text[0])) {
		text = "=" + text
	}
	return syntax.Put(old.Start, old.End, text), nil
}

func (e editor) Insert(into *tree.Place, child *tree.Node) ([]syntax.Splice, error) {
	part, separator := into.Node, "="
	end := part.Start
	if count := len(part.Children); count > 0 {
		last := part.Children[count-1]
		end = e.NextLine(last.End)
		for _, spaced := range []string{" = ", ": "} {
			if strings.HasSuffix(string(e.Text[last.Head:last.Start]), spaced) {
				separator = spaced
			}
		}
	}
	text := line(child.Name, separator, child.Text)
	if part.End < len(e.Text) || len(part.Children) == 0 && len(e.roots) > 1 {
		return e.AddAt(end, text), nil
	}
	// A last line that ends in a backslash would swallow the new one.
	if trimmed := strings.TrimRight(string(e.Text), " \t\f\r\n"); strings.HasSuffix(trimmed, `\`) {
		text = "\n" + text
	}
	return e.AddAt(len(e.Text), text), nil
}

func (e editor) Remove(at *tree.Place) ([]syntax.Splice, error) {
	return e.RemoveLines(at.Node.Head, at.Node.End), nil
}

func respell(_, next *tree.Node) string { return escape(next.Text, "") }

func render(root *tree.Node) string { return write(root, false) }

// RenderASCII escapes all that is beyond ASCII, since one of Java's two readers takes a file for Latin-1.
func RenderASCII(root *tree.Node) string { return write(root, true) }

func write(root *tree.Node, asASCII bool) string {
	var out strings.Builder
	for _, leaf := range tree.Flatten(root) {
		if !leaf.Node.IsScalar() {
			continue
		}
		for _, r := range line(leaf.Key, "=", leaf.Node.Value()) {
			if r < utf8.RuneSelf || !asASCII {
				out.WriteRune(r)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func line(key, separator, value string) string {
	return escape(key, " =:#!") + separator + escape(value, "")
}

// escape also puts a backslash before each of special, and before a space at either end.
func escape(text, special string) string {
	var out strings.Builder
	out.Grow(len(text))
	for i, r := range text {
		if r == ' ' && (i == 0 || i == len(text)-1) || strings.ContainsRune(special, r) {
			out.WriteByte('\\')
		}
		syntax.WriteEscaped(&out, r)
	}
	return out.String()
}
