// Package access knows who a caller is and what they may do. Its users and its
// signing key are replicated records, so every node gives the same answers.
package access

import (
	"slices"

	"github.com/keelson-config/keelson/core"
)

// Role is a level of trust. Each includes the ones before it.
type Role string

// The roles.
const (
	Reader Role = "reader"
	Editor Role = "editor"
	Admin  Role = "admin"
)

var ranked = []Role{Reader, Editor, Admin}

// Everything is the scope that covers all documents.
const Everything = "*"

// Grant is a role on some documents.
type Grant struct {
	Role Role `json:"role"`
	// Scopes are NAMESPACE/DATAID, NAMESPACE/* or Everything.
	Scopes []string `json:"scopes"`
}

// Caller is someone whose credential has been verified.
type Caller struct {
	Name string
	Grant
}

// May reports whether the caller has a role on a document or, for NAMESPACE/*, on all of a namespace.
func (c *Caller) May(role Role, id core.DocID) bool {
	if slices.Index(ranked, c.Role) < slices.Index(ranked, role) {
		return false
	}
	return slices.ContainsFunc(c.Scopes, func(scope string) bool {
		return scope == Everything || scope == id.String() || scope == id.Namespace+"/"+core.AnyDataID
	})
}

// Require is May as an error.
func (c *Caller) Require(role Role, id core.DocID) error {
	if !c.May(role, id) {
		return core.Errorf(core.ErrForbidden, "%s does not have the role %s on %s", c.Name, role, id)
	}
	return nil
}
