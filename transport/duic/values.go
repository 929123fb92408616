package duic

import (
	"errors"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// booleans are the words, besides true and false, that YAML 1.1 reads as booleans. duic's clients expect that.
var booleans = map[string]string{
	"yes": "true", "Yes": "true", "YES": "true", "on": "true", "On": "true", "ON": "true",
	"no": "false", "No": "false", "NO": "false", "off": "false", "Off": "false", "OFF": "false",
}

func scalar(node format.Node) []byte {
	if text, plain := node.Plain(); plain && booleans[text] != "" {
		return []byte(booleans[text])
	}
	return web.AsIs(node)
}

func reply(r *web.Request, merged *view.View, form, part string, render func() ([]byte, error)) error {
	r.Center.Clients().Served(r.Client, merged.Documents...)
	return r.ReplyRendered(merged.Key(form, part), merged.Version, func() (*web.Rendering, error) {
		body, err := render()
		return web.NewRendering(web.JSONType, body), err
	})
}

func config(r *web.Request, merged *view.View) error {
	r.Writer.Header()["X-Duic-Config-State"] = []string{state(merged)}
	return reply(r, merged, "duic", "", func() ([]byte, error) {
		tree, err := merged.Lookup("")
		if err != nil {
			return nil, err
		}
		return web.AppendTree(nil, tree, scalar), nil
	})
}

func lookup(r *web.Request, merged *view.View) error {
	key := r.Segment("key")
	return reply(r, merged, "duic key", key, func() ([]byte, error) {
		node, err := merged.Lookup(key)
		switch {
		case errors.Is(err, core.ErrNotFound), err == nil && (strings.Contains(key, "[") || node.Kind() == format.Null):
			return []byte("{}"), nil
		case err != nil:
			return nil, err
		case node.Kind() == format.Map || node.Kind() == format.List:
			return web.AppendTree(nil, node, scalar), nil
		}
		return append(append([]byte(`{"value":`), scalar(node)...), '}'), nil
	})
}

// sources answers /ssc. It keeps the request's order, in which Spring lets the first profile win.
func sources(r *web.Request, merged *view.View) error {
	return reply(r, merged, "duic ssc", "", func() ([]byte, error) {
		listed := []web.PropertySource{}
		for i, doc := range merged.Documents {
			if doc == nil {
				continue
			}
			parsed, err := r.Center.Keys(doc)
			if err != nil {
				return nil, err
			}
			alone := []format.Input{{Name: doc.ID.String(), Document: parsed}}
			parts, err := format.MergeBlanksAsNulls(alone, merged.AskedProfiles())
			if err != nil {
				return nil, core.Errorf(core.ErrBadContent, "%v", err)
			}
			name := merged.Profiles[i].Namespace + "_" + merged.Profiles[i].DataID
			listed = append(listed, web.NewPropertySource(name, parts.Tree().Leaves(), sourceValue))
		}
		return web.Marshal(map[string]any{
			"name": r.Segment("name"), "profiles": merged.AskedProfiles(),
			"state": state(merged), "propertySources": listed,
		}), nil
	})
}

func sourceValue(leaf format.Node) []byte {
	if kind := leaf.Kind(); kind == format.Null || kind == format.List || kind == format.Map {
		return nil
	}
	return scalar(leaf)
}
