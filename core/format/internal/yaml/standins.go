package yaml

import (
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

// YAML 1.2 allows some characters where the library refuses them: the escape \/, punctuation in
// the name of an anchor, and ? or a leading : in a value between brackets. The library is shown two
// copies of the text, with different letters in those places. No node moves, and the two readings
// differ in just the bytes that were replaced, so the first copy's letter says what to put back.
const (
	replaced = "?:./+@$"
	standIns = "QJKWVXY"
	// twinStandIn takes every such place in the second copy.
	twinStandIn = 'Z'
)

func withStandIns(text string) (first, second string) {
	text = withoutIdleTabs(text)
	a, b := []byte(text), []byte(text)
	inAnchor := false
	lastToken := byte('\n') // the last byte that was not space
	for i := 0; i < len(text); i++ {
		c, previous, next := text[i], byte('\n'), byte('\n')
		if i > 0 {
			previous = text[i-1]
		}
		if i+1 < len(text) {
			next = text[i+1]
		}
		startsToken := strings.IndexByte(" \t\r\n[{,", previous) >= 0
		startsValue := lastToken == '[' || lastToken == ',' || lastToken == ':' && startsToken
		inAnchor = (inAnchor || startsToken && (c == '&' || c == '*')) && !endsToken(c)
		switch {
		case c == '\\':
			if i++; next == '/' {
				a[i], b[i] = '\\', 't'
			}
		case c == '?' && !startsToken, c == ':' && startsValue && !endsToken(next), inAnchor && c != ':':
			if at := strings.IndexByte(replaced, c); at >= 0 {
				a[i], b[i] = standIns[at], twinStandIn
			}
		}
		if !isSpace(c) {
			lastToken = c
		}
	}
	return string(a), string(b)
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func endsToken(c byte) bool { return isSpace(c) || strings.IndexByte(",[]{}", c) >= 0 }

var (
	// These match the tabs of a line that is blank or only a comment.
	idleTabs        = regexp.MustCompile(`(?m)^ *\t[ \t]*(#|\r?$)`)
	leadingIdleTabs = regexp.MustCompile(`(?m)^\t[ \t]*(#|\r?$)`)
	blockHeader     = regexp.MustCompile(`(?m)\s[|>][-+0-9]*[ \t]*(#.*)?\r?$`)
)

// withoutIdleTabs removes the tabs of lines that hold no value. After spaces, a tab may be the text of a | or > value.
func withoutIdleTabs(text string) string {
	if !strings.Contains(text, "\t") {
		return text
	}
	if blockHeader.MatchString(text) {
		return leadingIdleTabs.ReplaceAllString(text, "$1")
	}
	return idleTabs.ReplaceAllString(text, "$1")
}

func restoreAll(nodes, twins []*yamlv3.Node) {
	for i, y := range nodes[:min(len(nodes), len(twins))] {
		twin := twins[i]
		y.Value, y.Anchor = restore(y.Value, twin.Value), restore(y.Anchor, twin.Anchor)
		if y.Style&yamlv3.TaggedStyle != 0 {
			y.Tag = restore(y.Tag, twin.Tag)
		}
		restoreAll(y.Content, twin.Content)
	}
}

func restore(first, second string) string {
	if first == second {
		return first
	}
	text := []byte(first)
	for i := range min(len(first), len(second)) {
		if first[i] == second[i] {
			continue
		}
		text[i] = '/'
		if at := strings.IndexByte(standIns, first[i]); at >= 0 {
			text[i] = replaced[at]
		}
	}
	return string(text)
}
