package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

// Explain adds the cure to a failure that has a usual one. Keys and names in it cannot steer a terminal.
func Explain(err error) string { return visible(withCure(err)) }

func withCure(err error) string {
	_, named := os.LookupEnv("KEELSON_TOKEN")
	failure, fromSDK := errors.AsType[*sdk.Error](err)
	switch {
	case errors.Is(err, context.Canceled) && !fromSDK:
		return "interrupted"
	case strings.HasSuffix(err.Error(), format.CharsetCure):
		return err.Error() + ", as in --charset iso-8859-1"
	case !fromSDK:
	case failure.Code == sdk.ErrUnauthenticated && errors.Is(err, errLoginFailed):
	case failure.Code == sdk.ErrUnauthenticated && named:
		return "the token in KEELSON_TOKEN is empty, or not valid for this cluster, or has ended; " +
			"replace it, or unset it and run `keelson login`"
	case failure.Code == sdk.ErrUnauthenticated:
		return "not logged in here, or the login has ended; run `keelson login`, or set KEELSON_TOKEN"
	case failure.Code == sdk.ErrSchema:
		return violationLines(failure, err.Error()) + "\nChange the content, " +
			"or the schema, which `keelson schema get " + schemaOwner(failure) + "` prints"
	case failure.Code == sdk.ErrRolloutInProgress:
		return err.Error() + ", with `keelson rollout promote` or `keelson rollout abort`"
	case failure.Code == sdk.ErrUnexpected && failure.Status == http.StatusBadRequest:
		return err.Error() + "; if the node speaks HTTPS, write https:// before it"
	case failure.Code == sdk.ErrUnavailable && failure.Status == 0 && strings.Contains(failure.Detail, "x509:"):
		return err.Error() + "; SSL_CERT_FILE can name a private certificate authority"
	case failure.Code == sdk.ErrUnavailable && strings.Contains(failure.Detail, http.ErrSchemeMismatch.Error()):
		return err.Error() + "; the node does not speak HTTPS, so use http:// in its address"
	case failure.Code == sdk.ErrUnavailable && failure.Status == 0:
		return err.Error() + "; start a node with `keelson serve`, or name one with --addr or KEELSON_ADDR"
	case failure.Code == sdk.ErrUnavailable:
		return err.Error() + "; `get`, `ls` and `backup` can do without a leader, with --local"
	}
	return err.Error()
}

// firstName finds the document or view that a schema's refusal names first, which is the schema's own.
var firstName = regexp.MustCompile(`(the view )?(\S+/\S*[^\s,])`)

// schemaOwner returns the arguments of `schema get` for the schema that refused a write.
func schemaOwner(failure *sdk.Error) string {
	switch found := firstName.FindStringSubmatch(failure.Detail); {
	case found == nil:
		return "DOC"
	case found[1] != "" && !namesView(found[2]):
		return "--view " + found[2]
	default:
		return found[2]
	}
}

// withListHint tells where to look for what was not found.
func withListHint(err error, hint string) error {
	if errors.Is(err, sdk.ErrNotFound) {
		return fmt.Errorf("%w; %s", err, hint)
	}
	return err
}

// violationLines puts each violation on a line of its own, in the place of the few that the message tells of.
func violationLines(failure *sdk.Error, message string) string {
	var lines strings.Builder
	if subject, _, found := strings.Cut(message, "its schema: "); found && len(failure.Violations) > 0 {
		message = subject + "its schema:"
	}
	lines.WriteString(message)
	for _, violation := range failure.Violations {
		place := violation.Document
		if violation.Line > 0 {
			place += fmt.Sprint(":", violation.Line)
		}
		fmt.Fprintf(&lines, "\n  %s: %s %s (%s)",
			place, oneLine(cmp.Or(violation.Key, "the whole")), oneLine(violation.Problem), violation.Rule)
	}
	return lines.String()
}
