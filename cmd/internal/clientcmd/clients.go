package clientcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

func clientsCommand() *cobra.Command {
	command := newCommand("clients DOC", "List who runs a document or a merged view, and what they made of it", 1, 1,
		func(s *session, args []string) error {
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
				rows = append(rows, []any{
					cmp.Or(client.Name, "-"), client.Address, client.Protocol,
					cmp.Or(client.Labels, "-"), seen, client.Document, version, reportOf(client),
				})
			}
			return s.printTable(holders, "NAME ADDRESS PROTOCOL LABELS SEEN DOCUMENT VERSION REPORT", rows)
		})
	command.Long = command.Short + ".\nWith NAMESPACE/PROFILE,PROFILE in the place of DOC, " +
		"a client has a row for each of the view's documents that it runs."
	command.ValidArgsFunction = completeDocumentOrView
	return command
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
		s.say("warning: clients of %s are missing; see `keelson cluster status`",
			oneLine(strings.Join(holders.Incomplete, ", ")))
	}
}
