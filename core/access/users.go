package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/jsonrecord"
)

// account is all that is known of a user, including what must never be shown.
type account struct {
	passwordHash string
	// stamp is a random value that changes with the password. Each login token
	// carries it, so a new password invalidates the logins made with the old one.
	stamp   string
	grants  []Grant
	created time.Time
	// grantsChanged is set once the grants have been replaced. See VisibilityChanged.
	grantsChanged bool
}

// User is what may be shown of a user.
type User struct {
	Name    string
	Grants  []Grant
	Created time.Time
}

const (
	// maxPasswordSize is all that bcrypt reads.
	maxPasswordSize = 72
	// A password shorter than minStrongPasswordSize gets a warning. It is
	// not refused, because existing clients bring their own passwords.
	minStrongPasswordSize = 12
	maxGrants             = 100
)

// CheckUser returns an error if a user cannot have this name and password.
func CheckUser(name, password string) error {
	// A name may be an e-mail address. It may not hold a colon, which ends the name in Basic credentials.
	plain := strings.NewReplacer("@", "_", "+", "_").Replace(name)
	if core.CheckName("user name", plain) != nil || strings.Contains(name, ":") {
		return core.Errorf(core.ErrInvalid,
			"the user name %.300q is not 1 to 255 bytes of letters, digits and . _ - + @", name)
	}
	if len(password) > maxPasswordSize {
		return core.Errorf(core.ErrInvalid,
			"the password is %d bytes long; the limit is %d", len(password), maxPasswordSize)
	}
	return nil
}

// newAccount hashes the password, and returns an account without grants.
func (a *Authority) newAccount(ctx context.Context, name, password string) (account, error) {
	if password == "" {
		return account{}, core.Errorf(core.ErrInvalid, "the password is empty")
	}
	if err := CheckUser(name, password); err != nil {
		return account{}, err
	}
	var hash []byte
	err := a.hashing.run(ctx, func() (err error) {
		hash, err = bcrypt.GenerateFromPassword([]byte(password), a.PasswordCost)
		return err
	})
	return account{passwordHash: string(hash), stamp: rand.Text(), created: now()}, err
}

func (a *Authority) newSuperuser(ctx context.Context, name, password string) (account, error) {
	made, err := a.newAccount(ctx, name, password)
	made.grants = operator.Grants
	return made, err
}

// Users lists all users, sorted by name. The caller must be an admin of everything.
func (a *Authority) Users(caller *Caller) ([]User, error) {
	if err := caller.RequireSuperuser(); err != nil {
		return nil, err
	}
	var users []User
	a.Store.Read(func(v core.State) {
		for name, record := range v.Records(userRecords) {
			found := decodeAccount(record)
			users = append(users, User{Name: name, Grants: found.grants, Created: found.created})
		}
	})
	slices.SortFunc(users, func(a, b User) int { return strings.Compare(a.Name, b.Name) })
	return users, nil
}

// UserChange creates or changes a user.
type UserChange struct {
	Name string
	// Create fails with core.ErrExists if the user exists. Without Create, the user must exist.
	Create bool
	// Password and Grants stay as they are if empty, but a new user needs both.
	Password string
	Grants   []Grant
}

// PutUser creates or changes a user. The caller must be an admin of everything.
// A new password ends the user's logins.
func (a *Authority) PutUser(ctx context.Context, request Request, change UserChange) (core.Result, error) {
	if err := request.Caller.RequireSuperuser(); err != nil {
		return core.Result{}, err
	}
	return a.putUser(ctx, request, change, func(_ core.State, caller *Caller) error {
		return caller.RequireSuperuser()
	})
}

// ChangePassword sets the caller's own password, if they give the old one.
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
	return a.putUser(ctx, request, UserChange{Name: name, Password: password}, func(v core.State, _ *Caller) error {
		if current := readAccount(v, name); current == nil || current.stamp != proven.stamp {
			return errBadToken
		}
		return nil
	})
}

// ResetAdmin makes a user an admin of everything with this password, and creates the user if need be.
// It lets a locked-out operator back in. It checks no credential, so only the start of a node may call it.
func (a *Authority) ResetAdmin(ctx context.Context, name, password string) error {
	reset, err := a.newSuperuser(ctx, name, password)
	if err != nil {
		return err
	}
	plan := func(core.State, *Caller) (Event, []core.RecordOp, error) {
		return Event{Action: "user.reset", Target: name}, []core.RecordOp{accountOp(name, reset)}, nil
	}
	_, err = a.Change(ctx, Request{Caller: operator}, nil, plan)
	return err
}

// putUser makes the change if authorize accepts the caller, on the state that the change is planned on.
func (a *Authority) putUser(
	ctx context.Context, request Request, change UserChange, authorize func(core.State, *Caller) error,
) (result core.Result, err error) {
	if change.Grants, err = checkUserChange(change); err != nil {
		return result, err
	}
	var fresh account
	var details []string
	if change.Password != "" {
		if fresh, err = a.newAccount(ctx, change.Name, change.Password); err != nil {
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
	// A hash of the parts is stored with the idempotency key. Sixteen bits of the
	// password's hash tell two requests apart, and are too few to help anyone guess it.
	passwordBits := hashSecret(key, request.IdempotencyKey+change.Password)[:4]
	parts := []string{"user", change.Name, fmt.Sprint(change.Create, details), passwordBits}

	event := Event{Action: "user.change", Target: change.Name, Detail: strings.Join(details, "; ")}
	if change.Create {
		event.Action = "user.create"
	}
	result, err = a.Change(ctx, request, parts, func(v core.State, caller *Caller) (Event, []core.RecordOp, error) {
		if err := authorize(v, caller); err != nil {
			return event, nil, err
		}
		next, err := change.apply(readAccount(v, change.Name), fresh)
		if err != nil {
			return event, nil, err
		}
		if err := checkSuperuserRemains(v, change.Name, next.grants); err != nil {
			return event, nil, err
		}
		return event, []core.RecordOp{accountOp(change.Name, next)}, nil
	})
	if err == nil && change.Password != "" && len(change.Password) < minStrongPasswordSize {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("a password of under %d characters is easy to guess", minStrongPasswordSize))
	}
	return result, err
}

// apply returns the account after the change. current is nil if there is
// no such user, and fresh holds the hash of the new password, if there is one.
func (c UserChange) apply(current *account, fresh account) (account, error) {
	switch {
	case c.Create && current != nil:
		return account{}, core.Errorf(core.ErrExists, "there is a user %s already", c.Name)
	case c.Create:
		fresh.grants = c.Grants
		return fresh, nil
	case current == nil:
		return account{}, noSuchUser(c.Name)
	}
	next := *current
	if c.Password != "" {
		next.passwordHash, next.stamp = fresh.passwordHash, fresh.stamp
	}
	if c.Grants != nil {
		next.grants, next.grantsChanged = c.Grants, true
	}
	return next, nil
}

// checkUserChange validates the change, and returns its grants normalized.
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
		if grant, err = grant.normalized(); err != nil {
			return nil, err
		}
		grants = append(grants, grant)
	}
	return grants, CheckUser(change.Name, change.Password)
}

// DeleteUser removes a user, which ends their logins. Tokens that they created stay.
// The caller must be an admin of everything.
func (a *Authority) DeleteUser(ctx context.Context, request Request, name string) (core.Result, error) {
	event := Event{Action: "user.delete", Target: name}
	plan := func(v core.State, caller *Caller) (Event, []core.RecordOp, error) {
		if err := caller.RequireSuperuser(); err != nil {
			return event, nil, err
		}
		if readAccount(v, name) == nil {
			return event, nil, noSuchUser(name)
		}
		if err := checkSuperuserRemains(v, name, nil); err != nil {
			return event, nil, err
		}
		return event, []core.RecordOp{jsonrecord.Remove(userRecords, name)}, nil
	}
	return a.Change(ctx, request, []string{"delete user", name}, plan)
}

func noSuchUser(name string) error {
	return core.Errorf(core.ErrNotFound, "there is no user %.300q", name)
}

// checkSuperuserRemains refuses to give a user grants that would leave nobody to administer the cluster.
func checkSuperuserRemains(v core.State, name string, grants []Grant) error {
	super := func(grants []Grant) bool { return (&Caller{Grants: grants}).isSuperuser() }
	if current := readAccount(v, name); current == nil || !super(current.grants) || super(grants) {
		return nil
	}
	for other, record := range v.Records(userRecords) {
		if other != name && super(decodeAccount(record).grants) {
			return nil
		}
	}
	return core.Errorf(core.ErrRefused,
		"%s is the last user who is an admin of everything; make another one first", name)
}
