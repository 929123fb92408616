package clientcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

func renderCommand() *cobra.Command {
	var file renderedFile
	var explain, watch, preview bool
	command := newCommand("render NAMESPACE/PROFILE,PROFILE",
		"Print a merged view, in which the later profile wins", 1, 1, func(s *session, args []string) error {
			options := []sdk.Option{sdk.Key(file.key)}
			if preview {
				options = append(options, sdk.AsClient())
			}
			if file.path == "-" {
				file.path = ""
			}
			switch {
			case explain:
				return s.explainView(args[0], options)
			case watch && file.path == "" || file.reload != "" && !watch:
				return errors.New("--watch needs --out FILE, and --reload needs --watch")
			case file.reloadTimeout <= 0:
				return errors.New("--reload-timeout takes a positive time, such as 2m")
			case preview && file.isDocument():
				return errors.New("--preview is for a merged view; " +
					"`keelson rollout status --candidate` prints a document's candidate")
			}
			if err := s.chooseOutput(&file); err != nil {
				return err
			}
			if watch {
				return s.keepRendered(args[0], file)
			}
			text, err := s.renderOnce(args[0], file, options)
			if err == nil {
				err = file.checkReaders(text)
			}
			if err != nil {
				return err
			}
			if file.path != "" {
				return s.writeFile(file.path, text)
			}
			return s.print(text)
		})
	command.Example = `  keelson render shop/base,prod --format yaml
  keelson render edge/nginx.conf --raw --out /etc/nginx/nginx.conf --watch --reload 'nginx -s reload'
  keelson render edge/tls.yaml --raw --key certificate --out tls.pem`
	flags := command.Flags()
	flags.String("format", "json", format.OutputChoices+"; with --out, the file's suffix if it is one of those")
	flags.BoolVar(&file.raw, "raw", false, "give one document's own bytes, or with --key one value's")
	flags.StringVar(&file.key, "key", "", "only the value or subtree at this flat `key`")
	flags.StringVar(&file.path, "out", "", "replace this `file` atomically instead of printing")
	flags.BoolVar(&explain, "explain", false, "show which document each key came from, and what it overrode")
	flags.BoolVar(&watch, "watch", false,
		"keep the file current until interrupted; a version that cannot be rendered leaves it alone")
	flags.StringVar(&file.reload, "reload", "", "with --watch, run this shell `command` each time the file has changed")
	flags.DurationVar(&file.reloadTimeout, "reload-timeout", 30*time.Second,
		"kill the reload command after this `time`, and reject the version")
	flags.BoolVar(&preview, "preview", false,
		"print what a client with this name and these labels would get, which may be a rollout's candidate")
	namesFlag(command)
	applicationFlags(command, "watch", "preview")
	for _, pair := range [][]string{
		{"explain", "out"}, {"explain", "watch"}, {"explain", "format"}, {"explain", "raw"},
		{"raw", "format"}, {"preview", "out"}, {"preview", "stable"},
	} {
		command.MarkFlagsMutuallyExclusive(pair...)
	}
	return command
}

func (s *session) chooseOutput(file *renderedFile) (err error) {
	flags := s.command.Flags()
	named, _ := flags.GetString("format")
	if file.output, err = format.OutputNamed(named); err != nil {
		return err
	}
	if !flags.Changed("format") && !file.raw {
		suffix := strings.ToLower(suffixOf(file.path))
		if bySuffix, err := format.OutputNamed(strings.TrimPrefix(suffix, ".")); err == nil {
			file.output, file.anyReader = bySuffix, bySuffix == format.AsEnv
		} else if slices.Contains([]string{".toml", ".ini", ".xml"}, suffix) {
			return fmt.Errorf("a view cannot be written as %s; "+
				"add --raw for one document's own bytes, or --format with %s",
				suffix, format.OutputChoices)
		}
	}
	if flags.Changed("names") && !file.output.HasVariables() {
		return errors.New("--names is for the formats env, dotenv and docker")
	}
	file.naming, err = s.naming()
	return err
}

func (s *session) renderOnce(name string, file renderedFile, options []sdk.Option) (string, error) {
	if file.isDocument() {
		doc, err := s.Get(s.ctx, name, sdk.Local())
		return doc.Text, err
	}
	if file.naming != format.UpperCase {
		options = append(options, sdk.Names(string(file.naming)))
	}
	view, err := s.Render(s.ctx, name, append(options, sdk.Format(string(file.output)))...)
	if err != nil || !file.raw {
		return view.Text, withRawCure(err)
	}
	// A lone value is no JSON document.
	holder, err := format.FromJSON([]byte(`{"value":`+view.Text+`}`), nil)
	if err != nil {
		return "", err
	}
	value, _ := holder.Lookup("value")
	return file.rawValue(value)
}

func withRawCure(err error) error {
	if errors.Is(err, sdk.ErrBadContent) && strings.Contains(err.Error(), "has no keys") {
		return fmt.Errorf("%w, or add --raw for its own bytes", err)
	}
	return err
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
