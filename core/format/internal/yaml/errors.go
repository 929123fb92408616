package yaml

import (
	"regexp"
	"sort"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
)

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// cures pairs the start of a message of the library with what to do about it.
var cures = [][2]string{
	{"mapping values are not allowed", `check the indentation, and put a value that contains ": " in quotes`},
	{
		"found character that cannot start", "indent with spaces, " +
			"remove tabs from blank lines, and put a value that starts with @, ` or % in quotes",
	},
	{"found a tab character", "indent with spaces, and remove tabs from blank lines"},
	{
		"did not find expected alphabetic", "name an anchor with ASCII letters, digits and - _ . " +
			"/, and put a value that starts with & or * in quotes",
	},
	{"did not find expected node content", "remove the stray comma or bracket, or put the value in quotes"},
	{"could not find expected ':'", "put a colon and a space after the key"},
	{
		"did not find expected ','", "add the missing comma or closing bracket, " +
			"or put an item with punctuation in quotes",
	},
	{"found unexpected end of stream", "close the quotes"},
	{"found unknown escape", `write \\ for a backslash, or use single quotes`},
	{"control characters", "remove the character, or write it as an escape in double quotes"},
	{"an alias", "define the anchor first, or put a value that starts with * in quotes"},
	{"found incompatible YAML", "write %YAML 1.2, or remove the line"},
	{"found invalid Unicode", `write the character itself, or \U and eight digits`},
	{"exceeded max depth", "flatten the structure"},
	{"", "check the indentation and the quotes"},
}

// FalseSpace says what is wrong with a space that was pasted from a page or typed in an input method.
const FalseSpace = "a no-break or full-width space is read as text, not as a space; replace it, or use quotes"

var falseSpaces = regexp.MustCompile(`(?m)(^ *|:|-)[\x{a0}\x{3000}]+`)

// explain turns an error of the library, met within the first read bytes, into ours.
func explain(text syntax.Text, read int, err error) error {
	// The library stumbles only on a later line.
	if at := falseSpaces.FindStringIndex(string(text)); at != nil {
		mended := falseSpaces.ReplaceAllStringFunc(string(text),
			strings.NewReplacer("\u00a0", " ", "\u3000", " ").Replace)
		if _, err := decode(strings.NewReader(mended)); err == nil {
			return text.Errorf(at[0], FalseSpace)
		}
	}
	problem := errorPrefix.ReplaceAllString(err.Error(), "")
	if strings.HasPrefix(problem, "unknown anchor") {
		problem = "an alias has no anchor" // its name may be a password that starts with *
	}
	for _, cure := range cures {
		if strings.HasPrefix(problem, cure[0]) {
			problem += "; " + cure[1]
			break
		}
	}
	return text.Errorf(faultOffset(text, read, err), "%s", problem)
}

// faultOffset finds the shortest start of the text that fails as the whole
// does. The library gives no column, and often the line of the enclosing map.
func faultOffset(text syntax.Text, read int, fault error) int {
	fails := func(length int) bool {
		_, err := decode(strings.NewReader(string(text[:length])))
		return err != nil && err.Error() == fault.Error()
	}
	var ends []int
	for at := 0; at < read; {
		at = text.NextLine(at)
		ends = append(ends, at)
	}
	if len(ends) == 0 {
		return 0
	}
	// The fault is usually near the last byte that was read.
	last, step := len(ends)-1, 16
	for ; last >= step && fails(ends[last-step]); step *= 8 {
		last -= step
	}
	first := max(0, last-step+1)
	line := first + sort.Search(last-first, func(i int) bool { return fails(ends[first+i]) })
	start := 0
	if line > 0 {
		start = ends[line-1]
	}
	start = text.SkipBlanks(start)
	const cheapToReread = 64 << 10
	width := text.LineEnd(start) - start
	if ends[line] > cheapToReread {
		return start
	}
	return start + sort.Search(width-1, func(i int) bool { return fails(start + i + 1) })
}
