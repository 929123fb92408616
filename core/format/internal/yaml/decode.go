package yaml

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
)

// The library refuses two things that YAML 1.2 has: its %YAML line, and the escape \/.
// So it is shown stand-ins of the same length, which move no node.
var (
	// Directives stand at the start of the text, or after the ... that ends a part.
	versionLine = regexp.MustCompile(`((?:\A|[\r\n]\.\.\.(?:[ \t][^\r\n]*)?[\r\n])(?:[ \t]*(?:#[^\r\n]*)?[\r\n]|%[^\r\n]*[\r\n])*%YAML[ \t]+1\.)2\b`)

	slashAsBackslash = strings.NewReplacer(`\\`, `\\`, `\/`, `\\`)
	slashAsTab       = strings.NewReplacer(`\\`, `\\`, `\/`, `\t`)
)

// readParts returns the library's node for each part of a text.
func readParts(text string) ([]*yamlv3.Node, error) {
	if strings.Contains(text, "%YAML") {
		text = versionLine.ReplaceAllString(text, "${1}1")
	}
	source := strings.NewReader(text)
	parts, err := decode(source)
	if err != nil && strings.Contains(text, `\/`) {
		twins, twinErr := decode(strings.NewReader(slashAsTab.Replace(text)))
		text = slashAsBackslash.Replace(text)
		source.Reset(text)
		parts, err = decode(source)
		if err = cmp.Or(err, twinErr); err == nil {
			restoreSlashes(parts, twins)
		}
	}
	if err != nil {
		return nil, explain(syntax.Text(text), len(text)-source.Len(), err)
	}
	return parts, nil
}

// restoreSlashes takes two readings of a text with different stand-ins. In double quotes or
// out of them, their values differ in just the bytes that were slashes.
func restoreSlashes(nodes, twins []*yamlv3.Node) {
	for i, y := range nodes {
		if twin := twins[i].Value; y.Value != twin {
			value := []byte(y.Value)
			for at := range value {
				if value[at] != twin[at] {
					value[at] = '/'
				}
			}
			y.Value = string(value)
		}
		restoreSlashes(y.Content, twins[i].Content)
	}
}

// decode stops at the library's nodes: its decoding to values takes quadratic
// time over the keys of a map, and loses the text of scalars.
func decode(source io.Reader) ([]*yamlv3.Node, error) {
	var parts []*yamlv3.Node
	for decoder := yamlv3.NewDecoder(source); ; {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return parts, nil
		} else if err != nil {
			return nil, err
		}
		parts = append(parts, document.Content[0])
	}
}
