package clientcmd

import (
	"fmt"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

func renderCommand() *cobra.Command {
	var output, key, file string
	var explain bool
	command := newCommand("render NAMESPACE/PROFILE,PROFILE", "Print a merged view, in which the later profile wins", 1, 1, func(s *session, args []string) error {
		if explain {
			return s.explainView(args[0], key)
		}
		view, err := s.Render(s.ctx, args[0], sdk.Format(output), sdk.Key(key))
		if err != nil {
			return err
		}
		if file != "" {
			return atomic.WriteFile(file, strings.NewReader(view.Text))
		}
		return s.print(view.Text)
	})
	command.Flags().StringVar(&output, "format", "json", "json, yaml, properties or env")
	command.Flags().StringVar(&key, "key", "", "only the value or subtree at this flat `key`")
	command.Flags().StringVar(&file, "out", "", "replace this `file` atomically instead of printing")
	command.Flags().BoolVar(&explain, "explain", false, "show which document each key came from, and what it overrode")
	command.MarkFlagsMutuallyExclusive("explain", "out")
	command.MarkFlagsMutuallyExclusive("explain", "format")
	return command
}

func (s *session) explainView(view, key string) error {
	keys, err := s.Explain(s.ctx, view, sdk.Key(key))
	if err != nil {
		return err
	}
	from := func(source sdk.Source) string {
		return fmt.Sprintf("%s/%s@%d", source.Namespace, source.DataID, source.Version)
	}
	var rows [][]any
	for _, explained := range keys {
		var lost []string
		for _, source := range explained.Overrides {
			lost = append(lost, oneLine(source.Value)+" in "+from(source))
		}
		if explained.Removed {
			explained.Value = "(removed)"
		}
		rows = append(rows, []any{explained.Key, explained.Value, from(explained.Source), strings.Join(lost, "; ")})
	}
	return s.printTable(keys, "KEY VALUE FROM OVERRIDES", rows)
}
