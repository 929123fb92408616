package duic

import (
	"errors"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// booleans are the words, beside true and false, that YAML 1.1 types, and so duic's clients expect typed.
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

func reply(r *web.Request, view *center.View, form, part string, render func() ([]byte, error)) error {
	r.Center.Served(r.Client, view.Documents...)
	return r.ReplyRendered(view.Key(form, part), view.Version, func() (*web.Rendering, error) {
		body, err := render()
		return web.NewRendering(web.JSONType, body), err
	})
}

func config(r *web.Request, view *center.View) error {
	r.Writer.Header()["X-Duic-Config-State"] = []string{state(view)}
	return reply(r, view, "duic", "", func() ([]byte, error) {
		tree, err := view.Lookup("")
		if err != nil {
			return nil, err
		}
		return web.AppendTree(nil, tree, scalar), nil
	})
}

func lookup(r *web.Request, view *center.View) error {
	key := r.Segment("key")
	return reply(r, view, "duic key", key, func() ([]byte, error) {
		node, err := view.Lookup(key)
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
func sources(r *web.Request, view *center.View) error {
	return reply(r, view, "duic ssc", "", func() ([]byte, error) {
		listed := []web.PropertySource{}
		for i, doc := range view.Documents {
			if doc == nil {
				continue
			}
			parsed, err := r.Center.Keys(doc)
			if err != nil {
				return nil, err
			}
			parts, err := format.MergeBlanksAsNulls([]format.Input{{Name: doc.ID.String(), Document: parsed}}, view.AskedProfiles())
			if err != nil {
				return nil, core.Errorf(core.ErrBadContent, "%v", err)
			}
			listed = append(listed, web.NewPropertySource(view.Profiles[i].Namespace+"_"+view.Profiles[i].DataID, parts.Tree().Leaves(), sourceValue))
		}
		return web.Marshal(map[string]any{"name": r.Segment("name"), "profiles": view.AskedProfiles(), "state": state(view), "propertySources": listed}), nil
	})
}

func sourceValue(leaf format.Node) []byte {
	if kind := leaf.Kind(); kind == format.Null || kind == format.List || kind == format.Map {
		return nil
	}
	return scalar(leaf)
}
