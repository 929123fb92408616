package spring

import (
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// source is one part of one document. Spring Boot asks twice, first without its profiles, and keeps the first of two
// sources with the same name. So each part has a name of its own, which is the same in both answers. It also keeps its
// condition, so that the client can drop a part that only the first answer should have had.
type source struct {
	name       string
	properties []format.Property
}

func (s source) all(yield func(string, format.Node) bool) {
	for _, property := range s.properties {
		if !yield(property.Key, property.Value) {
			return
		}
	}
}

// sources lists the parts that apply, with the highest precedence first.
func (d documents) sources(r *web.Request, withCloudParts bool) (sources []source, err error) {
	taken := map[string]bool{}
	for _, doc := range d.Documents {
		if !doc.Format.HasKeys() {
			return nil, core.Errorf(core.ErrBadContent,
				"%s is %s, which has no keys; store it in another format", doc.ID, doc.Format.Title())
		}
		parsed, err := r.Center.Keys(doc)
		if err != nil {
			return nil, err
		}
		parts, err := parsed.SpringSources(d.active)
		if err != nil {
			return nil, err
		}
		name := sourceName(doc)
		if taken[name] {
			name += " (" + doc.ID.String() + ")"
		}
		taken[name] = true
		for _, part := range parts {
			if part.NeedsCloud && !withCloudParts {
				continue
			}
			if part.Number > 0 {
				sources = append(sources, source{fmt.Sprintf("%s (part %d)", name, part.Number), part.Properties})
			} else {
				sources = append(sources, source{name, part.Properties})
			}
		}
	}
	slices.Reverse(sources)
	return sources, nil
}

// sourceName puts a hyphen before the profile, which is how the client recognises a profile-specific source.
func sourceName(doc *core.Document) string {
	if profile := view.ProfileOf(doc.ID).DataID; profile != defaultProfile {
		return doc.ID.Namespace + "-" + profile
	}
	return doc.ID.Namespace
}
