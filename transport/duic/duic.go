// Package duic serves duic's clients, under /api. What duic calls a name is a namespace here.
package duic

import (
	_ "embed"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const holdTime = 30 * time.Second

// duic's own error codes. Any other is the HTTP status.
const (
	codeNoProfiles   = 999
	codeUnknown      = 1000
	codeCannotMerge  = 1005
	codeTooManyCalls = 1429
)

var errNoProfiles = errors.New("the list of profiles is empty")

//go:embed openapi.yaml
var description string

// Mount adds the routes.
func Mount(router gin.IRouter, site *web.Site) {
	api := web.Routes{Site: site, Router: router.Group("/api"), Fail: fail}
	api.Public(http.MethodGet, "/health", health)
	api.Public(http.MethodGet, "/oai.yml", func(r *web.Request) error {
		return r.ReplyText("application/yaml; charset=utf-8", description)
	})
	api.Open(http.MethodGet, "/v1/apps/:name/:profiles", withView(config))
	// These share one route, so that "states" and "watches" are still valid names wherever the path is unambiguous, as
	// in duic.
	api.Open(http.MethodGet, "/v1/apps/:name/:profiles/:key", func(r *web.Request) error {
		switch verb := r.Param("name"); verb {
		case "states", "watches":
			r.Params = gin.Params{{Key: "name", Value: r.Param("profiles")}, {Key: "profiles", Value: r.Param("key")}}
			if verb == "watches" {
				return web.SlowFailure(withView(watch))(r)
			}
			return withView(replyState)(r)
		}
		return withView(lookup)(r)
	})
	api.Open(http.MethodGet, "/v1/ssc/:name/:profiles", withView(sources))
}

func fail(r *web.Request, err error) {
	status, code, message := http.StatusBadRequest, codeNoProfiles, err.Error()
	if !errors.Is(err, errNoProfiles) {
		var described *core.Error
		status, described = r.Describe(err)
		code, message = status, described.Message
	}
	switch code {
	case http.StatusServiceUnavailable:
		r.HangUp() // duic's Go client takes any body for its configuration
	case http.StatusForbidden:
		// duic answers 401 to a token for another configuration, and keeps 403 for refused addresses.
		if errors.Is(err, core.ErrForbidden) {
			status, code = http.StatusUnauthorized, http.StatusUnauthorized
		}
	case http.StatusNotFound, http.StatusBadRequest:
		status, code = http.StatusBadRequest, codeUnknown
	case http.StatusUnprocessableEntity:
		status, code = http.StatusBadRequest, codeCannotMerge
	case http.StatusTooManyRequests:
		code = codeTooManyCalls
	}
	r.PureJSON(status, map[string]any{"code": code, "message": message})
}

func health(r *web.Request) error {
	if err := r.Center.Health(); err != nil {
		r.PureJSON(http.StatusServiceUnavailable, map[string]string{"status": "DOWN", "description": err.Error()})
		return nil
	}
	return r.ReplyJSON(map[string]string{"status": "UP"})
}

// withView finds the request's profiles, all of which must exist and be readable.
func withView(handle func(*web.Request, *view.View) error) web.Handler {
	return web.Identified("duic", func(r *web.Request) error {
		profiles := strings.FieldsFunc(r.Segment("profiles"), func(c rune) bool { return c == ',' })
		if len(profiles) == 0 {
			return errNoProfiles
		}
		spec, err := view.NewSpec(r.Segment("name"), strings.Join(profiles, ","))
		if err != nil {
			return err
		}
		spec.BlanksDelete = true
		merged, err := r.Center.View(r.Caller, r.Client, spec)
		if err == nil {
			err = merged.Complete()
		}
		if err != nil {
			return err
		}
		r.MarkStale()
		return handle(r, merged)
	})
}

// statePrefix tells our states from the ones that clients still hold from a duic server.
const statePrefix = "v"

func state(merged *view.View) string { return statePrefix + strconv.FormatUint(merged.Version, 10) }

func replyState(r *web.Request, merged *view.View) error {
	return r.ReplyJSON(map[string]string{"state": state(merged)})
}

func watch(r *web.Request, merged *view.View) error {
	held := r.Query.Get("state")
	digits, ours := strings.CutPrefix(held, statePrefix)
	version, err := strconv.ParseUint(digits, 10, 53)
	// A client that comes from a node further ahead must not be sent back to older values.
	ahead := ours && err == nil && version > r.Center.Revision() && (r.Center.Health() != nil || r.Linearize() != nil)

	watch, err := r.Center.Watch(r.Caller, r.Client, nil, []view.Spec{merged.Spec}, nil)
	if err != nil {
		return err
	}
	defer watch.Close()
	latest := held
	_, err = r.LongPoll(watch, holdTime, func(update *center.Update) bool {
		if len(update.Views) > 0 && (!ahead || update.Revision >= version) {
			latest = state(update.Views[0])
		}
		return latest != held
	})
	if err != nil {
		return err
	}
	return r.ReplyJSON(map[string]string{"state": latest})
}
