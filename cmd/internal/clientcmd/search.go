package clientcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

func searchCommand() *cobra.Command {
	var query sdk.Query
	command := newCommand("search TEXT", "Find names, keys and values that contain a text", 1, 1,
		func(s *session, args []string) error {
			wanted := query
			wanted.Text = args[0]
			if wanted.Limit > 0 {
				wanted.Limit++ // one more shows whether there are more
			}
			hits, err := s.Search(s.ctx, wanted)
			if err != nil {
				return err
			}
			if query.Limit > 0 && len(hits) > query.Limit {
				hits = hits[:query.Limit]
				defer s.say("more documents match; raise --limit, or set it to 0 for all")
			}
			if len(hits) == 0 {
				s.say("nothing matches")
			}
			var rows [][]any
			for _, hit := range hits {
				doc := hit.Namespace + "/" + hit.DataID
				if len(hit.Matches) == 0 {
					rows = append(rows, []any{doc, "", ""})
				}
				for _, match := range hit.Matches {
					if match.Line > 0 {
						match.Key = fmt.Sprintf("(line %d)", match.Line)
					}
					rows = append(rows, []any{doc, keyIn(match.Key, match.InPart), match.Value})
				}
				if hit.Omitted > 0 {
					rows = append(rows, []any{doc, fmt.Sprintf("(%d more)", hit.Omitted), ""})
				}
			}
			return s.printTable(hits, "DOCUMENT KEY VALUE", rows)
		})
	command.Flags().StringVar(&query.Namespace, "namespace", "", "search only this `namespace`")
	command.Flags().IntVar(&query.Limit, "limit", 100, "the most documents to show; 0 for all")
	return command
}
