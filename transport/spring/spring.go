// Package spring serves Spring Cloud Config's clients, under /spring. An application is a namespace,
// the namespace "application" is shared by all, and the profile "default" is the document without one.
package spring

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	sharedNamespace = "application"
	defaultProfile  = "default"
	maxNames        = 32
)

// Mount adds the routes.
func Mount(router gin.IRouter, site *web.Site) {
	routes := web.Routes{Site: site, Router: router.Group("/spring"), Fail: web.FailWithProblem}
	routes.Open(http.MethodGet, "/:first", func(r *web.Request) error { return mergedFile(r, r.Segment("first"), "") })
	routes.Open(http.MethodGet, "/:first/:second", func(r *web.Request) error {
		if second := r.Segment("second"); fileForms[path.Ext(second)] != "" && strings.Contains(second, "-") {
			return mergedFile(r, second, r.Segment("first"))
		}
		return environment(r)
	})
	routes.Open(http.MethodGet, "/:first/:second/:label", environment)
}

// names reads a list with commas. Of a repeated name, the last counts.
func names(what, list string) ([]string, error) {
	var found []string
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if err := core.CheckName(what, name); err != nil {
			return nil, err
		}
		if found = append(slices.DeleteFunc(found, func(earlier string) bool { return earlier == name }), name); len(found) > maxNames {
			return nil, core.Errorf(core.ErrInvalid, "a request names at most %d of each of applications and profiles", maxNames)
		}
	}
	return found, nil
}

// findView lists the documents from the weakest to the strongest: a later profile outranks an earlier
// one and any outranks none, and at each level an application's own outranks the shared one.
func findView(r *web.Request, applicationList, profileList, label string) (*center.View, error) {
	applications, err := names("application", applicationList)
	profiles, badProfile := names("profile", profileList)
	if err = cmp.Or(err, badProfile, r.Identify("spring")); err != nil {
		return nil, err
	}
	spec := center.ViewSpec{Name: "spring " + applicationList + "/" + profileList, Sparse: true, Namespaces: applications, Asked: profiles}
	for _, profile := range behind(defaultProfile, profiles) {
		for _, namespace := range behind(sharedNamespace, applications) {
			spec.Profiles = append(spec.Profiles, core.DocID{Namespace: namespace, DataID: profile})
		}
	}
	view, err := r.Center.View(r.Caller, r.Client, spec)
	if err != nil {
		return nil, err
	}
	// A label picks a branch. Serving the only one for any other would pass it off as that branch.
	if label != "" && label != "main" && label != "master" {
		return nil, core.Errorf(core.ErrNotFound, "there is no label %.100q; leave it out, or use main or master", label)
	}
	r.MarkStale()
	r.Center.Served(r.Client, view.Documents...)
	return view, nil
}

// behind puts one name first, wherever else it stood.
func behind(first string, rest []string) []string {
	return append([]string{first}, slices.DeleteFunc(slices.Clone(rest), func(name string) bool { return name == first })...)
}

func environment(r *web.Request) error {
	application, label := r.Segment("first"), r.Segment("label")
	view, err := findView(r, application, r.Segment("second"), label)
	if err == nil && r.Query.Has("after") {
		view, err = awaitNewer(r, view)
	}
	if err != nil {
		return err
	}
	if view == nil {
		r.Status(http.StatusNotModified)
		return nil
	}
	return r.ReplyRendered(view.Key("environment", label), view.Version, func() (*web.Rendering, error) {
		body := struct {
			Name     string               `json:"name"`
			Profiles []string             `json:"profiles"`
			Label    *string              `json:"label"`
			Version  string               `json:"version"`
			State    *string              `json:"state"`
			Sources  []web.PropertySource `json:"propertySources"`
		}{Name: application, Profiles: view.Asked, Version: strconv.FormatUint(view.Version, 10), Sources: []web.PropertySource{}}
		if label != "" {
			body.Label = &label
		}
		// The earliest source wins.
		for i, doc := range slices.Backward(view.Documents) {
			if doc == nil {
				continue
			}
			name := doc.ID.Namespace
			if profile := view.Profiles[i].DataID; profile != defaultProfile {
				name += "-" + profile
			}
			source, err := r.PropertySource(name, doc, view.Asked, leaf)
			if err != nil {
				return nil, err
			}
			body.Sources = append(body.Sources, source)
		}
		return web.NewRendering(web.JSONType, web.Marshal(body)), nil
	})
}

// leaf writes null and an empty list as Spring does, so that they hide a weaker source's value.
func leaf(node format.Node) []byte {
	switch node.Kind() {
	case format.Map:
		return nil
	case format.Null, format.List:
		return []byte(`""`)
	}
	return web.AsIs(node)
}
