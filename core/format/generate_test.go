package format_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// generator makes awkward keys, values and texts from a seed.
type generator struct {
	*rand.Rand
	names int
}

// eachSeed runs check with a generator for each of the seeds from 0 up, and names one that fails.
func eachSeed(t *testing.T, seeds int, check func(g *generator)) {
	t.Helper()
	seed := 0
	defer func() {
		if t.Failed() {
			t.Logf("seed %d", seed)
		}
	}()
	for ; seed < seeds; seed++ {
		if check(&generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}); t.Failed() {
			return
		}
	}
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// repeat joins from least to most results of next.
func (g *generator) repeat(least, most int, separator string, next func() string) string {
	pieces := make([]string, least+g.IntN(most-least+1))
	for i := range pieces {
		pieces[i] = next()
	}
	return strings.Join(pieces, separator)
}

var awkward = strings.Split("a|b|x y| |  |\t|\n|\r\n|\r|\f|\x01|\x7f|\u0085|\u00a0|\u2028|\ufeff|\ufffd|北|🚀|é|"+
	`#|//|!|=|:|: |,|-|- |---|...|?|*|&|%|@|>|'|"|"""|\|\u|\n|$|${a}|{|}|[|]|[0]|.|<<|~|`+
	"0|1|007|1.10|1e3|8812e9941|-5|+5|0x1F|22:22|2024-03-05|99999999999999999999|true|True|null|on|no|inf|include", "|")

func (g *generator) text() string {
	return g.repeat(0, 3, "", func() string { return g.pick(awkward...) })
}

// key is a flat key from so few names that keys often meet.
func (g *generator) key() string {
	return g.pick("a", "b") + g.repeat(0, 3, "", func() string { return g.pick(".a", ".b", ".a", ".b", "[0]", "[1]", "[x]", ".") })
}

// name is a name that no other call returns.
func (g *generator) name() string {
	g.names++
	return fmt.Sprint(g.pick("k", "k", "键"), g.names)
}

// object is a JSON object with names from the given function.
func (g *generator) object(depth int, name func() string) map[string]any {
	object := make(map[string]any)
	for range g.IntN(4) {
		object[name()] = g.value(depth, name)
	}
	return object
}

func (g *generator) value(depth int, name func() string) any {
	switch kind := g.IntN(8); {
	case kind < 3 && depth > 0:
		return g.object(depth-1, name)
	case kind == 3 && depth > 0:
		list := make([]any, g.IntN(3))
		for i := range list {
			list[i] = g.value(depth-1, name)
		}
		return list
	case kind == 4:
		return json.RawMessage(g.pick("1", "-0", "1.10", "8812e9941", "12345678901234567890123", "true", "false"))
	case kind == 5:
		return nil
	default:
		return g.text()
	}
}

func marshal(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// yaml writes a block map in all the styles that people use.
func (g *generator) yaml(indent string, depth int) string {
	return g.repeat(1, 3, "\n"+g.pick("", "", "\n", indent+"# note\n")+indent, func() string {
		return g.name() + g.pick(":", ":", " :") + g.yamlValue(indent, depth)
	})
}

func (g *generator) yamlValue(indent string, depth int) string {
	inner, comment := indent+g.pick(" ", "  ", "    "), g.pick("", "", "  # why: 北")
	switch kind := g.IntN(8); {
	case kind < 2 && depth > 0:
		return g.pick("", " !!map") + comment + "\n" + inner + g.yaml(inner, depth-1)
	case kind == 2 && depth > 0:
		inner = g.pick(indent, inner)
		return comment + "\n" + inner + g.repeat(1, 3, "\n"+inner, func() string {
			if g.IntN(2) == 0 {
				return "- " + g.yaml(inner+"  ", depth-1)
			}
			return "- " + g.yamlFlow(inner+" ", 1)
		})
	case kind == 3:
		return " " + g.pick("|", "|-", "|+", ">", ">-") + comment + "\n" + inner + g.pick("text", "# text", "a: b\n\n"+inner+"  c")
	case kind == 4:
		return g.pick("", " two\n"+inner+"lines", "\n"+inner+"below", " !!str 5", " 'two\n\n"+inner+"lines'") + comment
	default:
		return " " + g.yamlFlow(inner, depth) + comment
	}
}

func (g *generator) yamlFlow(indent string, depth int) string {
	gap := g.pick("", " ", "\n"+indent, " # note\n"+indent)
	switch kind := g.IntN(6); {
	case kind == 0 && depth > 0:
		return "[" + gap + g.repeat(0, 3, ","+gap, func() string { return g.yamlFlow(indent, depth-1) }) + gap + "]"
	case kind == 1 && depth > 0:
		return "{" + gap + g.repeat(0, 3, ", "+gap, func() string { return g.name() + ": " + g.yamlFlow(indent, depth-1) }) + gap + "}"
	default:
		return g.pick("1", "true", "~", "on", "北 京", `"a\"#"`, "'it''s'", `""`)
	}
}

// hocon writes fields from so few names that they often merge. If asked to,
// it refers to a scalar s, an object m and a list l.
func (g *generator) hocon(depth int, substitutes bool) string {
	return g.repeat(0, 4, g.pick("\n", "\n", ", ", ",\n", " # note\n", " // note\n\n", "\n,"), func() string {
		key := g.repeat(1, 2, ".", func() string { return g.pick("a", "b", "c", "a", "b", `"a"`, "x y", "1", "北") })
		if depth > 0 && g.IntN(4) == 0 {
			return key + " {" + g.hocon(depth-1, substitutes) + "}"
		}
		return key + g.pick("=", " = ", ": ", " :\n ") + g.hoconValue(depth, substitutes)
	})
}

func (g *generator) hoconValue(depth int, substitutes bool) string {
	kind := 2
	if depth > 0 {
		kind = min(g.IntN(6), 2)
	}
	return g.repeat(1, 1+g.IntN(2), g.pick(" ", "\t "), func() string {
		switch {
		case substitutes && g.IntN(4) == 0:
			return [...]string{g.pick("${m}", "${?m.a}"), "${l}", g.pick("${s}", "${ m.x }", "${?none}")}[kind]
		case kind == 0:
			return "{" + g.pick("", "\n") + g.hocon(depth-1, substitutes) + g.pick("", "\n") + "}"
		case kind == 1:
			return "[" + g.repeat(0, 3, g.pick(",", "\n", ", "), func() string { return g.hoconValue(depth-1, substitutes) }) + "]"
		default:
			return g.pick("1", "-2.50", "007", "1e-3", "true", "null", "10s", "a/b.c", "北", `""`, `"a\n\u5317${a}"`, "\"\"\"a\\\n\"\"\"\"")
		}
	})
}

func (g *generator) toml() string {
	var value func(depth int) string
	pair := func(depth int) string {
		return g.repeat(1, 2, ".", func() string { return `"` + g.name() + `"` }) + " = " + value(depth)
	}
	value = func(depth int) string {
		switch kind := g.IntN(6); {
		case kind == 0 && depth > 0:
			return "[" + g.repeat(0, 3, g.pick(",", ", # note\n  "), func() string { return value(depth - 1) }) + "]"
		case kind == 1 && depth > 0:
			return "{" + g.repeat(0, 3, ", ", func() string { return pair(depth - 1) }) + "}"
		default:
			return g.pick("1", "0x1F", "1_0.5", "inf", "true", "2024-03-05", `"北"`, "'x'", "'''\nx\n'''")
		}
	}
	pairs := func() string {
		return g.repeat(0, 3, "", func() string { return pair(2) + g.pick("\n", " # note\n\n") })
	}
	return pairs() + g.repeat(0, 3, "", func() string {
		return fmt.Sprintf(g.pick("[%q]\n", "[t.%q]\n", "[[l]] # %s\n"), g.name()) + pairs()
	})
}

// properties is any string at all: few are invalid.
func (g *generator) properties() string {
	return g.repeat(0, 25, "", func() string {
		return g.pick("a", "b", "北", "🚀", "=", "=", ":", " ", "\t", "\f", "\n", "\n", "\r", "\r\n", "#", "!", `\`, `\\`, "\\\n",
			`\n`, `\t`, `\ `, `\=`, `\u5317`, `x\ud83d\ude80`, "\\u00\\\n 41", `\u1`, ".")
	})
}
