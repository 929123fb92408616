package spring

import (
	"errors"
	"strings"

	"github.com/keelson-config/keelson/core/format"
)

const (
	maxPlaceholderDepth = 32
	// workPerByte and workFloor bound the text that resolving may read and write, against values that double each other.
	workPerByte = 32
	workFloor   = 1 << 20
)

// placeholders fills in ${key} and ${key:default} from one view, and from nothing else. What it cannot fill in stays as written.
type placeholders struct {
	values map[string]string
	// open holds the keys being resolved, so that a cycle is left alone.
	open map[string]bool
	work int
	err  error
}

func newPlaceholders(entries []format.Entry) *placeholders {
	p := &placeholders{values: make(map[string]string, len(entries)), open: map[string]bool{}, work: workFloor}
	for _, entry := range entries {
		p.values[entry.Key] = entry.Value
		p.work += workPerByte * len(entry.Value)
	}
	return p
}

func (p *placeholders) resolve(text string) string { return p.expand(text, 0) }

func (p *placeholders) expand(text string, depth int) string {
	if p.work -= len(text); p.work < 0 || depth > maxPlaceholderDepth {
		p.err = errors.New("its placeholders nest too deeply, or expand to too much; add ?resolvePlaceholders=false")
		return ""
	}
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		colon, end := scan(rest)
		if end < 0 || p.err != nil {
			return out.String() + text
		}
		out.WriteString(before)
		key := p.expand(rest[:min(colon, end)], depth+1)
		switch value, known := p.values[key]; {
		case known && !p.open[key]:
			p.open[key] = true
			out.WriteString(p.expand(value, depth+1))
			delete(p.open, key)
		case !known && colon < end:
			out.WriteString(p.expand(rest[colon+1:end], depth+1))
		default:
			out.WriteString("${" + rest[:end+1])
		}
		text = rest[end+1:]
	}
}

// scan finds the brace that ends a placeholder, or -1, and the colon before its default, or a place past the end.
func scan(inner string) (colon, end int) {
	colon, depth := len(inner), 0
	for i := range len(inner) {
		switch c := inner[i]; {
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return colon, i
		case c == '}':
			depth--
		case c == ':' && depth == 0:
			colon = min(colon, i)
		}
	}
	return colon, -1
}
