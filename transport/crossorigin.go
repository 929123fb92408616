package transport

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/keelson-config/keelson/core"
)

// crossOriginCheck refuses logins and writes from pages of other origins than those listed. CORS alone would
// only hide the reply: a form still posts, with any Basic credentials that the browser remembers.
func crossOriginCheck(origins []string) func(*http.Request) error {
	protection := http.NewCrossOriginProtection()
	named := slices.DeleteFunc(slices.Clone(origins), func(origin string) bool { return origin == "*" })
	isNamed := cors.New(cors.Options{AllowedOrigins: named}).OriginAllowed
	return func(request *http.Request) error {
		if protection.Check(request) == nil || len(named) > 0 && isNamed(request) {
			return nil
		}
		// * lets any page bring a credential of its own, but not use the browser's.
		scheme, _, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		if len(named) < len(origins) && !strings.EqualFold(scheme, "Basic") {
			return nil
		}
		return core.Errorf(core.ErrForbidden,
			"a page of the origin %.200q may not log in or write here; if it should, name it in keelson.cors.origins",
			request.Header.Get("Origin"))
	}
}
