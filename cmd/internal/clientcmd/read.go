package clientcmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

// localFlag adds the flag that session.consistency reads.
func localFlag(command *cobra.Command) *cobra.Command {
	command.Flags().Bool("local", false, "read what the node has, which works without a leader but may be behind")
	return command
}

func (s *session) consistency() sdk.Option {
	if s.flag("local") {
		return sdk.Local()
	}
	return sdk.Linearizable()
}

func lsCommand() *cobra.Command {
	var deleted bool
	command := newCommand("ls [NAMESPACE]", "List namespaces, or the documents of one", 0, 1,
		func(s *session, args []string) error {
			options := []sdk.Option{s.consistency()}
			if deleted {
				options = append(options, sdk.Deleted())
			}
			if len(args) == 0 {
				names, err := s.Namespaces(s.ctx, options...)
				if err != nil {
					return err
				}
				return s.printNames(names)
			}
			namespace := strings.TrimSuffix(args[0], "/")
			docs, err := s.Documents(s.ctx, namespace, options...)
			if err != nil {
				return err
			}
			if deleted {
				return s.printDeleted(namespace, docs)
			}
			if len(docs) == 0 {
				s.say("%s has no document that you may read", oneLine(namespace))
			}
			var rows [][]any
			for _, doc := range docs {
				rows = append(rows,
					[]any{
						namespace + "/" + doc.DataID, doc.Version.Version, doc.Format, doc.Size, doc.Time, doc.Author,
					})
			}
			return s.printTable(docs, "DOCUMENT VERSION FORMAT BYTES CHANGED BY", rows)
		})
	command.Flags().BoolVar(&deleted, "deleted", false, "list deleted documents, or the namespaces that have any")
	return localFlag(command)
}

func (s *session) printDeleted(namespace string, docs []sdk.Listed) error {
	if len(docs) == 0 {
		s.say("%s has no deleted document that you may read", oneLine(namespace))
	}
	var rows [][]any
	for _, doc := range docs {
		rows = append(rows, []any{namespace + "/" + doc.DataID, doc.Time, doc.Author, doc.Message})
	}
	return s.printTable(docs, "DOCUMENT DELETED BY MESSAGE", rows)
}

func getCommand() *cobra.Command {
	var version uint64
	var keys, parts bool
	command := newCommand("get DOC [KEY]", "Print a document, or the value of one key", 1, 2,
		func(s *session, args []string) error {
			options := []sdk.Option{s.consistency(), sdk.AtVersion(version)}
			switch {
			case len(args) == 1 && s.part() != 0:
				return errPartNeedsKey
			case len(args) == 2:
				value, err := s.GetKey(s.ctx, args[0], args[1], append(options, sdk.Part(s.part()))...)
				if err != nil {
					return err
				}
				if s.json {
					return s.printJSON(map[string]string{"key": args[1], "value": value})
				}
				return s.print(value + "\n")
			case parts || keys && !s.json:
				return s.printPartKeys(args[0], options)
			case keys:
				values, err := s.Keys(s.ctx, args[0], options...)
				if err != nil {
					return err
				}
				return s.printJSON(values)
			}
			doc, err := s.Get(s.ctx, args[0], options...)
			if err != nil {
				return err
			}
			if s.json {
				doc.Text = storedText(doc)
				return s.printJSON(doc)
			}
			return s.print(doc.Text)
		})
	localFlag(command)
	command.Flags().Uint64Var(&version, "version", 0, "read this kept `version`")
	command.Flags().BoolVar(&keys, "keys", false, "list every flat key with its value")
	command.Flags().BoolVar(&parts, "parts", false,
		"as --keys, but --json too lists the keys of each part, and does not merge them")
	return partFlag(command)
}

func (s *session) printPartKeys(doc string, options []sdk.Option) error {
	keys, err := s.PartKeys(s.ctx, doc, options...)
	if err != nil {
		return err
	}
	slices.SortFunc(keys, func(a, b sdk.PartKey) int { return cmp.Or(a.Part-b.Part, strings.Compare(a.Key, b.Key)) })
	var rows [][]any
	for _, key := range keys {
		rows = append(rows, []any{keyIn(key.Key, key.InPart), key.Value})
	}
	return s.printTable(keys, "KEY VALUE", rows)
}
