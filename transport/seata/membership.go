package seata

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/transport/internal/web"
)

func changeCluster(r *web.Request) error {
	values, err := required(r, "raftClusterStr")
	if err != nil {
		return err
	}
	addresses := strings.FieldsFunc(values[0], func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
	slices.Sort(addresses)
	addresses = slices.Compact(addresses)
	if err := r.Center.Operator().SetVoters(r.Ctx(), access.Request{Caller: r.Caller}, addresses); err != nil {
		return err
	}
	return r.ReplyJSON(map[string]any{"code": "200", "message": "success", "success": true})
}

// failChange reports a failed membership change as a failure, where Seata itself reports success.
func failChange(r *web.Request, err error) {
	status, described := r.Describe(err)
	answer := map[string]any{"code": strconv.Itoa(status), "message": described.Message, "success": false}
	if status != http.StatusUnauthorized && status != http.StatusForbidden {
		status = http.StatusOK
	}
	r.PureJSON(status, answer)
}
