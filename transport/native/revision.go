package native

import (
	"strconv"

	"github.com/keelson-config/keelson/transport/internal/web"
)

// withRevision names a revision that the reply is no older than. A watch from it misses nothing, and need not send every text first.
func withRevision(handle web.Handler) web.Handler {
	return func(r *web.Request) error {
		r.Header("Keelson-Revision", strconv.FormatUint(r.Center.Revision(), 10))
		return handle(r)
	}
}
