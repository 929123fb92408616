package spring

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

var fileForms = map[string]format.Output{".yml": format.AsYAML, ".yaml": format.AsYAML, ".properties": format.AsProperties, ".json": format.AsJSON}

// separator finds the = of a line of properties, past any that are escaped in its key.
var separator = regexp.MustCompile(`(?m)^((?:\\.|[^=\\\n])*)=`)

// mergedFile answers APPLICATION-PROFILES.SUFFIX, which splits at its last hyphen.
func mergedFile(r *web.Request, file, label string) error {
	output, stem := fileForms[path.Ext(file)], strings.TrimSuffix(file, path.Ext(file))
	hyphen := strings.LastIndexByte(stem, '-')
	if output == "" || hyphen < 0 {
		return core.Errorf(core.ErrNotFound, "ask for /spring/APPLICATION/PROFILES, or /spring/APPLICATION-PROFILES with .yml, .properties or .json")
	}
	view, err := findView(r, stem[:hyphen], stem[hyphen+1:], label)
	if err != nil {
		return err
	}
	resolve := true
	if r.Query.Has("resolvePlaceholders") {
		if resolve, err = r.Flag("resolvePlaceholders"); err != nil {
			return err
		}
	}
	return r.ReplyRendered(view.Key(string(output), strconv.FormatBool(resolve)), view.Version, func() (*web.Rendering, error) {
		text, err := renderFile(view, output, resolve)
		contentType := web.TextType
		if output == format.AsJSON {
			contentType = web.JSONType
		}
		return web.NewRendering(contentType, []byte(text)), core.ContentError(view.Name, err)
	})
}

func renderFile(view *center.View, output format.Output, resolve bool) (string, error) {
	tree, err := view.Lookup("")
	if err != nil {
		return "", err
	}
	values := newPlaceholders(tree.Entries())
	// A tree cannot be changed, so the one that is wanted is written as JSON and read again.
	encoded := web.AppendTree(nil, tree, func(node format.Node) []byte {
		if resolve && node.Kind() == format.String {
			return web.Marshal(values.resolve(node.Value()))
		}
		return web.AsIs(node)
	})
	parsed, err := format.Parse(format.JSON, string(encoded))
	if err = cmp.Or(values.err, err); err != nil {
		return "", err
	}
	// Its parent goes too if that leaves it empty. Deleting anything that has members is refused.
	for _, key := range []string{"spring.profiles", "spring"} {
		without, err := parsed.Delete(key)
		if err != nil {
			break
		}
		parsed = without
	}
	text, err := parsed.Tree().Render(output)
	if output == format.AsProperties {
		text = separator.ReplaceAllString(text, "$1: ")
	}
	return text, err
}
