package clientcmd

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/keelson-config/keelson/sdk"
)

const grantHelp = "A grant is ROLE=SCOPE,SCOPE. The role is reader, editor or admin, " +
	"and a scope is\nNAMESPACE/DATAID, NAMESPACE for all of one, or * for everything."

func userCommand() *cobra.Command {
	return group("user", "Manage the people who can log in", userListCommand(),
		userAddCommand(), userGrantCommand(), userPasswordCommand(),
		newCommand("rm NAME", "Delete a user", 1, 1, func(s *session, args []string) error {
			result, err := s.DeleteUser(s.ctx, args[0])
			return s.reportWrite("deleted the user "+args[0], result, err)
		}),
		newCommand("me", "Show who you are, and your grants", 0, 0, func(s *session, _ []string) error {
			me, err := s.Me(s.ctx)
			if err != nil {
				return err
			}
			return s.printTable(me, "NAME GRANTS", [][]any{{me.Name, grantsText(me.Grants...)}})
		}))
}

func parseGrants(texts []string) (grants []sdk.Grant, err error) {
	for _, text := range texts {
		role, scopes, found := strings.Cut(text, "=")
		if !found {
			return nil, fmt.Errorf("%q is not a grant such as editor=shop,billing/prod.yaml", text)
		}
		grants = append(grants, sdk.Grant{Role: role, Scopes: strings.Split(scopes, ",")})
	}
	return grants, nil
}

func grantsText(grants ...sdk.Grant) string {
	texts := make([]string, len(grants))
	for i, grant := range grants {
		texts[i] = grant.Role + "=" + strings.Join(grant.Scopes, ",")
	}
	return strings.Join(texts, " ")
}

func userListCommand() *cobra.Command {
	return newCommand("list", "List users", 0, 0, func(s *session, _ []string) error {
		users, err := s.Users(s.ctx)
		if err != nil {
			return err
		}
		var rows [][]any
		for _, user := range users {
			rows = append(rows, []any{user.Name, user.Created, grantsText(user.Grants...)})
		}
		return s.printTable(users, "NAME CREATED GRANTS", rows)
	})
}

// newPasswordFlag adds --password-file, and returns the way to get the password. At a terminal it is typed twice.
func newPasswordFlag(command *cobra.Command) func(*session) (string, error) {
	file := command.Flags().String("password-file", "", "`file` that holds the new password (default: standard input)")
	return func(s *session) (string, error) {
		password, err := s.secret("New password: ", *file)
		if err != nil || *file != "" || !term.IsTerminal(int(os.Stdin.Fd())) {
			return password, err
		}
		again, err := s.secret("Once more: ", "")
		if err == nil && again != password {
			err = errors.New("the two passwords differ, so nothing was changed")
		}
		return password, err
	}
}

func userAddCommand() *cobra.Command {
	var newPassword func(*session) (string, error)
	command := newCommand("add NAME GRANT...", "Create a user", 2, -1, func(s *session, args []string) error {
		grants, err := parseGrants(args[1:])
		if err != nil {
			return err
		}
		password, err := newPassword(s)
		if err != nil {
			return err
		}
		result, err := s.CreateUser(s.ctx, args[0], password, grants...)
		return s.reportWrite("created the user "+args[0], result, err)
	})
	newPassword = newPasswordFlag(command)
	command.Long, command.Example = "Create a user. "+grantHelp, "  keelson user add deployer editor=shop reader='*'"
	return command
}

func userGrantCommand() *cobra.Command {
	command := newCommand("grant NAME GRANT...", "Replace a user's grants", 2, -1,
		func(s *session, args []string) error {
			grants, err := parseGrants(args[1:])
			if err != nil {
				return err
			}
			result, err := s.SetGrants(s.ctx, args[0], grants...)
			return s.reportWrite("replaced the grants of "+args[0], result, err)
		})
	command.Long = "Replace a user's grants. " + grantHelp
	return command
}

func userPasswordCommand() *cobra.Command {
	var newPassword func(*session) (string, error)
	command := newCommand("passwd [NAME]", "Change your own password, or set another user's", 0, 1,
		func(s *session, args []string) (err error) {
			var old string
			if len(args) == 0 {
				if old, err = s.password("Old password: ", ""); err != nil {
					return err
				}
			}
			password, err := newPassword(s)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				result, err := s.ChangePassword(s.ctx, old, password)
				return s.reportWrite("changed your password and ended your logins", result, err)
			}
			result, err := s.SetPassword(s.ctx, args[0], password)
			return s.reportWrite("changed the password of "+args[0]+" and ended their logins", result, err)
		})
	newPassword = newPasswordFlag(command)
	command.Long = "Change your own password, or set another user's. " +
		"Without a terminal, your old one comes from KEELSON_PASSWORD."
	return command
}
