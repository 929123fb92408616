// Package access knows who a caller is and what they may do. Users, tokens, document rules
// and the signing key are replicated records, so every node gives the same answers.
//
// An [Authority] turns credentials into a [Caller], decides who may read a document, and makes changes to
// access. No exported type is stored or sent as it is: the stored forms are in records.go, and the HTTP bodies
// belong to the transports.
package access

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
)

// Role is a level of trust. Each includes the ones before it.
type Role string

// The roles. An admin sets the rules and tokens of its scopes.
// An admin of Everything, a superuser, also manages users and the cluster.
const (
	Reader Role = "reader"
	Editor Role = "editor"
	Admin  Role = "admin"
)

var rolesByRank = []Role{Reader, Editor, Admin}

// Everything is the scope that covers all documents.
const Everything = "*"

const maxScopes = 1000

// Grant is a role on some documents.
type Grant struct {
	Role Role
	// Scopes are NAMESPACE/DATAID, NAMESPACE/* or Everything.
	Scopes []string
}

// normalized validates the grant, and returns it with */* written as * and a bare NAMESPACE as NAMESPACE/*.
func (g Grant) normalized() (Grant, error) {
	if !slices.Contains(rolesByRank, g.Role) {
		return g, core.Errorf(core.ErrInvalid, "the role is reader, editor or admin, not %.50q", g.Role)
	}
	if len(g.Scopes) == 0 || len(g.Scopes) > maxScopes {
		return g, core.Errorf(core.ErrInvalid,
			"a role takes 1 to %d scopes: NAMESPACE/DATAID, NAMESPACE/*, or * for everything", maxScopes)
	}
	g.Scopes = slices.Clone(g.Scopes)
	for i, scope := range g.Scopes {
		if scope == Everything || scope == "*/*" {
			g.Scopes[i] = Everything
			continue
		}
		if !strings.Contains(scope, "/") {
			g.Scopes[i] += "/" + core.AnyDataID
		}
		if _, err := core.ParseSelector(g.Scopes[i]); err != nil {
			return g, core.Errorf(core.ErrInvalid, "the scope %.300q: %v", scope, err)
		}
	}
	return g, nil
}

// covers reports whether a scope includes a document or another scope, given as its scopeID.
func covers(scope string, id core.DocID) bool {
	namespace, dataID, _ := strings.Cut(scope, "/")
	return scope == Everything || namespace == id.Namespace && (dataID == id.DataID || dataID == core.AnyDataID)
}

// scopeID splits a scope at its slash. Everything becomes DocID{"*", ""}, which only Everything covers.
func scopeID(scope string) core.DocID {
	namespace, dataID, _ := strings.Cut(scope, "/")
	return core.DocID{Namespace: namespace, DataID: dataID}
}

// Caller is whoever sent a request: a user, the holder of some tokens, or nobody.
type Caller struct {
	// Name is the user's name, token:NAME for a token, and empty for an anonymous caller.
	Name   string
	Grants []Grant
	// Address is the zero value if it is unknown. Every address rule then refuses the caller.
	Address netip.Addr

	credentials Credentials
	// user is the name of a user who logged in. token is the id of the first token otherwise.
	user, token string
	// issuer is the user who created that token. If a token creates
	// another token, the new one counts as created by the same user.
	issuer string
	// grantsChangedAt is the version of the user's record if their grants have ever been replaced, and otherwise 0.
	grantsChangedAt uint64
	// revision is the store's revision when the first credential was looked up.
	revision uint64
	// expires is when the first of the credentials expires, or zero if none does.
	expires time.Time
	// records are the user and token records that the grants came from.
	records []core.RecordID
}

// UpToDate reports whether the caller is still up to date in this state: nothing about access has changed since
// they were authenticated, and none of their credentials has expired.
func (c *Caller) UpToDate(v core.State) bool {
	return c == operator || serialVersion(v) <= c.revision && !expired(c.expires)
}

// expireBy brings the caller's expiry forward to a credential's, if that is earlier. Zero means never.
func (c *Caller) expireBy(expires time.Time) {
	if !expires.IsZero() && (c.expires.IsZero() || expires.Before(c.expires)) {
		c.expires = expires
	}
}

// Anonymous reports whether the caller brought no valid credential.
func (c *Caller) Anonymous() bool { return c.Name == "" }

// Identity tells callers apart, even tokens of the same name.
func (c *Caller) Identity() string { return c.Name + " " + c.token }

// IsUser reports whether the caller is a user, and not just the holder of a token.
func (c *Caller) IsUser() bool { return c.user != "" }

// Person returns who is responsible for the caller: the user, or whoever created the token.
func (c *Caller) Person() string { return cmp.Or(c.user, c.issuer) }

// May reports whether the caller has a role on a document or, for NAMESPACE/*, on all of a namespace.
// A read must also pass the document's rule: see Authority.MayRead.
func (c *Caller) May(role Role, id core.DocID) bool {
	return c.anyScope(role, func(scope string) bool { return covers(scope, id) })
}

// Reaches reports whether the caller has a role on anything in a namespace.
func (c *Caller) Reaches(namespace string) bool {
	return c.anyScope(Reader, func(scope string) bool {
		return scope == Everything || scopeID(scope).Namespace == namespace
	})
}

// Narrow replaces each NAMESPACE/* that the caller may not read in full with their scopes in that namespace.
// If there is nothing to replace, it returns selectors itself, not a copy.
func (c *Caller) Narrow(selectors []core.DocID) []core.DocID {
	partial := func(id core.DocID) bool { return id.DataID == core.AnyDataID && !c.May(Reader, id) }
	if !slices.ContainsFunc(selectors, partial) {
		return selectors
	}
	narrowed := slices.DeleteFunc(slices.Clone(selectors), partial)
	for _, grant := range c.Grants {
		for _, scope := range grant.Scopes {
			id := scopeID(scope)
			if slices.Contains(selectors, core.DocID{Namespace: id.Namespace, DataID: core.AnyDataID}) {
				narrowed = append(narrowed, id)
			}
		}
	}
	return narrowed
}

// anyScope reports whether the caller has at least this role on some scope that fits.
func (c *Caller) anyScope(role Role, fits func(scope string) bool) bool {
	return slices.ContainsFunc(c.Grants, func(grant Grant) bool {
		return slices.Index(rolesByRank, grant.Role) >= slices.Index(rolesByRank, role) &&
			slices.ContainsFunc(grant.Scopes, fits)
	})
}

// Require returns an error unless May is true.
func (c *Caller) Require(role Role, id core.DocID) error {
	if !c.May(role, id) {
		return c.Refusal("does not have the role %s on %s", role, id)
	}
	return nil
}

// RequireSuperuser returns an error unless the caller is an admin of everything.
func (c *Caller) RequireSuperuser() error {
	if !c.isSuperuser() {
		return c.Refusal("is not an admin of everything")
	}
	return nil
}

func (c *Caller) isSuperuser() bool { return c.May(Admin, scopeID(Everything)) }

// RequireLogin returns an error for an anonymous caller.
func (c *Caller) RequireLogin() error {
	if c.Anonymous() {
		return errNoCredential
	}
	return nil
}

// Refusal returns the error for a caller who lacks a right: core.ErrUnauthenticated if they are anonymous,
// and otherwise core.ErrForbidden. Its message is the caller's name followed by lack, which is a format.
func (c *Caller) Refusal(lack string, args ...any) error {
	if c.Anonymous() {
		return errNoCredential
	}
	return core.Errorf(core.ErrForbidden, "%s "+lack, append([]any{c.Name}, args...)...)
}

func (g Grant) String() string { return string(g.Role) + " on " + strings.Join(g.Scopes, ", ") }
