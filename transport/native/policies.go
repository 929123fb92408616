package native

import (
	"slices"
	"strconv"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// writing wraps a write that takes no condition. known lists its query parameters.
func writing(handle web.Handler, known ...string) web.Handler {
	return conditional(unconditional(handle), known...)
}

// unconditional refuses If-Match and If-None-Match, because the caller would assume that they had been checked.
func unconditional(handle web.Handler) web.Handler {
	return func(r *web.Request) error {
		if r.GetHeader("If-Match")+r.GetHeader("If-None-Match") != "" {
			return core.Errorf(core.ErrInvalid,
				"this route takes no If-Match or If-None-Match, so nothing was changed; "+
					"a transaction has ifVersion, and a rollout's step ?rollout=")
		}
		return handle(r)
	}
}

// conditional wraps a write whose handler uses the request's Condition. It refuses an unknown parameter, because
// ignoring a misspelt one, such as ?dryRun or ?ifVersion=3, would do harm.
func conditional(handle web.Handler, known ...string) web.Handler {
	return func(r *web.Request) error {
		if err := checkParameters(r, known, ", so nothing was changed"); err != nil {
			return err
		}
		return handle(r)
	}
}

// parameterless is for a route that takes no parameter and has no consistency to choose.
func parameterless(handle web.Handler) web.Handler {
	return func(r *web.Request) error {
		if err := checkParameters(r, nil, ""); err != nil {
			return err
		}
		return handle(r)
	}
}

func checkParameters(r *web.Request, known []string, outcome string) error {
	if len(r.Query) == 0 {
		return nil
	}
	if err := checkCluster(r.Center.ClusterID(), r.Query["cluster"]); err != nil {
		return err
	}
	for name := range r.Query {
		if name != "cluster" && !slices.Contains(known, name) {
			return core.Errorf(core.ErrInvalid,
				"this route has no parameter %.50q%s; it takes %q", name, outcome, known)
		}
	}
	return nil
}

// editing wraps a read for people and tools that edit. It is linearizable unless ?consistency= says otherwise.
func editing(handle web.Handler, known ...string) web.Handler {
	return reading(center.ForEditors, handle, known)
}

// applications wraps a read for running applications. It comes from this node's memory unless ?consistency= says
// otherwise, so it works without a quorum.
func applications(handle web.Handler, known ...string) web.Handler {
	return reading(center.ForApplications, handle, known)
}

// reading applies the request's consistency. It refuses an unknown parameter, because the caller would assume that the
// answer reflects it.
func reading(byDefault center.Consistency, handle web.Handler, known []string) web.Handler {
	known = append(known, "consistency")
	return func(r *web.Request) error {
		if err := checkParameters(r, known, ""); err != nil {
			return err
		}
		consistency, err := center.ChooseConsistency(r.Query.Get("consistency"), byDefault)
		if err != nil {
			return err
		}
		if consistency == center.Local {
			r.MarkStale()
		} else if err := r.Linearize(); err != nil {
			return err
		}
		return handle(r)
	}
}

// publishing is conditional for a route that changes documents, and so also takes ?dry-run and ?propose.
func publishing(handle web.Handler, known ...string) web.Handler {
	return conditional(handle, append(known, "message", "dry-run", "propose")...)
}

// withRevision sets Keelson-Revision to a revision that the reply is at least as new as. A watch from it misses
// nothing, and need not send every text first.
func withRevision(handle web.Handler) web.Handler {
	return func(r *web.Request) error {
		r.Header("Keelson-Revision", strconv.FormatUint(r.Center.Revision(), 10))
		return handle(r)
	}
}
