package clientcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

// applicationFlags marks a command that reads as an application does: it is listed as a client, and may be a canary.
func applicationFlags(command *cobra.Command) *cobra.Command {
	command.Flags().String("client-name", "", "the `name` to be listed and picked for rollouts by (default: KEELSON_CLIENT_NAME, or HOST/keelson)")
	command.Flags().StringSlice("client-label", nil, "a `KEY=VALUE` to be picked for rollouts by (default: KEELSON_CLIENT_LABELS)")
	return command
}

// identify gives an application its name and labels. Other commands leave the variables alone.
func identify(command *cobra.Command, config *sdk.Config) {
	name, notAnApplication := command.Flags().GetString("client-name")
	if notAnApplication != nil {
		return
	}
	inherited := sdk.FromEnv()
	config.Name, config.Labels = cmp.Or(name, inherited.Name), inherited.Labels
	if command.Flags().Changed("client-label") {
		config.Labels, _ = command.Flags().GetStringSlice("client-label")
	}
}

func stableFlag(command *cobra.Command) {
	command.Flags().Bool("stable", false, "never take a rollout's candidate, and do not be listed as a client")
}

func (s *session) readOptions(options ...sdk.Option) []sdk.Option {
	if s.flag("stable") {
		return append(options, sdk.Stable())
	}
	return options
}

func clientsCommand() *cobra.Command {
	return newCommand("clients DOC", "List who runs a document, and what they made of it", 1, 1, func(s *session, args []string) error {
		holders, err := s.Clients(s.ctx, args[0])
		if err != nil {
			return err
		}
		s.warnIfIncomplete(holders)
		if len(holders.Clients) == 0 && !s.json {
			s.say("no client is watching %s, or has read it lately", args[0])
		}
		var rows [][]any
		for _, client := range holders.Clients {
			var seen any = client.Seen
			if client.Connected {
				seen = "connected"
			}
			version := fmt.Sprint(client.Version)
			if client.Canary {
				version += " (canary)"
			}
			rows = append(rows, []any{cmp.Or(client.Name, "-"), client.Address, client.Protocol, cmp.Or(client.Labels, "-"), seen, version, reportOf(client)})
		}
		return s.printTable(holders, "NAME ADDRESS PROTOCOL LABELS SEEN VERSION REPORT", rows)
	})
}

func reportOf(client sdk.Holder) string {
	report := client.Status
	if report != "" && client.ReportedVersion != client.Version {
		report += fmt.Sprint(" version ", client.ReportedVersion)
	}
	if client.Reason != "" {
		report += ": " + oneLine(client.Reason)
	}
	return report
}

func (s *session) warnIfIncomplete(holders sdk.Holders) {
	if len(holders.Incomplete) > 0 {
		s.say("warning: clients of %s are missing; see `keelson cluster status`", oneLine(strings.Join(holders.Incomplete, ", ")))
	}
}
