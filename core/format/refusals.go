package format

import (
	"path"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/profile"
)

// Refusals lists why the document must not be published under a name, although it can be read:
// its readers would silently get something else than its author meant. Parse lets these pass,
// so that what is already stored stays readable.
func (d *Document) Refusals(name string) []*Error {
	refusals := slices.Clone(d.lint.refusals)
	if _, known := BySuffix(name); known {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	for _, p := range d.parts {
		if len(p.settings) == 0 {
			continue
		}
		values := profile.Values(p.settings)
		for _, setting := range p.settings {
			key := profile.Key{Name: setting.Name, Group: setting.Group}
			value := values[key]
			delete(values, key) // a list is judged once
			if problem := p.misplaced(setting.Name, value.Names(), name); problem != "" && len(refusals) < maxRefusals {
				refusals = append(refusals, d.body.Errorf(value.At, "%s", problem))
			}
		}
	}
	return refusals
}

// misplaced says why one of Spring Boot's settings would be ignored in this part of a profile's document, if it would.
func (p part) misplaced(setting string, names []string, profileName string) string {
	// These are read before any profile is known.
	// The last two are an application's own files, which are rendered and not served.
	isBase := slices.Contains([]string{"default", "application", "bootstrap"}, profileName)
	onlyItself := len(names) == 1 && (names[0] == profileName || names[0] == p.expression)
	switch {
	case len(names) == 0:
	case setting == profile.Import:
		return profile.Import + " has no effect in a served file; publish the imported file as a profile of its own, " +
			"and add that to a " + profile.Group + " in the document default, " +
			"or move the import to the application's own file"
	case setting == profile.Legacy && !p.legacy && !onlyItself:
		return profile.Legacy + " limits nothing here, and Spring Boot refuses it; " +
			"remove it, or write " + profile.OnProfile
	case setting == profile.Group && !always(p):
		return profile.Group + " has no effect in a part with a condition; move it to a part that has none"
	case setting == profile.Active || setting == profile.Default || setting == profile.Include:
		if (!isBase || !always(p)) && !onlyItself {
			return setting + " has no effect in a profile's own document or part; " +
				"in the document default, write " + profile.Group + ".PROFILE instead"
		}
	}
	return ""
}
