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

func accessRequest(r *web.Request) access.Request {
	return access.Request{Caller: r.Caller, IdempotencyKey: r.GetHeader("Idempotency-Key")}
}

func getRule(r *web.Request) error {
	rule, err := r.Center.Access().Rule(r.Caller, docID(r))
	if err != nil {
		return err
	}
	return r.ReplyJSON(rule)
}

func listRules(r *web.Request) error {
	rules, err := r.Center.Access().Rules(r.Caller)
	if err != nil {
		return err
	}
	return r.ReplyJSON(map[string]any{"rules": rules})
}

func putRule(r *web.Request) error {
	var rule access.Rule
	if err := r.DecodeJSON(maxAccessRequestSize, &rule); err != nil {
		return err
	}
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
	return r.ReplyJSON(map[string]any{"name": r.Caller.Name, "grants": r.Caller.Grants, "address": r.Caller.Address})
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
	return r.ReplyJSON(map[string]any{"users": users})
}

// putUser creates a user, or changes the one that the path names.
func putUser(r *web.Request) error {
	var body struct {
		Name     string `json:"name"`
		Password string `json:"password"`
		// One grant may stand here, as it does in a token.
		access.Grant
		Grants []access.Grant `json:"grants"`
	}
	if err := r.DecodeJSON(maxAccessRequestSize, &body); err != nil {
		return err
	}
	change := access.UserChange{Name: r.Segment("name"), Password: body.Password, Grants: body.Grants}
	if change.Create = change.Name == ""; change.Create {
		change.Name = body.Name
	} else if body.Name != "" && body.Name != change.Name {
		return core.Errorf(core.ErrInvalid, "a user cannot be renamed; create another")
	}
	if body.Role != "" || body.Scopes != nil {
		change.Grants = append(change.Grants, body.Grant)
	} else if body.Grants != nil && len(body.Grants) == 0 {
		return core.Errorf(core.ErrInvalid, "a user keeps at least one grant; to take all away, delete the user")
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
	return r.ReplyJSON(map[string]any{"tokens": tokens})
}

func createToken(r *web.Request) (err error) {
	var body struct {
		Name string `json:"name"`
		access.Grant
		Secret   string    `json:"secret"`
		Expires  time.Time `json:"expires"`
		Lifetime string    `json:"lifetime"`
	}
	if err := r.DecodeJSON(maxAccessRequestSize, &body); err != nil {
		return err
	}
	asked := access.NewToken{Name: body.Name, Grant: body.Grant, Secret: body.Secret, Expires: body.Expires}
	if body.Lifetime != "" {
		if asked.Lifetime, err = time.ParseDuration(body.Lifetime); err != nil || asked.Lifetime <= 0 {
			return core.Errorf(core.ErrInvalid, "lifetime takes a time with its unit, such as 720h; not %.50q", body.Lifetime)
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
	}{issued.ID, issued.Secret, append(issued.Warnings, r.Center.WarnOfScopes(r.Caller, body.Grant)...)})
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
	var trail struct {
		Events []access.Event `json:"events"`
		Next   string         `json:"next,omitempty"`
	}
	var more bool
	if trail.Events, more, err = r.Center.Access().Audit(r.Caller, before, page.Limit); err != nil {
		return err
	}
	if more {
		trail.Next = strconv.FormatUint(trail.Events[len(trail.Events)-1].Revision, 10)
	}
	return r.ReplyJSON(trail)
}
