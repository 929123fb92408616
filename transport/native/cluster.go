package native

import (
	"github.com/keelson-config/keelson/transport/internal/web"
)

func health(r *web.Request) error {
	if err := r.Center.Health(); err != nil {
		return err
	}
	return r.ReplyJSON(map[string]string{"status": "ok"})
}

func cluster(r *web.Request) error { return r.ReplyJSON(r.Center.Status(r.Ctx())) }
