package clientcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

func diffCommand() *cobra.Command {
	var keys bool
	var file, charset string
	command := newCommand("diff DOC [VERSION [VERSION] | OTHER-DOC]", "Compare versions or documents", 1, 3,
		func(s *session, args []string) (err error) {
			var diff sdk.Diff
			switch {
			case file != "" && len(args) > 1:
				return usageError(s.command)
			case file != "":
				diff, err = s.diffFile(args[0], file, charset)
			default:
				var of sdk.Comparison
				if of, err = comparison(args[1:]); err == nil {
					diff, err = s.Diff(s.ctx, args[0], of)
				}
			}
			if err != nil {
				return err
			}
			if !keys && !s.json {
				return s.printDiff(diff.Text)
			}
			var rows [][]any
			for _, change := range diff.Keys {
				rows = append(rows, []any{change.Change, keyIn(change.Key, change.InPart), change.Old, change.New})
			}
			return s.printTable(diff, "CHANGE KEY OLD NEW", rows)
		})
	command.Example = `  keelson diff shop/prod.yaml                     the last change
  keelson diff shop/prod.yaml 12                  version 12 against the current one
  keelson diff shop/prod.yaml 12 15               two versions
  keelson diff shop/test.yaml shop/prod.yaml      two documents
  keelson diff shop/prod.yaml --file prod.yaml    what putting the file would change`
	command.Flags().BoolVar(&keys, "keys", false, "compare keys and values instead of lines")
	command.Flags().StringVar(&file, "file", "", "compare with this local `file`")
	charsetFlag(command, &charset)
	return command
}

func comparison(args []string) (of sdk.Comparison, err error) {
	if len(args) == 1 && strings.Contains(args[0], "/") {
		return sdk.Comparison{With: args[0]}, nil
	}
	if len(args) > 0 {
		of.From, err = parseVersion(args[0])
	}
	if len(args) > 1 && err == nil {
		of.To, err = parseVersion(args[1])
	}
	return of, err
}

func (s *session) diffFile(doc, name, charset string) (diff sdk.Diff, err error) {
	file, err := s.readDocumentFile(doc, name, "", charset)
	if err != nil {
		return diff, err
	}
	before, err := format.Parse(format.Format(file.current.Format), storedText(file.current))
	if err != nil {
		return diff, err
	}
	text, err := file.text()
	if err != nil {
		return diff, err
	}
	after, err := format.Parse(file.format, text)
	if err != nil {
		return diff, fmt.Errorf("%s: %w", name, err)
	}
	diff.From.Namespace, diff.From.DataID, _ = strings.Cut(doc, "/")
	diff.From.Version = file.current.Version
	diff.Text, diff.Keys = format.ContentDiff(doc, name, before.Format(),
		file.format, before.Text(), text), keyChanges(before, after)
	return diff, nil
}

func keyChanges(before, after *format.Document) (keys []sdk.KeyChange) {
	for _, change := range format.DiffParts(before, after) {
		in := sdk.InPart{Part: change.Number, Condition: change.Condition}
		keys = append(keys,
			sdk.KeyChange{Key: change.Key, Change: string(change.Kind), Old: change.Old, New: change.New, InPart: in})
	}
	return keys
}

// keyIn names a key with its part, if the document has parts.
func keyIn(key string, in sdk.InPart) string {
	switch {
	case in.Condition != "":
		return fmt.Sprintf("%s (part %d, for %s)", key, in.Part, in.Condition)
	case in.Part != 0:
		return fmt.Sprintf("%s (part %d)", key, in.Part)
	}
	return key
}
