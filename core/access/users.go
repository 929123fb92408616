package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
)

// user is a stored user.
type user struct {
	PasswordHash string `json:"passwordHash"`
	// Stamp is new with each password, and is in every login made with it.
	Stamp   string    `json:"stamp"`
	Grants  []Grant   `json:"grants"`
	Created time.Time `json:"created"`
	// Regranted is set once the grants have changed.
	Regranted bool `json:"regranted,omitempty"`
}

// User is what may be shown of a user.
type User struct {
	Name    string    `json:"name"`
	Grants  []Grant   `json:"grants"`
	Created time.Time `json:"created"`
}

const (
	// maxPasswordSize is all that bcrypt reads.
	maxPasswordSize = 72
	// soundPasswordSize earns a warning below it, not a refusal: existing clients bring their own passwords.
	soundPasswordSize = 12
	maxGrants         = 100
)

// CheckUser says why a user cannot have this name and password, if they cannot.
func CheckUser(name, password string) error {
	// An e-mail address will do as a name, but a colon cannot travel in Basic credentials.
	if core.CheckName("user name", strings.NewReplacer("@", "_", "+", "_").Replace(name)) != nil || strings.Contains(name, ":") {
		return core.Errorf(core.ErrInvalid, "the user name %.300q is not 1 to 255 bytes of letters, digits and . _ - + @", name)
	}
	if len(password) > maxPasswordSize {
		return core.Errorf(core.ErrInvalid, "the password is %d bytes long; the limit is %d", len(password), maxPasswordSize)
	}
	return nil
}

func (a *Authority) user(name string) (found *user) {
	a.Store.Read(func(v core.View) { found = userIn(v, name) })
	return found
}

func userIn(v core.View, name string) *user {
	return core.DecodeRecord[user](v.Record(core.RecordID{Kind: userRecords, Name: name}))
}

// withPassword returns a new user without grants.
func (a *Authority) withPassword(ctx context.Context, name, password string) (user, error) {
	if password == "" {
		return user{}, core.Errorf(core.ErrInvalid, "the password is empty")
	}
	if err := CheckUser(name, password); err != nil {
		return user{}, err
	}
	var hash []byte
	err := a.hashing.pass(ctx, func() (err error) {
		hash, err = bcrypt.GenerateFromPassword([]byte(password), a.PasswordCost)
		return err
	})
	return user{PasswordHash: string(hash), Stamp: rand.Text(), Created: now()}, err
}

func (a *Authority) newSuperuser(ctx context.Context, name, password string) (user, error) {
	made, err := a.withPassword(ctx, name, password)
	made.Grants = operator.Grants
	return made, err
}

// Users lists all of them by name.
func (a *Authority) Users(caller *Caller) ([]User, error) {
	if err := caller.RequireSuperuser(); err != nil {
		return nil, err
	}
	var users []User
	a.Store.Read(func(v core.View) {
		for name, record := range v.Records(userRecords) {
			found := core.DecodeRecord[user](record)
			users = append(users, User{name, found.Grants, found.Created})
		}
	})
	slices.SortFunc(users, func(a, b User) int { return strings.Compare(a.Name, b.Name) })
	return users, nil
}

// UserChange creates or changes a user.
type UserChange struct {
	Name string
	// Create fails with core.ErrExists if the user exists. Without it, they must.
	Create bool
	// Password and Grants stay as they are if empty, but a new user needs both.
	Password string
	Grants   []Grant
}

// PutUser is for an admin of everything. A new password ends the user's logins.
func (a *Authority) PutUser(ctx context.Context, request Request, change UserChange) (core.Result, error) {
	if err := request.Caller.RequireSuperuser(); err != nil {
		return core.Result{}, err
	}
	return a.putUser(ctx, request, change, func(_ core.View, caller *Caller) error { return caller.RequireSuperuser() })
}

// ChangePassword is for a user who knows their old one.
func (a *Authority) ChangePassword(ctx context.Context, request Request, old, password string) (core.Result, error) {
	name := request.Caller.user
	if name == "" {
		return core.Result{}, request.Caller.Refusal("is not a user, and has no password")
	}
	proven, err := a.provePassword(name, old, request.Caller.Address)
	if errors.Is(err, errWrongPassword) {
		err = core.Errorf(core.ErrForbidden, "the old password is wrong")
	}
	if err != nil {
		return core.Result{}, err
	}
	return a.putUser(ctx, request, UserChange{Name: name, Password: password}, func(v core.View, _ *Caller) error {
		if current := userIn(v, name); current == nil || current.Stamp != proven.stamp {
			return errBadToken
		}
		return nil
	})
}

// ResetAdmin makes a user an admin of everything with this password, whatever they were.
// It is the way back in for an operator, and must be reachable only by starting a node.
func (a *Authority) ResetAdmin(ctx context.Context, name, password string) error {
	reset, err := a.newSuperuser(ctx, name, password)
	if err != nil {
		return err
	}
	_, err = a.Change(ctx, Request{Caller: operator}, nil, func(core.View, *Caller) (Event, []core.RecordOp, error) {
		return Event{Action: "user.reset", Target: name}, []core.RecordOp{core.PutRecord(userRecords, name, reset)}, nil
	})
	return err
}

func (a *Authority) putUser(ctx context.Context, request Request, change UserChange, allowed func(core.View, *Caller) error) (result core.Result, err error) {
	if change.Grants, err = checkUserChange(change); err != nil {
		return result, err
	}
	var fresh user
	var details []string
	if change.Password != "" {
		if fresh, err = a.withPassword(ctx, change.Name, change.Password); err != nil {
			return result, err
		}
		details = append(details, "a new password")
	}
	for _, grant := range change.Grants {
		details = append(details, grant.String())
	}
	key, err := a.signingKey()
	if err != nil {
		return result, err
	}
	// Sixteen bits tell two requests apart, and are no help in guessing the password from a receipt.
	parts := []string{"user", change.Name, fmt.Sprint(change.Create, details), hashSecret(key, request.IdempotencyKey+change.Password)[:4]}

	result, err = a.Change(ctx, request, parts, func(v core.View, caller *Caller) (Event, []core.RecordOp, error) {
		event, next := Event{Action: "user.create", Target: change.Name, Detail: strings.Join(details, "; ")}, fresh
		if err := allowed(v, caller); err != nil {
			return event, nil, err
		}
		switch current := userIn(v, change.Name); {
		case current != nil && change.Create:
			return event, nil, core.Errorf(core.ErrExists, "there is a user %s already", change.Name)
		case current == nil && !change.Create:
			return event, nil, noSuchUser(change.Name)
		case current != nil:
			event.Action, next = "user.change", *current
			next.PasswordHash, next.Stamp = cmp.Or(fresh.PasswordHash, next.PasswordHash), cmp.Or(fresh.Stamp, next.Stamp)
			next.Regranted = next.Regranted || change.Grants != nil
		}
		if change.Grants != nil {
			next.Grants = change.Grants
		}
		return event, []core.RecordOp{core.PutRecord(userRecords, change.Name, next)}, keepASuperuser(v, change.Name, next.Grants)
	})
	if err == nil && change.Password != "" && len(change.Password) < soundPasswordSize {
		result.Warnings = append(result.Warnings, fmt.Sprintf("a password of under %d characters is easy to guess", soundPasswordSize))
	}
	return result, err
}

func checkUserChange(change UserChange) (grants []Grant, err error) {
	switch {
	case change.Create && (change.Password == "" || len(change.Grants) == 0):
		return nil, core.Errorf(core.ErrInvalid, "a new user needs a password, a role and scopes")
	case change.Password == "" && len(change.Grants) == 0:
		return nil, core.Errorf(core.ErrInvalid, "give a new password, or a role and scopes")
	case len(change.Grants) > maxGrants:
		return nil, core.Errorf(core.ErrInvalid, "a user has at most %d grants", maxGrants)
	}
	for _, grant := range change.Grants {
		if grant, err = grant.checked(); err != nil {
			return nil, err
		}
		grants = append(grants, grant)
	}
	return grants, CheckUser(change.Name, change.Password)
}

// DeleteUser ends the user's logins. Tokens that they created stay.
func (a *Authority) DeleteUser(ctx context.Context, request Request, name string) (core.Result, error) {
	return a.Change(ctx, request, []string{"delete user", name}, func(v core.View, caller *Caller) (Event, []core.RecordOp, error) {
		err := caller.RequireSuperuser()
		if err == nil && userIn(v, name) == nil {
			err = noSuchUser(name)
		}
		return Event{Action: "user.delete", Target: name}, []core.RecordOp{core.RemoveRecord(userRecords, name)}, cmp.Or(err, keepASuperuser(v, name, nil))
	})
}

func noSuchUser(name string) error {
	return core.Errorf(core.ErrNotFound, "there is no user %.300q", name)
}

// keepASuperuser refuses to give a user grants that would leave nobody to administer the cluster.
func keepASuperuser(v core.View, name string, grants []Grant) error {
	super := func(grants []Grant) bool { return (&Caller{Grants: grants}).isSuperuser() }
	if current := userIn(v, name); current == nil || !super(current.Grants) || super(grants) {
		return nil
	}
	for other, record := range v.Records(userRecords) {
		if other != name && super(core.DecodeRecord[user](record).Grants) {
			return nil
		}
	}
	return core.Errorf(core.ErrRefused, "%s is the last user who is an admin of everything; make another one first", name)
}
