package clientcmd

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/natefinch/atomic"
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
			return atomic.WriteFile(file, strings.NewReader(view.Text))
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

// rewriteAfter is the wait before another try at a file that could not be written.
const rewriteAfter = 2 * time.Second

// renderedFile is a file that follows a view.
type renderedFile struct {
	path, key, reload string
	output            format.Output
}

// render works from the values that the stream brought, since a second request might reach a node that is behind.
func (f renderedFile) render(values *sdk.Values) (string, error) {
	node, err := treeOf(values)
	if err != nil {
		return "", err
	}
	if f.key != "" {
		var found bool
		if node, found = node.Lookup(f.key); !found {
			return "", fmt.Errorf("there is no key %q", f.key)
		}
	}
	return node.Render(f.output)
}

// keepRendered fails only at the start. Later, the last good file stays.
func (s *session) keepRendered(view string, file renderedFile) error {
	config, changed, err := s.follow(view, sdk.ValidatedBy(func(values *sdk.Values) error {
		_, err := file.render(values)
		return err
	}))
	if err == nil {
		err = s.refresh(file, config.Values())
	}
	if err != nil {
		return err
	}
	for retry := (<-chan time.Time)(nil); ; {
		select {
		case <-s.ctx.Done():
			return nil
		case <-changed:
		case <-retry:
		}
		retry = nil
		if err := s.refresh(file, config.Values()); err != nil {
			if s.say("keelson: leaving %s as it is: %v", file.path, err); errors.Is(err, errCannotWrite) {
				retry = time.After(rewriteAfter)
			}
		}
	}
}

var errCannotWrite = errors.New("cannot write the file")

func (s *session) refresh(file renderedFile, values *sdk.Values) error {
	text, err := file.render(values)
	if err != nil {
		return err
	}
	if present, err := os.ReadFile(file.path); err == nil && string(present) == text {
		return nil
	}
	if err := atomic.WriteFile(file.path, strings.NewReader(text)); err != nil {
		return fmt.Errorf("%w: %w", errCannotWrite, err)
	}
	if s.say("wrote %s, at version %d", file.path, values.Version()); file.reload != "" {
		reload := exec.CommandContext(s.ctx, shell, shellFlag, file.reload)
		reload.Env, reload.Stdout, reload.Stderr = environmentWithout(secretVariables), s.stdout, s.stderr
		if err := reload.Run(); err != nil {
			s.say("keelson: the reload command failed: %v", err)
		}
	}
	return nil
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
