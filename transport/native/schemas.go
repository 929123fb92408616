package native

import (
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/schema"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// withTarget serves both a document's schema and a view's.
func withTarget(handle func(*web.Request, release.SchemaTarget) error) web.Handler {
	return func(r *web.Request) error {
		if r.Param("profiles") == "" {
			return handle(r, release.SchemaTarget{Doc: docID(r)})
		}
		spec, err := viewSpec(r)
		if err != nil {
			return err
		}
		return handle(r, release.SchemaTarget{View: &spec})
	}
}

func getSchema(r *web.Request, target release.SchemaTarget) error {
	record, err := r.Center.Schemas().Get(r.Caller, target)
	if err != nil {
		return err
	}
	r.Header("Keelson-Format", string(format.JSON))
	if answered, err := r.Unmodified(record.Version); answered || err != nil {
		return err
	}
	return r.ReplyBytes(web.JSONType, record.Value)
}

func putSchema(r *web.Request, target release.SchemaTarget) error {
	text, err := r.Text("the schema", schema.MaxSize)
	if err != nil {
		return err
	}
	return setSchema(r, target, &text)
}

func deleteSchema(r *web.Request, target release.SchemaTarget) error {
	return setSchema(r, target, nil)
}

func setSchema(r *web.Request, target release.SchemaTarget, text *string) error {
	condition, err := r.Condition()
	if err != nil {
		return err
	}
	return written(r)(r.Center.Schemas().Set(r.Ctx(), accessRequest(r), target, condition, text))
}

func listSchemas(r *web.Request) error {
	return r.ReplyJSON(map[string]any{"schemas": r.Center.Schemas().List(r.Caller)})
}
