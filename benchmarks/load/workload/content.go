package workload

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	writeSize = 256
	writeKeys = 8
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

// appendSmall adds a document of writeSize bytes. Every value is new, so none of it travels as a small change.
func appendSmall(text []byte, format string, random *rand.Rand) []byte {
	separator := separators[format]
	for key := range byte(writeKeys) {
		end := len(text) + writeSize/writeKeys
		text = append(append(text, 'k', 'e', 'y', '0'+key), separator...)
		text = append(appendValue(text, end-len(text)-1, random), '\n')
	}
	return text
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
