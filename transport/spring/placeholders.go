package spring

import (
	"errors"
	"slices"
	"strings"
)

const (
	maxPlaceholderDepth = 32
	// workPerByte and workFloor bound the text that resolving may read and write, because placeholders that refer to
	// each other can expand exponentially.
	workPerByte = 32
	workFloor   = 1 << 20
)

// placeholders fills in ${key} and ${key:default} from one view, and from nothing else. A placeholder that cannot be
// filled in stays as written. So does one with a backslash before it, which loses that backslash.
type placeholders struct {
	values map[string]string
	// open holds the keys being resolved, so that a cycle is left alone.
	open map[string]bool
	work int
	err  error
}

func newPlaceholders(sources []source) *placeholders {
	p := &placeholders{values: map[string]string{}, open: map[string]bool{}, work: workFloor}
	for _, source := range slices.Backward(sources) {
		for key, value := range source.all {
			p.values[key] = value.Value()
			p.work += workPerByte * len(value.Value())
		}
	}
	return p
}

func (p *placeholders) resolve(text string) string { return p.expand(text, 0) }

func (p *placeholders) expand(text string, depth int) string {
	p.work -= len(text)
	if p.work < 0 || depth > maxPlaceholderDepth {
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
		if unescaped, escaped := strings.CutSuffix(before, `\`); escaped {
			out.WriteString(strings.TrimSuffix(unescaped, `\`) + "${")
			text = rest
			continue
		}
		out.WriteString(before)
		// A key may itself have a colon.
		if _, whole := p.values[rest[:end]]; whole {
			colon = end
		}
		key := strings.TrimSpace(p.expand(rest[:min(colon, end)], depth+1))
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
