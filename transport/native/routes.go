// Package native is Keelson's own HTTP API, under /v1. openapi.yaml describes it, and [Mount] lists its routes.
package native

import (
	_ "embed"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/transport/internal/web"
)

//go:embed openapi.yaml
var description string

func describe(r *web.Request) error {
	return r.ReplyText("application/yaml; charset=utf-8", description)
}

// Mount adds the routes.
//
// A Public route ignores credentials, an Open one also admits anonymous readers of public documents, and a Private
// one needs a credential. The wrapper around each handler, from policies.go, lists its query parameters and says how
// fresh a read must be: editing reads are linearizable, and those of applications come from this node's memory.
func Mount(router gin.IRouter, site *web.Site) {
	const get, put, post, del = http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete
	v1 := web.Routes{Site: site, Router: router.Group("/v1"), Fail: web.FailWithProblem}

	v1.Public(post, "/login", login)
	v1.Public(get, "/health", parameterless(health))
	v1.Public(get, "/health/live", parameterless(replyOK))
	v1.Private(get, "/cluster", parameterless(cluster))
	v1.Private(del, "/cluster/nodes/:id", writing(web.Bodiless(removeNode)))
	v1.Private(post, "/cluster/nodes/:id/promote", writing(web.Bodiless(promoteNode)))
	v1.Private(post, "/cluster/transfer", writing(web.Bodiless(transferLeadership), "to"))
	v1.Private(post, "/cluster/verify", verify)
	v1.Private(get, "/backup", editing(newBackups().send))
	v1.Private(get, "/openapi.yaml", parameterless(describe))

	v1.Open(get, "/config/:ns/:profiles",
		applications(identified(getConfig), "format", "names", "key", "explain", "preview", "stable"))
	v1.Open(get, "/watch", applications(identified(newChangeCache().watch), "doc", "view", "after", "wait", "stable"))

	v1.Private(get, "/docs", editing(listNamespaces, "after", "limit", "deleted"))
	v1.Private(get, "/docs/:ns", editing(withRevision(listDocuments), "after", "limit", "deleted"))
	v1.Open(get, "/docs/:ns/:id", editing(getDocument, "version"))
	v1.Private(put, "/docs/:ns/:id", publishing(putDocument, "format", "charset"))
	v1.Private(del, "/docs/:ns/:id", publishing(web.Bodiless(deleteDocument)))
	v1.Open(get, "/docs/:ns/:id/keys", editing(getKeys, "version", "parts"))
	v1.Open(get, "/docs/:ns/:id/keys/*key", editing(getKey, "version", "part"))
	v1.Private(put, "/docs/:ns/:id/keys/*key", publishing(putKey, "format", "charset", "part", "string"))
	v1.Private(del, "/docs/:ns/:id/keys/*key", publishing(web.Bodiless(deleteKey), "part"))
	v1.Private(get, "/docs/:ns/:id/history", editing(history))
	v1.Private(get, "/docs/:ns/:id/diff", editing(diff, "from", "to", "with"))
	v1.Private(get, "/docs/:ns/:id/blame", editing(blame, "key"))
	v1.Private(post, "/docs/:ns/:id/rollback", publishing(web.Bodiless(rollback), "version"))
	v1.Private(post, "/docs/:ns/:id/clone", publishing(web.Bodiless(clone), "version", "to"))
	v1.Private(post, "/docs/:ns/:id/draft", writing(tryDraft))
	v1.Private(post, "/txn", publishing(unconditional(transact)))
	v1.Private(get, "/search", editing(search, "q", "namespace", "after", "limit"))

	v1.Private(get, "/schemas", editing(listSchemas))
	for _, path := range []string{"/docs/:ns/:id/schema", "/config/:ns/:profiles/schema"} {
		v1.Private(get, path, editing(withTarget(getSchema)))
		v1.Private(put, path, conditional(withTarget(putSchema), "charset"))
		v1.Private(del, path, conditional(web.Bodiless(withTarget(deleteSchema))))
	}
	v1.Private(get, "/docs/:ns/:id/clients", applications(listClients))
	v1.Private(get, "/config/:ns/:profiles/clients", applications(listViewClients))
	v1.Private(post, "/reports", writing(web.Identified(protocol, takeReports)))
	v1.Private(get, "/rollouts", editing(listRollouts))
	v1.Private(get, "/docs/:ns/:id/rollout", editing(getRollout))
	v1.Private(post, "/docs/:ns/:id/rollout", publishing(startRollout))
	v1.Private(post, "/docs/:ns/:id/rollout/widen", stepping(widenRollout))
	v1.Private(post, "/docs/:ns/:id/rollout/promote", web.Bodiless(stepping(promoteRollout)))
	v1.Private(post, "/docs/:ns/:id/rollout/abort", stepping(abortRollout))
	v1.Private(get, "/review", editing(listReviewed))
	v1.Private(put, "/review/:ns", writing(putReview))
	v1.Private(get, "/proposals", editing(listProposals))
	v1.Private(get, "/proposals/:id", editing(getProposal))
	v1.Private(post, "/proposals/:id/approve", deciding((*release.Reviews).Approve))
	v1.Private(post, "/proposals/:id/decline", deciding((*release.Reviews).Decline))
	v1.Private(post, "/proposals/:id/renew", deciding((*release.Reviews).Renew))

	v1.Private(get, "/docs/:ns/:id/access", editing(getRule))
	v1.Private(put, "/docs/:ns/:id/access", writing(putRule))
	v1.Private(get, "/rules", editing(listRules))
	v1.Private(get, "/me", parameterless(me))
	v1.Private(put, "/me/password", writing(changePassword))
	v1.Private(get, "/users", editing(listUsers))
	v1.Private(post, "/users", writing(putUser))
	v1.Private(http.MethodPatch, "/users/:name", writing(putUser))
	v1.Private(del, "/users/:name", writing(web.Bodiless(deleteUser)))
	v1.Private(get, "/tokens", editing(listTokens))
	v1.Private(post, "/tokens", writing(createToken))
	v1.Private(del, "/tokens/:id", writing(web.Bodiless(revokeToken)))
	v1.Private(get, "/audit", editing(audit, "after", "limit"))

	root := web.Routes{Site: site, Router: router, Fail: web.FailWithProblem}
	root.Private(get, "/metrics", exposeMetrics)
	root.Private(get, "/debug/pprof/:profile", profile)
}
