package shipping

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

type block struct{ section, language, text string }

// page is what the tests need of a Markdown file.
type page struct {
	blocks         []block
	links, anchors []string
}

func readPage(t testing.TB, path string) (p page) {
	source := []byte(read(t, path))
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	_ = ast.Walk(markdown.Parser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			id, _ := node.AttributeString("id")
			p.anchors = append(p.anchors, string(id.([]byte)))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{p.anchors[len(p.anchors)-1], string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return p
}

// commands returns a section's shell blocks as one script.
func commands(t testing.TB, path, section string) string {
	t.Helper()
	var script strings.Builder
	for _, block := range readPage(t, path).blocks {
		if block.section == section && block.language == "sh" {
			script.WriteString(block.text)
		}
	}
	if script.Len() == 0 {
		t.Fatalf("%s#%s has no commands", path, section)
	}
	return script.String()
}
