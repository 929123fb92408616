package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/keelson-config/keelson/core/format/internal/tree"
	"github.com/keelson-config/keelson/core/format/internal/yaml"
)

// warn takes a function because finding a line takes a pass over the text.
func (d *Document) warn(message func() string) {
	const most = 20
	if len(d.warnings) < most {
		d.warnings = append(d.warnings, message())
	} else if len(d.warnings) == most {
		d.warnings = append(d.warnings, "further warnings are left out")
	}
}

func (d *Document) warnAt(offset int, problem string) {
	d.warn(func() string { return fmt.Sprintf("line %d: %s", d.body.Line(offset), problem) })
}

func (d *Document) warnOfRepeat(key string, first, second *tree.Node) {
	d.warn(func() string {
		return fmt.Sprintf("the key %q is on line %d and again on line %d; the last one wins",
			key, d.body.Line(first.Head), d.body.Line(second.Head))
	})
}

// cipherPrefix marks a value that Spring Cloud Config Server would decrypt.
const cipherPrefix = "{cipher}"

func (d *Document) warnOfCiphers(roots []*tree.Node) {
	if !strings.Contains(string(d.body), cipherPrefix) {
		return
	}
	for _, root := range roots {
		for _, leaf := range tree.Flatten(root) {
			if strings.HasPrefix(leaf.Node.Text, cipherPrefix) {
				d.warnAt(leaf.Node.Head, fmt.Sprintf("Keelson does not decrypt the %s value of %q, "+
					"so only a client with the key can read it", cipherPrefix, leaf.Key))
			}
		}
	}
}

// WarningsSince lists the warnings that an earlier version did not have, on whichever line.
func (d *Document) WarningsSince(earlier *Document) []string {
	return slices.DeleteFunc(d.Warnings(), func(warning string) bool {
		return slices.ContainsFunc(earlier.warnings, func(old string) bool {
			return lineNumber.ReplaceAllString(old, "") == lineNumber.ReplaceAllString(warning, "")
		})
	})
}

var lineNumber = regexp.MustCompile(`line \d+`)

// checkSpaces points out spaces that change what a text means, and that its author cannot see.
func (d *Document) checkSpaces(roots []*tree.Node) error {
	switch {
	case d.format == Properties:
		for _, root := range roots {
			for _, n := range root.Children {
				d.checkProperty(n)
			}
		}
	case d.format == YAML && (strings.Contains(string(d.body), "\u00a0") || strings.Contains(string(d.body), "\u3000")):
		for _, root := range roots {
			if err := d.checkFalseSpaces(root); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkProperty points out a space at the end of a line, and a line that was written for a shell or for Windows.
func (d *Document) checkProperty(n *tree.Node) {
	raw := string(d.body[n.Start:n.End])
	if d.body.BlanksBefore(n.End) < n.End &&
		raw != "" && !strings.HasSuffix(raw, `\ `) {
		d.warnAt(n.End, `the value ends in a space, which is part of it; remove the space, or put \ before it`)
	}
	if n.Name == "export" && !n.Isolated {
		d.warnAt(n.Head,
			`the key is "export", and the rest of the line is its value; remove the word export, or use the format dotenv`)
	}
	if !startsAsWindowsPath(string(d.body[n.Start:n.End])) {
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
	d.warnAt(n.Start,
		fmt.Sprintf(`the value of %q %s, since \ starts an escape; in a path, write \\ or /`, n.Name, effect))
}

// startsAsWindowsPath looks for a drive and a single backslash, as in C:\temp.
func startsAsWindowsPath(raw string) bool {
	return len(raw) > 3 && raw[1:3] == `:\` && unicode.IsLetter(rune(raw[0])) && unicode.IsLetter(rune(raw[3]))
}

// checkFalseSpaces finds no-break and ideographic spaces where YAML needs plain ones. Where a plain
// one would have given other keys, that is an error. Within the value on a key's own line it may be meant.
func (d *Document) checkFalseSpaces(parent *tree.Node) error {
	for _, n := range parent.Children {
		if n.Alias || n.Inherited {
			continue
		}
		for _, space := range []string{"\u00a0", "\u3000"} {
			plain := n.Style == tree.Plain
			asSyntax := plain && (strings.Contains(n.Text, ":"+space) || strings.HasPrefix(n.Text, "-"+space))
			switch {
			case d.body.Has(n.Head, space):
				return d.body.Errorf(n.Head, yaml.FalseSpace)
			case asSyntax &&
				(parent.Kind == tree.List || strings.ContainsAny(string(d.body[min(n.Head, n.Start):n.Start]), "\r\n")):
				return d.body.Errorf(n.Start, yaml.FalseSpace)
			case asSyntax || plain && strings.HasPrefix(n.Text, space):
				d.warnAt(n.Start, yaml.FalseSpace)
			}
		}
		if err := d.checkFalseSpaces(n); err != nil {
			return err
		}
	}
	return nil
}
