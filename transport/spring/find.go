package spring

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	sharedNamespace = "application"
	defaultProfile  = "default"
	maxNames        = 32
	// maxActive bounds the profiles that groups may bring.
	maxActive = 128
)

// request is what a client asks for.
type request struct {
	// name tells requests apart, in caches and in messages.
	name                   string
	applications, profiles []string
	label                  string
}

func parseRequest(r *web.Request, applicationList, profileList, label string) (request, error) {
	applications, err := names("application", applicationList)
	if err != nil {
		return request{}, err
	}
	profiles, err := names("profile", profileList)
	if err != nil {
		return request{}, err
	}
	asked := request{"spring " + applicationList + "/" + profileList, applications, profiles, label}
	return asked, r.Identify("spring")
}

// names reads a list with commas. Of a repeated name, the first counts.
func names(what, list string) ([]string, error) {
	var found []string
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if err := core.CheckName(what, name); err != nil {
			return nil, err
		}
		if !slices.Contains(found, name) {
			found = append(found, name)
		}
		if len(found) > maxNames {
			return nil, core.Errorf(core.ErrInvalid,
				"a request names at most %d of each of applications and profiles", maxNames)
		}
	}
	return found, nil
}

// spec lists the profiles from the lowest precedence to the highest. A later profile overrides an earlier one, and any
// profile overrides the default. Within a profile, the application's own document overrides the shared one.
func (q request) spec(active []string) view.Spec {
	spec := view.Spec{Name: q.name, Sparse: true, Namespaces: q.applications}
	for _, profile := range withFirst(defaultProfile, active) {
		for _, namespace := range withFirst(sharedNamespace, q.applications) {
			spec.Profiles = append(spec.Profiles, core.DocID{Namespace: namespace, DataID: profile})
		}
	}
	return spec
}

// withFirst returns the names with one of them moved, or added, to the front.
func withFirst(first string, rest []string) []string {
	others := slices.DeleteFunc(slices.Clone(rest), func(name string) bool { return name == first })
	return append([]string{first}, others...)
}

// documents are those that answer a request.
type documents struct {
	*view.View
	// active has the profiles that were asked for, and those that they bring.
	active []string
}

// find returns the request's documents, and notes that the client was served them.
func (s server) find(r *web.Request, q request) (documents, error) {
	found, err := s.resolve(r, q)
	if err == nil {
		r.MarkStale()
		r.Center.Clients().Served(r.Client, found.Documents...)
	}
	return found, err
}

// resolve finds the documents for the active profiles. Those documents may activate more profiles through groups, so
// it repeats until the set is stable. That takes a second round only if they declare groups, and a third only if they
// change meanwhile.
func (s server) resolve(r *web.Request, q request) (documents, error) {
	for active := q.profiles; ; {
		merged, err := r.Center.View(r.Caller, r.Client, q.spec(active))
		if err != nil {
			return documents{}, err
		}
		// A label names a Git branch. Keelson has just one, and serving it under any other name would mislead.
		if q.label != "" && q.label != "main" && q.label != "master" {
			return documents{}, core.Errorf(core.ErrNotFound,
				"there is no label %.100q; leave it out, or use main or master", q.label)
		}
		declared, err := s.activeProfiles(r, merged, q.profiles)
		if err != nil || slices.Equal(declared, active) {
			return documents{merged, active}, err
		}
		active = declared
	}
}

func (s server) activeProfiles(r *web.Request, merged *view.View, asked []string) ([]string, error) {
	// This is Spring Boot's first request, from which it learns the groups itself.
	if strings.EqualFold(asked[0], defaultProfile) {
		return asked, nil
	}
	var rules format.ProfileRules
	for _, doc := range merged.Documents {
		if view.ProfileOf(doc.ID).DataID != defaultProfile {
			break
		}
		own, err := s.rules.Get(cache.DocumentKey(doc, "", ""), doc.Version, func() (format.ProfileRules, error) {
			parsed, err := r.Center.Keys(doc)
			if err != nil {
				return format.ProfileRules{}, err
			}
			return parsed.ProfileRules(), nil
		})
		if err != nil {
			return nil, err
		}
		rules.Add(own)
	}
	active := rules.Active(asked)
	if len(active) > maxActive {
		return nil, core.Errorf(core.ErrBadContent,
			"%s: its groups activate over %d profiles; use fewer", merged.Name, maxActive)
	}
	return active, nil
}
