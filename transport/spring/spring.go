// Package spring serves Spring Cloud Config's clients, under /spring. An application is a namespace,
// the namespace "application" is shared by all, and the profile "default" is the document without one.
package spring

import (
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// bootMediaType is what Spring Boot's own client accepts.
const bootMediaType = "application/vnd.spring-cloud.config-server"

type server struct {
	// rules spares a cached reply from parsing the documents that declare profile groups.
	rules *cache.Cache[format.ProfileRules]
}

// Mount adds the routes.
func Mount(router gin.IRouter, site *web.Site) {
	const rulesCacheSize = 8 << 20
	s := server{cache.New(rulesCacheSize, format.ProfileRules.Size)}
	routes := web.Routes{Site: site, Router: router.Group("/spring"), Fail: web.FailWithProblem}
	routes.Open(http.MethodGet, "/:first", func(r *web.Request) error {
		return s.mergedFile(r, r.Segment("first"), "")
	})
	routes.Open(http.MethodGet, "/:first/:second", func(r *web.Request) error {
		if second := r.Segment("second"); fileForms[path.Ext(second)] != "" && strings.Contains(second, "-") {
			return s.mergedFile(r, second, r.Segment("first"))
		}
		return s.environment(r)
	})
	routes.Open(http.MethodGet, "/:first/:second/:label", s.environment)
}

func (s server) environment(r *web.Request) error {
	asked, err := parseRequest(r, r.Segment("first"), r.Segment("second"), r.Segment("label"))
	if err != nil {
		return err
	}
	find := s.find
	if r.Query.Has("after") {
		find = s.awaitNewer
	}
	found, err := find(r, asked)
	if err != nil {
		return err
	}
	if found.View == nil {
		r.Status(http.StatusNotModified)
		return nil
	}
	// Only Spring Boot can tell which cloud platform it runs on. Other clients would apply such a part everywhere.
	form, isBoot := "environment", strings.Contains(r.GetHeader("Accept"), bootMediaType)
	if isBoot {
		form = "environment for Boot"
	}
	return r.ReplyRendered(found.Key(form, asked.label), found.Version, func() (*web.Rendering, error) {
		sources, err := found.sources(r, isBoot)
		if err != nil {
			return nil, err
		}
		body := struct {
			Name     string               `json:"name"`
			Profiles []string             `json:"profiles"`
			Label    *string              `json:"label"`
			Version  string               `json:"version"`
			State    *string              `json:"state"`
			Sources  []web.PropertySource `json:"propertySources"`
		}{
			Name: r.Segment("first"), Profiles: asked.profiles,
			Version: strconv.FormatUint(found.Version, 10), Sources: []web.PropertySource{},
		}
		if asked.label != "" {
			body.Label = &asked.label
		}
		for _, source := range sources {
			body.Sources = append(body.Sources, web.NewPropertySource(source.name, source.all, web.AsIs))
		}
		return web.NewRendering(web.JSONType, web.Marshal(body)), nil
	})
}
