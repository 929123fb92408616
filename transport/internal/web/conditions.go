package web

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core"
)

// ETag is the entity tag of a version.
func ETag(version uint64) string { return `"` + strconv.FormatUint(version, 10) + `"` }

// Condition reads If-Match and If-None-Match. If-Match: "0" asks that the document not exist.
func (r *Request) Condition() (condition core.Condition, err error) {
	if condition.Match, err = r.versions("If-Match"); err != nil {
		return condition, err
	}
	if len(condition.Match) == 1 && condition.Match[0] == 0 {
		return core.IfVersion(0), nil
	}
	condition.NoneMatch, err = r.versions("If-None-Match")
	return condition, err
}

// versions parses the entity tags in a header. It also accepts weak tags, as proxies make them, and tags without
// quotes, as people type them.
func (r *Request) versions(header string) (versions []uint64, err error) {
	for _, line := range r.Request.Header[header] {
		for tag := range strings.SplitSeq(line, ",") {
			version := core.AnyVersion
			if tag = strings.TrimSpace(tag); tag != "*" {
				version, err = strconv.ParseUint(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`), 10, 53)
			}
			switch {
			case err == nil:
				versions = append(versions, version)
			case header == "If-Match" || !r.reads():
				return nil, core.Errorf(core.ErrInvalid,
					`%s takes a version, such as "12", or *; not %.50q`, header, tag)
			}
			err = nil // on a read, another server's tag simply does not match
		}
	}
	return versions, nil
}

func (r *Request) reads() bool {
	return r.Request.Method == http.MethodGet || r.Request.Method == http.MethodHead
}

// Unmodified sets the ETag of a read. If the caller already has that version, it answers 304.
func (r *Request) Unmodified(version uint64) (bool, error) {
	condition, err := r.Condition()
	if err != nil {
		return false, err
	}
	r.Writer.Header()["Etag"] = []string{ETag(version)}
	if !(core.Condition{Match: condition.Match}).Holds(true, version) {
		return false, core.Errorf(core.ErrVersionMismatch,
			"the version is %d, which is not what If-Match names", version)
	}
	if !condition.Holds(true, version) {
		r.Status(http.StatusNotModified)
		return true, nil
	}
	return false, nil
}
