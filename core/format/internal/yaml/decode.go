package yaml

import (
	"errors"
	"io"
	"regexp"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
)

// Directives stand at the start of the text, or after the ... that ends a part.
var versionLine = regexp.MustCompile(
	`((?:\A|[\r\n]\.\.\.(?:[ \t][^\r\n]*)?[\r\n])(?:[ \t]*(?:#[^\r\n]*)?[\r\n]|%[^\r\n]*[\r\n])*%YAML[ \t]+1\.)2\b`)

// readParts returns the library's node for each part of a text. The library follows YAML 1.1,
// so if it refuses the text, it is tried again with stand-ins for what only 1.2 allows.
// neededStandIns is set if they were for more than the escape \/.
func readParts(text string) (parts []*yamlv3.Node, neededStandIns bool, err error) {
	if strings.Contains(text, "%YAML") {
		text = versionLine.ReplaceAllString(text, "${1}1")
	}
	source := strings.NewReader(text)
	if parts, err = decode(source); err == nil {
		return parts, false, nil
	}
	if first, second := withStandIns(text); first != text {
		neededStandIns = first != strings.ReplaceAll(text, `\/`, `\\`)
		text = first
		source.Reset(text)
		var twins []*yamlv3.Node
		if parts, err = decode(source); err == nil {
			twins, err = decode(strings.NewReader(second))
		}
		if err == nil {
			restoreAll(parts, twins)
			return parts, neededStandIns, nil
		}
	}
	return nil, false, explain(syntax.Text(text), len(text)-source.Len(), err)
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
