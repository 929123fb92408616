package clientcmd

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

func renderCommand() *cobra.Command {
	var output, key, file, reload string
	var explain, watch, preview bool
	command := newCommand("render NAMESPACE/PROFILE,PROFILE", "Print a merged view, in which the later profile wins", 1, 1, func(s *session, args []string) error {
		options := []sdk.Option{sdk.Key(key)}
		if preview {
			options = append(options, sdk.AsClient())
		}
		if explain {
			return s.explainView(args[0], options)
		}
		if bySuffix, err := format.OutputNamed(strings.TrimPrefix(filepath.Ext(file), ".")); err == nil && !s.command.Flags().Changed("format") {
			output = string(bySuffix)
		}
		if watch && file == "" || reload != "" && !watch {
			return errors.New("--watch needs --out FILE, and --reload needs --watch")
		}
		if watch {
			named, err := format.OutputNamed(output)
			if err != nil {
				return err
			}
			return s.keepRendered(args[0], renderedFile{path: file, output: named, key: key, reload: reload})
		}
		view, err := s.Render(s.ctx, args[0], append(options, sdk.Format(output))...)
		if err != nil {
			return err
		}
		if file != "" {
			return replaceFile(file, view.Text)
		}
		return s.print(view.Text)
	})
	command.Flags().StringVar(&output, "format", "json", "json, yaml, properties or env; with --out, the file's suffix if it is one of those")
	command.Flags().StringVar(&key, "key", "", "only the value or subtree at this flat `key`")
	command.Flags().StringVar(&file, "out", "", "replace this `file` atomically instead of printing")
	command.Flags().BoolVar(&explain, "explain", false, "show which document each key came from, and what it overrode")
	command.Flags().BoolVar(&watch, "watch", false, "keep the file current until interrupted; a version that cannot be rendered leaves it alone")
	command.Flags().StringVar(&reload, "reload", "", "with --watch, run this shell `command` each time the file has changed")
	command.Flags().BoolVar(&preview, "preview", false, "print what a client with this name and these labels would get, which may be a rollout's candidate")
	applicationFlags(command, "watch", "preview")
	command.MarkFlagsMutuallyExclusive("explain", "out")
	command.MarkFlagsMutuallyExclusive("explain", "watch")
	command.MarkFlagsMutuallyExclusive("explain", "format")
	command.MarkFlagsMutuallyExclusive("preview", "out")
	command.MarkFlagsMutuallyExclusive("preview", "stable")
	return command
}

func (s *session) explainView(view string, options []sdk.Option) error {
	keys, err := s.Explain(s.ctx, view, options...)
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
