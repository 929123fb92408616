package yaml

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

func (r *reader) warn(at int, problem string) {
	r.remarks = append(r.remarks, syntax.Remark{At: at, Problem: problem})
}

func (r *reader) refuse(at int, problem string) {
	r.remarks = append(r.remarks, syntax.Remark{At: at, Problem: problem, Refused: true})
}

// remarkOnLoneKey is for a key without a colon, as in {a, b}.
func (r *reader) remarkOnLoneKey(key *tree.Node, at int) {
	if key.Style == tree.Plain && strings.Contains(key.Text, ":") {
		r.refuse(at, "without a space after the colon, this is a key with no value; add the space")
		return
	}
	r.warn(at, "between { and }, this is a key with no value; write a list between [ and ], or put the text in quotes")
}

// checkAnchorEnd catches &a:b, which the library reads as the anchor a and a value that starts with the colon.
func (r *reader) checkAnchorEnd(at int) {
	if c := r.At(at); c == ':' || c == '?' {
		if at+1 < len(r.Text) && !endsToken(r.At(at+1)) {
			r.refuse(at,
				"YAML's readers disagree about where this anchor's name ends; name it with letters, digits and - _ . /")
		}
	}
}

// checkLineBreaks finds the characters that end a line in YAML 1.1 and are text in 1.2.
func (r *reader) checkLineBreaks() {
	for _, character := range []string{"\u0085", "\u2028", "\u2029"} {
		if at := strings.Index(string(r.Text), character); at >= 0 {
			r.refuse(at,
				`an invisible character here ends the line for some readers and not for others; remove it, or write \u0085, \u2028 or \u2029 in double quotes`)
		}
	}
}
