package clientcmd

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

func tokenCommand() *cobra.Command {
	return group("token", "Manage the tokens that programs use", tokenListCommand(), tokenCreateCommand(),
		newCommand("revoke ID", "Revoke a token, on every node and at once", 1, 1,
			func(s *session, args []string) error {
				result, err := s.RevokeToken(s.ctx, args[0])
				return s.reportWrite("revoked the token", result,
					withListHint(err, "`keelson token list` shows the ids"))
			}))
}

func tokenListCommand() *cobra.Command {
	return newCommand("list", "List the tokens that you administer", 0, 0, func(s *session, _ []string) error {
		tokens, err := s.Tokens(s.ctx)
		if err != nil {
			return err
		}
		var rows [][]any
		for _, token := range tokens {
			var expires any = token.Expires
			if token.Expires.IsZero() {
				expires = "never"
			}
			rows = append(rows, []any{token.ID, token.Name, token.CreatedBy, expires, grantsText(token.Grant)})
		}
		return s.printTable(tokens, "ID NAME BY EXPIRES GRANT", rows)
	})
}

func tokenCreateCommand() *cobra.Command {
	var lifetime, secretFile string
	command := newCommand("create NAME GRANT", "Create a token, and print it once", 2, 2,
		func(s *session, args []string) error {
			grants, err := parseGrants(args[1:])
			if err != nil {
				return err
			}
			token := sdk.Token{Name: args[0], Grant: grants[0]}
			if lifetime != "" {
				if token.Expires, err = expiryAfter(lifetime); err != nil {
					return err
				}
			}
			if secretFile != "" {
				if token.Secret, err = s.secret("", secretFile); err != nil {
					return err
				}
			}
			if token, err = s.CreateToken(s.ctx, token); err != nil {
				return err
			}
			if s.json {
				return s.printJSON(token)
			}
			s.sayWarnings(token.Warnings)
			s.say("created the token with the id %s; its secret cannot be shown again", token.ID)
			if secretFile != "" {
				return nil
			}
			return s.print(token.Secret + "\n")
		})
	command.Long, command.Example = "Create a token, and print it once. "+
		grantHelp, "  keelson token create checkout reader=shop --expires 90d"
	command.Flags().StringVar(&lifetime, "expires", "", "`time` until it expires, such as 12h or 90d (default: never)")
	command.Flags().StringVar(&secretFile, "secret-file", "",
		"adopt the secret in this `file`, or - for standard input, that existing clients already hold")
	return command
}

func expiryAfter(text string) (time.Time, error) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Now().AddDate(0, 0, int(days)), nil
		}
	}
	lifetime, err := time.ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--expires takes a time such as 12h or 90d, not %q", text)
	}
	return time.Now().Add(lifetime), nil
}
