package native

import (
	"github.com/keelson-config/keelson/transport/internal/web"
)

func replyOK(r *web.Request) error { return r.ReplyJSON(map[string]string{"status": "ok"}) }

func okUnless(r *web.Request, err error) error {
	if err != nil {
		return err
	}
	return replyOK(r)
}

func health(r *web.Request) error {
	if err := r.Center.Health(); err != nil {
		return err
	}
	return r.ReplyJSON(struct {
		Status  string `json:"status"`
		Cluster string `json:"cluster"`
	}{"ok", r.Center.ClusterID()})
}

func cluster(r *web.Request) error { return r.ReplyJSON(r.Center.Operator().Status(r.Ctx())) }

func removeNode(r *web.Request) error {
	return okUnless(r, r.Center.Operator().RemoveNode(r.Ctx(), accessRequest(r), r.Segment("id")))
}

func promoteNode(r *web.Request) error {
	return okUnless(r, r.Center.Operator().PromoteNode(r.Ctx(), accessRequest(r), r.Segment("id")))
}

func transferLeadership(r *web.Request) error {
	return okUnless(r, r.Center.Operator().TransferLeadership(r.Ctx(), accessRequest(r), r.Query.Get("to")))
}

func verify(r *web.Request) error {
	result, err := r.Center.Operator().Verify(r.Ctx(), r.Caller)
	if err != nil {
		return err
	}
	return r.ReplyJSON(result)
}
