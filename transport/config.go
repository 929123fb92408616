package transport

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
)

const (
	configCacheSize = 128 << 20
	// gzipFrom is about where a reply stops fitting one packet.
	gzipFrom = 1400
)

type configKey struct {
	view, key string
	output    format.Output
	explain   bool
}

// rendering is a reply's ready bytes.
type rendering struct {
	contentType string
	body        []byte
	gzipped     func() []byte
}

func newConfigCache() *center.Cache[configKey, *rendering] {
	// The half is for the gzipped copy, if anyone asks for it.
	return center.NewCache(configCacheSize, func(key configKey, r *rendering) int { return len(key.view) + len(key.key) + len(r.body)*3/2 })
}

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func newRendering(contentType string, body []byte) *rendering {
	return &rendering{contentType, body, sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		writer := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		writer.Reset(&packed)
		_, _ = writer.Write(body) // a Buffer cannot fail
		writer.Close()
		return bytes.Clone(packed.Bytes())
	})}
}

var (
	varyByEncoding = []string{"Accept-Encoding"}
	gzipEncoding   = []string{"gzip"}
)

func (r request) replyRendering(ready *rendering) error {
	if len(ready.body) < gzipFrom {
		return r.replyBytes(ready.contentType, ready.body)
	}
	r.Writer.Header()["Vary"] = varyByEncoding
	if !acceptsGzip(r.GetHeader("Accept-Encoding")) {
		return r.replyBytes(ready.contentType, ready.body)
	}
	r.Writer.Header()["Content-Encoding"] = gzipEncoding
	return r.replyBytes(ready.contentType, ready.gzipped())
}

func acceptsGzip(accepted string) bool {
	for item := range strings.SplitSeq(accepted, ",") {
		if coding, weight, weighted := strings.Cut(item, ";"); strings.EqualFold(strings.TrimSpace(coding), "gzip") {
			quality, _ := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(weight), "q="), 32)
			return !weighted || quality > 0
		}
	}
	return false
}

func (s *Server) getConfig(r request) error {
	namespace := r.param("ns")
	if err := core.CheckNamespace(namespace); err != nil {
		return err
	}
	spec, err := center.ParseView(namespace + "/" + r.param("profiles"))
	if err != nil {
		return err
	}
	wanted := configKey{view: spec.Name, key: r.query.Get("key")}
	if wanted.output, err = format.OutputNamed(cmp.Or(r.query.Get("format"), string(format.AsJSON))); err != nil {
		return core.Errorf(core.ErrInvalid, "%v", err)
	}
	if wanted.explain, err = r.flag("explain"); err != nil {
		return err
	}
	if wanted.explain && wanted.output != format.AsJSON {
		return core.Errorf(core.ErrInvalid, "an explanation comes only as JSON")
	}
	view, err := s.center.View(r.caller, spec)
	if err != nil {
		return err
	}
	ready, err := s.configs.Get(wanted, view.Version, func() (*rendering, error) { return render(view, wanted) })
	if err != nil {
		return err
	}
	if answered, err := r.unmodified(view.Version); answered || err != nil {
		return err
	}
	return r.replyRendering(ready)
}

func render(view *center.View, wanted configKey) (*rendering, error) {
	if wanted.explain {
		return explain(view, wanted.key)
	}
	node, err := view.Lookup(wanted.key)
	if err != nil {
		return nil, err
	}
	text, err := node.Render(wanted.output)
	return newRendering(wanted.output.MediaType(), []byte(text)), core.ContentError(view.Name, err)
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

func explain(view *center.View, under string) (*rendering, error) {
	values, err := view.Merged()
	if err != nil {
		return nil, err
	}
	inputs := map[string]documentVersion{}
	for _, doc := range view.Documents {
		if doc != nil {
			inputs[doc.ID.String()] = versionOf(doc)
		}
	}
	keys := []explainedKey{}
	for _, origin := range values.Explain() {
		if rest, found := strings.CutPrefix(origin.Key, under); under != "" && (!found || rest != "" && rest[0] != '.' && rest[0] != '[') {
			continue
		}
		key := explainedKey{origin.Key, valueSource{origin.Value, inputs[origin.Input]}, origin.Removed, []valueSource{}}
		for _, lost := range slices.Backward(origin.Overrode) {
			key.Overrides = append(key.Overrides, valueSource{lost.Value, inputs[lost.Input]})
		}
		keys = append(keys, key)
	}
	return newRendering(jsonType, append(marshal(map[string]any{"version": view.Version, "keys": keys}), '\n')), nil
}
