package format

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
	"github.com/keelson-config/keelson/core/format/internal/yaml"
)

// linter collects what is wrong with a text that parses: warnings, and reasons to refuse publishing it.
type linter struct {
	format   Format
	body     syntax.Text
	warnings []string
	refusals []*Error
}

// warn takes a function because finding a line takes a pass over the text.
func (l *linter) warn(message func() string) {
	const most = 20
	if len(l.warnings) < most {
		l.warnings = append(l.warnings, message())
	} else if len(l.warnings) == most {
		l.warnings = append(l.warnings, "further warnings are left out")
	}
}

func (l *linter) warnAt(offset int, problem string) {
	l.warn(func() string { return fmt.Sprintf("line %d: %s", l.body.Line(offset), problem) })
}

func (l *linter) warnOfRepeat(key string, first, second *tree.Node) {
	l.warn(func() string {
		return fmt.Sprintf("the key %q is on line %d and again on line %d; the last one wins",
			key, l.body.Line(first.Head), l.body.Line(second.Head))
	})
}

// cipherPrefix marks a value that Spring Cloud Config Server would decrypt.
const cipherPrefix = "{cipher}"

func (l *linter) warnOfCiphers(roots []*tree.Node) {
	if !strings.Contains(string(l.body), cipherPrefix) {
		return
	}
	for _, root := range roots {
		for _, leaf := range tree.Flatten(root) {
			if strings.HasPrefix(leaf.Node.Text, cipherPrefix) {
				l.warnAt(leaf.Node.Head, fmt.Sprintf("Keelson does not decrypt the %s value of %q, "+
					"so only a client with the key can read it", cipherPrefix, leaf.Key))
			}
		}
	}
}

// checkSpaces points out spaces that change what a text means, and that its author cannot see.
func (l *linter) checkSpaces(roots []*tree.Node) error {
	switch {
	case l.format == Properties:
		for _, root := range roots {
			for _, n := range root.Children {
				l.checkProperty(n)
			}
		}
	case l.format == YAML && (strings.Contains(string(l.body), "\u00a0") || strings.Contains(string(l.body), "\u3000")):
		for _, root := range roots {
			if err := l.checkFalseSpaces(root); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkProperty points out a space at the end of a line, and a line that was written for a shell or for Windows.
func (l *linter) checkProperty(n *tree.Node) {
	raw := string(l.body[n.Start:n.End])
	if l.body.BlanksBefore(n.End) < n.End &&
		raw != "" && !strings.HasSuffix(raw, `\ `) {
		l.warnAt(n.End, `the value ends in a space, which is part of it; remove the space, or put \ before it`)
	}
	if n.Name == "export" && !n.Isolated {
		l.warnAt(n.Head,
			`the key is "export", and the rest of the line is its value; remove the word export, or use the format dotenv`)
	}
	if !startsAsWindowsPath(string(l.body[n.Start:n.End])) {
		return
	}
	var held []string
	for i, name := range []string{"a tab", "a newline", "a carriage return", "a form feed"} {
		if strings.IndexByte(n.Text, "\t\n\r\f"[i]) >= 0 {
			held = append(held, name)
		}
	}
	effect := "has lost a backslash"
	if held != nil {
		effect = "now holds " + strings.Join(held, " and ")
	}
	l.warnAt(n.Start,
		fmt.Sprintf(`the value of %q %s, since \ starts an escape; in a path, write \\ or /`, n.Name, effect))
}

// startsAsWindowsPath looks for a drive and a single backslash, as in C:\temp.
func startsAsWindowsPath(raw string) bool {
	return len(raw) > 3 && raw[1:3] == `:\` && unicode.IsLetter(rune(raw[0])) && unicode.IsLetter(rune(raw[3]))
}

// checkFalseSpaces finds no-break and ideographic spaces where YAML needs plain ones. Where a plain
// one would have given other keys, that is an error. Within the value on a key's own line it may be meant.
func (l *linter) checkFalseSpaces(parent *tree.Node) error {
	for _, n := range parent.Children {
		if n.Alias || n.Inherited {
			continue
		}
		for _, space := range []string{"\u00a0", "\u3000"} {
			plain := n.Style == tree.Plain
			asSyntax := plain && (strings.Contains(n.Text, ":"+space) || strings.HasPrefix(n.Text, "-"+space))
			switch {
			case l.body.Has(n.Head, space):
				return l.body.Errorf(n.Head, yaml.FalseSpace)
			case asSyntax &&
				(parent.Kind == tree.List || strings.ContainsAny(string(l.body[min(n.Head, n.Start):n.Start]), "\r\n")):
				return l.body.Errorf(n.Start, yaml.FalseSpace)
			case asSyntax || plain && strings.HasPrefix(n.Text, space):
				l.warnAt(n.Start, yaml.FalseSpace)
			}
		}
		if err := l.checkFalseSpaces(n); err != nil {
			return err
		}
	}
	return nil
}

// maxRefusals bounds the passes over the text that finding their lines takes.
const maxRefusals = 20

func (l *linter) refuseAt(offset int, problem string) {
	if len(l.refusals) < maxRefusals {
		l.refusals = append(l.refusals, l.body.Errorf(offset, "%s", problem))
	}
}
