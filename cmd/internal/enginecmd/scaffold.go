package enginecmd

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/plugins"
)

//go:embed template
var templates embed.FS

// scaffold is a new engine's module. The templates read its fields.
type scaffold struct {
	Name    string `json:"name"`
	Dir     string `json:"dir"`
	Keelson string `json:"keelson"`
}

func newCommand(flags *shared) *cobra.Command {
	var module scaffold
	command := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a Go module with a plugin that passes, for you to make your own",
		Long: "Writes the module keelson-engine-NAME, with a working in-memory engine.\n" +
			"Keelson's module cannot be downloaded, so the new go.mod points at a checkout of it.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			module.Name = arguments[0]
			if err := module.create(command); err != nil {
				return err
			}
			if flags.json {
				return printJSON(command, module)
			}
			fmt.Fprintln(command.OutOrStdout(), module.Dir)
			command.PrintErrf("The replace line in its go.mod points at Keelson's source in %s; "+
				"change it if that moves.\n"+
				"Next, in the new folder:\n  go build\n  keelson engine test plugin:%s --plugin-dir .\n",
				module.Keelson, module.Name)
			return nil
		},
	}
	command.Flags().StringVar(&module.Dir, "dir", "", "folder to create (default: ./keelson-engine-NAME)")
	command.Flags().StringVar(&module.Keelson, "keelson", "",
		"a checkout of Keelson (default: the one around this folder or this binary)")
	return command
}

func (s *scaffold) create(command *cobra.Command) (err error) {
	if err := plugins.CheckName(s.Name); err != nil {
		return err
	}
	if s.Keelson, err = findCheckout(s.Keelson); err != nil {
		return err
	}
	s.Dir = cmp.Or(s.Dir, plugins.ProgramPrefix+s.Name)
	if entries, _ := os.ReadDir(s.Dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose another name, or another folder with --dir", s.Dir)
	}
	if err := s.writeFiles(); err != nil {
		return err
	}

	tidy := exec.CommandContext(command.Context(), "go", "mod", "tidy")
	tidy.Dir, tidy.Stderr = s.Dir, command.ErrOrStderr()
	if err := tidy.Run(); err != nil {
		return fmt.Errorf("the files are in %s, but `go mod tidy` failed: %w; with Go installed, run it there yourself",
			s.Dir, err)
	}
	return nil
}

func (s *scaffold) writeFiles() error {
	if err := os.MkdirAll(s.Dir, 0o755); err != nil {
		return err
	}
	for _, file := range template.Must(template.ParseFS(templates, "template/*")).Templates() {
		var text bytes.Buffer
		if err := file.Execute(&text, s); err != nil {
			return err
		}
		path := filepath.Join(s.Dir, strings.TrimSuffix(file.Name(), ".tmpl"))
		if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	// With Keelson's checksums, the new module needs no checksum database.
	sums, err := os.ReadFile(filepath.Join(s.Keelson, "go.sum"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.Dir, "go.sum"), sums, 0o644)
}

var keelsonModule = regexp.MustCompile(`(?m)^module github\.com/keelson-config/keelson\s*$`)

func findCheckout(given string) (string, error) {
	if given != "" {
		if dir, found := checkoutAround(given); found {
			return dir, nil
		}
		return "", fmt.Errorf("%s is not a checkout of Keelson: --keelson takes the folder that holds Keelson's go.mod",
			given)
	}
	binary, _ := os.Executable() // Without it there is only one place to look.
	for _, start := range []string{".", binary} {
		if dir, found := checkoutAround(start); found {
			return dir, nil
		}
	}
	return "", errors.New("a plugin builds against Keelson's source, which Go cannot download, " +
		"and there is no checkout around this folder or this binary; name one with --keelson DIR")
}

func checkoutAround(start string) (string, bool) {
	dir, err := filepath.Abs(start)
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, _ := os.ReadFile(filepath.Join(dir, "go.mod")); keelsonModule.Match(text) {
			return dir, true
		}
	}
	return "", false
}
