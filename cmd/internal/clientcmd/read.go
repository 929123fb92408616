package clientcmd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

// localFlag adds --local, and returns the options that it stands for.
func localFlag(command *cobra.Command) func() []sdk.Option {
	local := command.Flags().Bool("local", false, "read what the node has, which works without a leader but may be behind")
	return func() []sdk.Option {
		if *local {
			return []sdk.Option{sdk.Local()}
		}
		return nil
	}
}

func lsCommand() *cobra.Command {
	var options func() []sdk.Option
	command := newCommand("ls [NAMESPACE]", "List namespaces, or the documents of one", 0, 1, func(s *session, args []string) error {
		var rows [][]any
		if len(args) == 0 {
			names, err := s.Namespaces(s.ctx, options()...)
			if err != nil {
				return err
			}
			for _, name := range names {
				rows = append(rows, []any{name})
			}
			return s.printTable(names, "", rows)
		}
		namespace := strings.TrimSuffix(args[0], "/")
		docs, err := s.Documents(s.ctx, namespace, options()...)
		if err != nil {
			return err
		}
		if len(docs) == 0 {
			s.say("%s has no document that you may read", oneLine(namespace))
		}
		for _, doc := range docs {
			rows = append(rows, []any{namespace + "/" + doc.DataID, doc.Version.Version, doc.Format, doc.Size, doc.Time, doc.Author})
		}
		return s.printTable(docs, "DOCUMENT VERSION FORMAT BYTES CHANGED BY", rows)
	})
	options = localFlag(command)
	return command
}

func getCommand() *cobra.Command {
	var local func() []sdk.Option
	var version uint64
	var keys bool
	command := newCommand("get DOC [KEY]", "Print a document, or the value of one key", 1, 2, func(s *session, args []string) error {
		options := append(local(), sdk.AtVersion(version))
		switch {
		case len(args) == 2:
			value, err := s.GetKey(s.ctx, args[0], args[1], options...)
			if err != nil {
				return err
			}
			if s.json {
				return s.printJSON(map[string]string{"key": args[1], "value": value})
			}
			return s.print(value + "\n")
		case keys:
			values, err := s.Keys(s.ctx, args[0], options...)
			if err != nil {
				return err
			}
			var rows [][]any
			for _, key := range slices.Sorted(maps.Keys(values)) {
				rows = append(rows, []any{key, values[key]})
			}
			return s.printTable(values, "KEY VALUE", rows)
		}
		doc, err := s.Get(s.ctx, args[0], options...)
		if err != nil {
			return err
		}
		if s.json {
			return s.printJSON(doc)
		}
		return s.print(doc.Text)
	})
	local = localFlag(command)
	command.Flags().Uint64Var(&version, "version", 0, "read this kept `version`")
	command.Flags().BoolVar(&keys, "keys", false, "list every flat key with its value")
	return command
}

func searchCommand() *cobra.Command {
	var query sdk.Query
	command := newCommand("search TEXT", "Find names, keys and values that contain a text", 1, 1, func(s *session, args []string) error {
		wanted := query
		if wanted.Text = args[0]; wanted.Limit > 0 {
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
				rows = append(rows, []any{doc, match.Key, match.Value})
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
