package native

import (
	"strconv"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	maxAccessRequestSize = 768 << 10
	maxLoginSize         = 4096
	auditPageSize        = 100
)

// These types are the API's JSON for the types of package access, which have no JSON form of their own.

type grantBody struct {
	Role   string   `json:"role"`
	Scopes []string `json:"scopes"`
}

func (b grantBody) grant() access.Grant {
	return access.Grant{Role: access.Role(b.Role), Scopes: b.Scopes}
}

func grantBodies(grants []access.Grant) (bodies []grantBody) {
	for _, grant := range grants {
		bodies = append(bodies, grantBody{Role: string(grant.Role), Scopes: grant.Scopes})
	}
	return bodies
}

type userBody struct {
	Name    string      `json:"name"`
	Grants  []grantBody `json:"grants"`
	Created time.Time   `json:"created"`
}

type tokenBody struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      string    `json:"role"`
	Scopes    []string  `json:"scopes"`
	Expires   time.Time `json:"expires,omitzero"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"createdBy"`
}

type accessRuleBody struct {
	Public bool     `json:"public"`
	Allow  []string `json:"allow"`
}

type documentRuleBody struct {
	Namespace string   `json:"namespace"`
	DataID    string   `json:"dataId"`
	Public    bool     `json:"public"`
	Allow     []string `json:"allow"`
}

type auditEventBody struct {
	Revision uint64    `json:"revision,omitempty"`
	Time     time.Time `json:"time"`
	Actor    string    `json:"actor"`
	Address  string    `json:"address,omitempty"`
	Action   string    `json:"action"`
	Target   string    `json:"target"`
	Detail   string    `json:"detail,omitempty"`
}

func accessRequest(r *web.Request) access.Request {
	return access.Request{Caller: r.Caller, IdempotencyKey: r.GetHeader("Idempotency-Key")}
}

func getRule(r *web.Request) error {
	rule, err := r.Center.Access().Rule(r.Caller, docID(r))
	if err != nil {
		return err
	}
	return r.ReplyJSON(accessRuleBody{Public: rule.Public, Allow: rule.Allow})
}

func listRules(r *web.Request) error {
	rules, err := r.Center.Access().Rules(r.Caller)
	if err != nil {
		return err
	}
	bodies := make([]documentRuleBody, len(rules))
	for i, rule := range rules {
		bodies[i] = documentRuleBody{
			Namespace: rule.Namespace, DataID: rule.DataID, Public: rule.Public, Allow: rule.Allow,
		}
	}
	return r.ReplyJSON(map[string]any{"rules": bodies})
}

func putRule(r *web.Request) error {
	var body accessRuleBody
	if err := r.DecodeJSON(maxAccessRequestSize, &body); err != nil {
		return err
	}
	rule := access.Rule{Public: body.Public, Allow: body.Allow}
	return written(r)(r.Center.SetRule(r.Ctx(), accessRequest(r), docID(r), rule))
}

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

func me(r *web.Request) error {
	return r.ReplyJSON(map[string]any{
		"name": r.Caller.Name, "grants": grantBodies(r.Caller.Grants), "address": r.Caller.Address,
	})
}

func changePassword(r *web.Request) error {
	var body struct {
		Old string `json:"old"`
		New string `json:"new"`
	}
	if err := r.DecodeJSON(maxLoginSize, &body); err != nil {
		return err
	}
	return written(r)(r.Center.Access().ChangePassword(r.Ctx(), accessRequest(r), body.Old, body.New))
}

func listUsers(r *web.Request) error {
	users, err := r.Center.Access().Users(r.Caller)
	if err != nil {
		return err
	}
	bodies := make([]userBody, len(users))
	for i, user := range users {
		bodies[i] = userBody{Name: user.Name, Grants: grantBodies(user.Grants), Created: user.Created}
	}
	return r.ReplyJSON(map[string]any{"users": bodies})
}

// putUser creates a user, or changes the one that the path names.
func putUser(r *web.Request) error {
	var body struct {
		Name     string `json:"name"`
		Password string `json:"password"`
		// Role and Scopes are a short way to give one grant, as for a token.
		Role   string      `json:"role"`
		Scopes []string    `json:"scopes"`
		Grants []grantBody `json:"grants"`
	}
	if err := r.DecodeJSON(maxAccessRequestSize, &body); err != nil {
		return err
	}
	change := access.UserChange{Name: r.Segment("name"), Password: body.Password}
	if change.Name == "" {
		change.Name, change.Create = body.Name, true
	} else if body.Name != "" && body.Name != change.Name {
		return core.Errorf(core.ErrInvalid, "a user cannot be renamed; create another")
	}
	if body.Role != "" || body.Scopes != nil {
		body.Grants = append(body.Grants, grantBody{Role: body.Role, Scopes: body.Scopes})
	} else if body.Grants != nil && len(body.Grants) == 0 {
		return core.Errorf(core.ErrInvalid, "a user keeps at least one grant; to take all away, delete the user")
	}
	for _, given := range body.Grants {
		change.Grants = append(change.Grants, given.grant())
	}
	result, err := r.Center.Access().PutUser(r.Ctx(), accessRequest(r), change)
	result.Warnings = append(result.Warnings, r.Center.WarnOfScopes(r.Caller, change.Grants...)...)
	return written(r)(result, err)
}

func deleteUser(r *web.Request) error {
	return written(r)(r.Center.Access().DeleteUser(r.Ctx(), accessRequest(r), r.Segment("name")))
}

func listTokens(r *web.Request) error {
	tokens, err := r.Center.Access().Tokens(r.Caller)
	if err != nil {
		return err
	}
	bodies := make([]tokenBody, len(tokens))
	for i, token := range tokens {
		bodies[i] = tokenBody{
			ID: token.ID, Name: token.Name, Role: string(token.Role), Scopes: token.Scopes,
			Expires: token.Expires, Created: token.Created, CreatedBy: token.CreatedBy,
		}
	}
	return r.ReplyJSON(map[string]any{"tokens": bodies})
}

func createToken(r *web.Request) (err error) {
	var body struct {
		Name     string    `json:"name"`
		Role     string    `json:"role"`
		Scopes   []string  `json:"scopes"`
		Secret   string    `json:"secret"`
		Expires  time.Time `json:"expires"`
		Lifetime string    `json:"lifetime"`
	}
	if err := r.DecodeJSON(maxAccessRequestSize, &body); err != nil {
		return err
	}
	grant := access.Grant{Role: access.Role(body.Role), Scopes: body.Scopes}
	asked := access.NewToken{Name: body.Name, Grant: grant, Secret: body.Secret, Expires: body.Expires}
	if body.Lifetime != "" {
		asked.Lifetime, err = time.ParseDuration(body.Lifetime)
		if err != nil || asked.Lifetime <= 0 {
			return core.Errorf(core.ErrInvalid,
				"lifetime takes a time with its unit, such as 720h; not %.50q", body.Lifetime)
		}
	}
	issued, err := r.Center.Access().CreateToken(r.Ctx(), accessRequest(r), asked)
	if err != nil {
		return err
	}
	r.Header("Cache-Control", "no-store")
	return r.ReplyJSON(struct {
		ID       string   `json:"id"`
		Token    string   `json:"token,omitempty"`
		Warnings []string `json:"warnings,omitempty"`
	}{issued.ID, issued.Secret, append(issued.Warnings, r.Center.WarnOfScopes(r.Caller, grant)...)})
}

func revokeToken(r *web.Request) error {
	return written(r)(r.Center.Access().RevokeToken(r.Ctx(), accessRequest(r), r.Segment("id")))
}

func audit(r *web.Request) error {
	page, err := r.Page(auditPageSize)
	if err != nil {
		return err
	}
	before, err := r.Positive("after")
	if err != nil {
		return err
	}
	events, more, err := r.Center.Access().Audit(r.Caller, before, page.Limit)
	if err != nil {
		return err
	}
	var trail struct {
		Events []auditEventBody `json:"events"`
		Next   string           `json:"next,omitempty"`
	}
	trail.Events = make([]auditEventBody, len(events))
	for i, event := range events {
		trail.Events[i] = auditEventBody{
			Revision: event.Revision, Time: event.Time, Actor: event.Actor, Address: event.Address,
			Action: event.Action, Target: event.Target, Detail: event.Detail,
		}
	}
	if more {
		trail.Next = strconv.FormatUint(trail.Events[len(trail.Events)-1].Revision, 10)
	}
	return r.ReplyJSON(trail)
}
