package native

import (
	"cmp"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

type txnOp struct {
	Op        string        `json:"op"`
	Namespace string        `json:"namespace"`
	DataID    string        `json:"dataId"`
	Content   *string       `json:"content"`
	Format    format.Format `json:"format"`
	IfVersion *uint64       `json:"ifVersion"`
}

func transact(r *web.Request) error {
	var body struct {
		Ops     []txnOp `json:"ops"`
		Message string  `json:"message"`
	}
	// JSON's escapes of text outside ASCII take up to three times its bytes.
	limits := r.Center.Limits()
	if err := r.DecodeJSON(3*limits.WriteSize+limits.WriteDocuments*(6*core.MaxNameSize), &body); err != nil {
		return err
	}
	change, err := changeOf(r)
	if err != nil {
		return err
	}
	change.Message = cmp.Or(body.Message, change.Message)
	for i, given := range body.Ops {
		op := core.Op{ID: core.DocID{Namespace: given.Namespace, DataID: given.DataID}, Format: given.Format}
		switch {
		case given.Op == "put" && given.Content != nil:
			op.Kind, op.Text = core.PutText, *given.Content
		case given.Op == "put":
			return core.Errorf(core.ErrInvalid,
				`ops[%d] is a put without content; for an empty document, send "content": ""`, i)
		case given.Op == "delete":
			op.Kind = core.DeleteDocument
		default:
			return core.Errorf(core.ErrInvalid, `ops[%d].op is "put" or "delete", not %.50q`, i, given.Op)
		}
		if given.IfVersion != nil {
			op.If = core.IfVersion(*given.IfVersion)
		}
		change.Ops = append(change.Ops, op)
	}
	return published(r)(r.Center.Publish(r.Ctx(), r.Caller, change))
}
