package native

import (
	"time"

	"github.com/keelson-config/keelson/transport/internal/web"
)

const maxLoginSize = 4096

func login(r *web.Request) error {
	var credentials struct {
		Username string `json:"username"`
		Password string `json:"password"`
	}
	if err := r.DecodeJSON(maxLoginSize, &credentials); err != nil {
		return err
	}
	token, expires, err := r.Center.Login(r.Ctx(), credentials.Username, credentials.Password, r.Address(), 0)
	if err != nil {
		return err
	}
	r.Header("Cache-Control", "no-store")
	return r.ReplyJSON(struct {
		Token   string    `json:"token"`
		Expires time.Time `json:"expires"`
	}{token, expires})
}
