package clientcmd

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

func accessCommand() *cobra.Command {
	var wanted sdk.Rule
	command := newCommand("access DOC", "Show or change whether a document is public, and which addresses may read it",
		1, 1, func(s *session, args []string) error {
			rule, err := s.Rule(s.ctx, args[0])
			if err != nil {
				return err
			}
			public, allow := s.command.Flags().Changed("public"), s.command.Flags().Changed("allow")
			if !public && !allow {
				return s.printTable(rule, "PUBLIC ALLOW",
					[][]any{{rule.Public, cmp.Or(strings.Join(rule.Allow, ","), "any address")}})
			}
			if public {
				rule.Public = wanted.Public
			}
			if allow {
				rule.Allow = wanted.Allow
			}
			result, err := s.SetRule(s.ctx, args[0], rule)
			return s.reportWrite("set the rule of "+args[0], result, err)
		})
	command.Flags().BoolVar(&wanted.Public, "public", false, "let anyone read it; --public=false ends that")
	command.Flags().StringSliceVar(&wanted.Allow, "allow", nil,
		"the only `addresses`, ranges and CIDR blocks that may read it; --allow '' is any")
	return command
}

func auditCommand() *cobra.Command {
	var limit int
	command := newCommand("audit", "List changes to users, tokens and rules, newest first", 0, 0,
		func(s *session, _ []string) error {
			events, err := s.Audit(s.ctx, limit)
			if err != nil {
				return err
			}
			var rows [][]any
			for _, event := range events {
				rows = append(rows,
					[]any{event.Time, event.Actor, event.Address, event.Action, event.Target, event.Detail})
			}
			return s.printTable(events, "TIME WHO FROM ACTION TARGET DETAIL", rows)
		})
	command.Flags().IntVar(&limit, "limit", 100, "the most events to show, up to 10000")
	return command
}
