package native

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/internal/errkind"
	"github.com/keelson-config/keelson/transport/internal/web"
)

func viewSpec(r *web.Request) (view.Spec, error) {
	return view.NewSpec(r.Segment("ns"), r.Segment("profiles"))
}

func getConfig(r *web.Request) error {
	spec, err := viewSpec(r)
	if err != nil {
		return err
	}
	output, err := format.OutputNamed(cmp.Or(r.Query.Get("format"), string(format.AsJSON)))
	if err != nil {
		return core.Errorf(core.ErrInvalid, "%v", err)
	}
	form := string(output)
	naming, err := namingOf(r, output)
	if err != nil {
		return err
	}
	if naming != format.UpperCase {
		form += " " + string(naming)
	}
	switch explained, err := r.Flag(explanation); {
	case err != nil:
		return err
	case explained && output != format.AsJSON:
		return core.Errorf(core.ErrInvalid, "an explanation comes only as JSON")
	case explained:
		form = explanation
	}
	preview, err := r.Flag("preview")
	if err != nil {
		return err
	}
	merged, err := r.Center.View(r.Caller, r.Client, spec)
	if err != nil {
		return err
	}
	wanted := merged.Key(form, r.Query.Get("key"))
	ready, err := r.Renderings.Get(wanted, merged.Version, func() (*web.Rendering, error) {
		return render(merged, wanted, output, naming)
	})
	if err != nil {
		return err
	}
	if !preview {
		r.Center.Clients().Served(r.Client, merged.Documents...)
	}
	for _, id := range merged.Candidates {
		header := r.Writer.Header()
		header["Keelson-Candidates"] = append(header["Keelson-Candidates"], strconv.FormatUint(id, 10))
	}
	if answered, err := r.Unmodified(merged.Version); answered || err != nil {
		return err
	}
	return r.ReplyRendering(ready)
}

const explanation = "explain"

func namingOf(r *web.Request, output format.Output) (format.Naming, error) {
	if !r.Query.Has("names") {
		return format.UpperCase, nil
	}
	naming, err := format.NamingNamed(r.Query.Get("names"))
	if err != nil {
		return "", core.Errorf(core.ErrInvalid, "%v", err)
	}
	if !output.HasVariables() {
		return "", core.Errorf(core.ErrInvalid, "names is for the formats env, dotenv and docker")
	}
	return naming, nil
}

func render(merged *view.View, wanted cache.Key, output format.Output, naming format.Naming) (*web.Rendering, error) {
	if wanted.Form == explanation {
		return explain(merged, wanted.Part)
	}
	node, err := merged.Lookup(wanted.Part)
	if err != nil {
		return nil, err
	}
	text, err := node.WithNaming(naming).Render(output)
	return web.NewRendering(output.MediaType(), []byte(text)), errkind.ContentError(merged.Name, err)
}

type valueSource struct {
	Value string `json:"value"`
	documentVersion
}

type explainedKey struct {
	Key string `json:"key"`
	valueSource
	// Removed means that the source took the key out of the view.
	Removed bool `json:"removed,omitempty"`
	// Overrides are the values that lost, the latest first.
	Overrides []valueSource `json:"overrides"`
}

func explain(merged *view.View, under string) (*web.Rendering, error) {
	values, err := merged.Merged()
	if err != nil {
		return nil, err
	}
	inputs := map[string]documentVersion{}
	for _, doc := range merged.Documents {
		if doc != nil {
			inputs[doc.ID.String()] = versionOf(doc)
		}
	}
	keys := []explainedKey{}
	for _, origin := range values.Explain() {
		rest, found := strings.CutPrefix(origin.Key, under)
		if under != "" && (!found || rest != "" && rest[0] != '.' && rest[0] != '[') {
			continue
		}
		source := valueSource{origin.Value, inputs[origin.Input]}
		key := explainedKey{origin.Key, source, origin.Removed, []valueSource{}}
		for _, lost := range slices.Backward(origin.Overrode) {
			key.Overrides = append(key.Overrides, valueSource{lost.Value, inputs[lost.Input]})
		}
		keys = append(keys, key)
	}
	body := web.Marshal(map[string]any{"version": merged.Version, "keys": keys})
	return web.NewRendering(web.JSONType, append(body, '\n')), nil
}
