package spring

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
	"github.com/keelson-config/keelson/transport/internal/web"
)

var fileForms = map[string]format.Output{
	".yml": format.AsYAML, ".yaml": format.AsYAML, ".properties": format.AsProperties, ".json": format.AsJSON,
}

// separator finds the = of a line of properties, past any that are escaped in its key.
var separator = regexp.MustCompile(`(?m)^((?:\\.|[^=\\\n])*)=`)

// mergedFile answers APPLICATION-PROFILES.SUFFIX.
func (s server) mergedFile(r *web.Request, file, label string) error {
	output := fileForms[path.Ext(file)]
	application, profiles := splitFileName(r, strings.TrimSuffix(file, path.Ext(file)))
	if output == "" || application == "" {
		return core.Errorf(core.ErrNotFound,
			"ask for /spring/APPLICATION/PROFILES, or /spring/APPLICATION-PROFILES with .yml, .properties or .json")
	}
	asked, err := parseRequest(r, application, profiles, label)
	if err != nil {
		return err
	}
	found, err := s.find(r, asked)
	if err != nil {
		return err
	}
	resolve := true
	if r.Query.Has("resolvePlaceholders") {
		if resolve, err = r.Flag("resolvePlaceholders"); err != nil {
			return err
		}
	}
	key := found.Key(string(output), strconv.FormatBool(resolve))
	return r.ReplyRendered(key, found.Version, func() (*web.Rendering, error) {
		sources, err := found.sources(r, false)
		if err != nil {
			return nil, err
		}
		text, err := renderFile(sources, output, resolve)
		contentType := web.TextType
		if output == format.AsJSON {
			contentType = web.JSONType
		}
		return web.NewRendering(contentType, []byte(text)), errkind.ContentError(found.Name, err)
	})
}

// splitFileName finds where the application's name ends, since both it and a profile may have hyphens.
// It takes the longest name that has a document, and failing all, splits at the last hyphen.
// Only what the caller may read counts, so the choice reveals nothing of other documents.
func splitFileName(r *web.Request, stem string) (application, profiles string) {
	type reading struct{ application, profiles string }
	readings := []reading{{stem, defaultProfile}}
	for at := len(stem) - 1; at >= 0 && len(readings) <= maxNames; at-- {
		if stem[at] == '-' {
			readings = append(readings, reading{stem[:at], stem[at+1:]})
		}
	}
	has := func(applications, profiles string) bool {
		namespace := applications[strings.LastIndexByte(applications, ',')+1:]
		return slices.ContainsFunc(strings.SplitN(profiles, ",", maxNames), func(profile string) bool {
			return r.Center.HasProfile(r.Caller, core.DocID{Namespace: namespace, DataID: profile})
		})
	}
	// NAME-PROFILE is how Spring reads it, so that document goes before an application with the whole name.
	if len(readings) > 1 && has(readings[1].application, readings[1].profiles) {
		return readings[1].application, readings[1].profiles
	}
	for _, one := range readings {
		if has(one.application, one.profiles) || has(one.application, defaultProfile) {
			return one.application, one.profiles
		}
	}
	for _, one := range slices.Backward(readings[1:]) {
		if first, _, _ := strings.Cut(one.profiles, ","); has(sharedNamespace, first) {
			return one.application, one.profiles
		}
	}
	if len(readings) == 1 {
		return "", ""
	}
	return readings[1].application, readings[1].profiles
}

func renderFile(sources []source, output format.Output, resolve bool) (string, error) {
	merged := overlay(sources)
	if resolve {
		values := newPlaceholders(sources)
		for i, property := range merged {
			if property.Value.Kind() == format.String {
				merged[i].Value = format.StringNode(values.resolve(property.Value.Value()))
			}
		}
		if values.err != nil {
			return "", values.err
		}
	}
	text, err := format.Nest(merged).Render(output)
	if output == format.AsProperties {
		text = separator.ReplaceAllString(text, "$1: ")
	}
	return text, err
}

// overlay merges as a Config Server does: key by key, except that all keys with the same
// text before their first bracket are one list, which comes whole from the strongest source.
func overlay(sources []source) (merged []format.Property) {
	strongest := map[string]int{}
	for i, source := range slices.Backward(sources) {
		for _, property := range source.properties {
			strongest[unitOf(property.Key)] = i
		}
	}
	// A key stands where it first appeared.
	position := map[string]int{}
	for i, source := range slices.Backward(sources) {
		for _, property := range source.properties {
			unit := unitOf(property.Key)
			if _, seen := position[unit]; !seen {
				position[unit] = len(position)
			}
			if strongest[unit] == i {
				merged = append(merged, property)
			}
		}
	}
	slices.SortStableFunc(merged, func(a, b format.Property) int {
		return position[unitOf(a.Key)] - position[unitOf(b.Key)]
	})
	return merged
}

// unitOf names what is overridden as one piece: the key itself, or the whole list that it is in.
func unitOf(key string) string {
	if open := strings.IndexByte(key, '['); open >= 0 {
		return key[:open+1]
	}
	return key
}
