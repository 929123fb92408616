package dotenv

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

type editor struct{ syntax.Text }

func (e editor) Replace(at *tree.Place, value *tree.Node) ([]syntax.Splice, error) {
	old := at.Node
	text := spell(value.Text, old.Style)
	if e.At(old.End) == '#' {
		text += " "
	}
	return syntax.Put(old.Start, old.End, text), nil
}

// Insert exports the new variable if the last one is exported.
func (e editor) Insert(into *tree.Place, child *tree.Node) ([]syntax.Splice, error) {
	line := child.Name + "=" + spell(child.Text, tree.Unwritten)
	if entries := into.Node.Children; len(entries) > 0 && e.Has(entries[len(entries)-1].Head, "export ") {
		line = "export " + line
	}
	return e.AddAt(len(e.Text), line), nil
}

func (e editor) Remove(at *tree.Place) ([]syntax.Splice, error) {
	return e.RemoveLines(at.Node.Head, at.Node.End), nil
}

func render(root *tree.Node) string {
	var out strings.Builder
	for _, child := range root.Children {
		out.WriteString(child.Name + "=" + spell(child.Text, tree.Unwritten) + "\n")
	}
	return out.String()
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// spell writes any value within one line: in the given quotes if they can hold it, and else as portably as it can.
func spell(value string, style tree.Style) string {
	portable, ok := Portable(value)
	switch {
	case style == tree.SingleQuoted && fitsSingleQuotes(value) && !strings.Contains(value, "\n"):
		return "'" + value + "'"
	case style == tree.DoubleQuoted && fitsDoubleQuotes(value), !ok, strings.Contains(value, "\n"):
		return `"` + escaper.Replace(value) + `"`
	}
	return portable
}

// Portable writes a value so that python-dotenv and Node.js both read it back, if there is a way to.
func Portable(value string) (text string, ok bool) {
	switch {
	case IsHarmless(value):
		return value, true
	case fitsSingleQuotes(value):
		return "'" + value + "'", true
	case fitsDoubleQuotes(value):
		return `"` + value + `"`, true
	}
	fitsBare := !strings.ContainsAny(value[:1], "'\"`") && !strings.Contains(value, "#") &&
		strings.TrimSpace(value) == value && !strings.ContainsFunc(value, syntax.NeedsEscape)
	return value, fitsBare
}

// IsHarmless reports whether no character of a value means anything to a shell or to a reader of .env files.
func IsHarmless(value string) bool {
	return strings.Trim(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@+%") == ""
}

func fitsSingleQuotes(value string) bool {
	return !strings.ContainsAny(value, "'\r") && !strings.Contains(value, `\\`) && !strings.HasSuffix(value, `\`)
}

func fitsDoubleQuotes(value string) bool { return !strings.ContainsAny(value, "\"\\\r") }
