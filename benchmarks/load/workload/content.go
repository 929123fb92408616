package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const (
	// Lines of lineSize make a write of 256 B, and a stock document of 2 KB.
	lineSize  = 32
	writeKeys = 8
	stockKeys = 64
	editKeys  = 150
	// readKeys and valueSize make a JSON document of 3.2 KB.
	readKeys  = 100
	valueSize = 18
)

func (p Plan) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(p.Seed, uint64(stream))) }

// appendValue adds letters that are a string in every format, quoted or not.
func appendValue(text []byte, size int, random *rand.Rand) []byte {
	var bits uint64
	for i := range size {
		if i%16 == 0 {
			bits = random.Uint64()
		}
		text, bits = append(text, 'a'+byte(bits&15)), bits>>4
	}
	return text
}

var separators = map[string]string{"yaml": ": ", "properties": "="}

// appendLines adds a document. Every value is new, so none of it travels as a small change.
func appendLines(text []byte, format string, keys int, random *rand.Rand) []byte {
	separator := separators[format]
	for key := range int64(keys) {
		end := len(text) + lineSize
		text = append(strconv.AppendInt(append(text, "key"...), key, 10), separator...)
		text = append(appendValue(text, end-len(text)-1, random), '\n')
	}
	return text
}

func appendSmall(text []byte, format string, random *rand.Rand) []byte {
	return appendLines(text, format, writeKeys, random)
}

// Stock is the documents that fill a cluster before a case.
func stockDocument(i int) Document { return Document{fmt.Sprint("stock", i), "yaml"} }

func (p Plan) stockText(i int) []byte { return appendLines(nil, "yaml", stockKeys, p.random(-1-i)) }

// readValues are those of one document for reading.
func (p Plan) readValues(i int) [][]byte {
	return slices.Collect(slices.Chunk(appendValue(nil, readKeys*valueSize, p.random(i)), valueSize))
}

func jsonOf(values [][]byte, from, to int) []byte {
	text := []byte("{")
	for i := from; i < to; i++ {
		text = fmt.Appendf(text, `"entry%03d":"%s",`, i, values[i])
	}
	return append(text[:len(text)-1], '}')
}

// sectioned returns a document of editKeys keys, in sections of ten, with its flat keys and their values.
func sectioned(format string, random *rand.Rand) (text []byte, keys, values []string) {
	const perSection = 10
	layout := map[string]struct{ open, section, line, betweenLines, betweenSections, close string }{
		"yaml":       {"", "%[1]s:\n%[2]s", "  %[2]s: %[3]s\n", "", "", ""},
		"properties": {"", "# %[1]s\n%[2]s", "%[1]s.%[2]s=%[3]s\n", "", "", ""},
		"toml":       {"", "[%[1]s]\n%[2]s", "%[2]s = %[3]q\n", "", "\n", ""},
		"conf":       {"", "%[1]s {\n%[2]s}\n", "  %[2]s = %[3]q\n", "", "", ""},
		"json":       {"{\n", "  %[1]q: {\n%[2]s\n  }", "    %[2]q: %[3]q", ",\n", ",\n", "\n}\n"},
	}[format]
	var sections []string
	for s := range editKeys / perSection {
		section := fmt.Sprintf("section%d", s)
		var lines []string
		for k := range perSection {
			key, value := fmt.Sprintf("key%d", k), string(appendValue(nil, valueSize, random))
			lines = append(lines, fmt.Sprintf(layout.line, section, key, value))
			keys, values = append(keys, section+"."+key), append(values, value)
		}
		sections = append(sections, fmt.Sprintf(layout.section, section, strings.Join(lines, layout.betweenLines)))
	}
	return []byte(layout.open + strings.Join(sections, layout.betweenSections) + layout.close), keys, values
}
