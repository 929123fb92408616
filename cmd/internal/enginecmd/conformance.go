package enginecmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/plugins"
)

type tester struct {
	*shared
	target  enginetest.Target
	program plugins.Program
	only    []string
}

type report struct {
	Engine string   `json:"engine"`
	Passed bool     `json:"passed"`
	Checks []result `json:"checks"`
}

type result struct {
	Name    string              `json:"name"`
	Seconds float64             `json:"seconds"`
	Failure *enginetest.Failure `json:"failure,omitempty"`
}

func testCommand(flags *shared) *cobra.Command {
	t := &tester{shared: flags}
	command := &cobra.Command{
		Use:   "test NAME",
		Short: "Check that an engine keeps the contract, even through kill -9",
		Long: "Runs the conformance suite on a linked engine or on the program keelson-engine-NAME;\n" +
			"plugin:NAME insists on the program. Each check has a temporary folder of its own.\n" +
			"A database engine's address comes from KEELSON_DB_URL.",
		Example: "  keelson engine test leveldb\n  keelson engine test mine --plugin-dir . --only model --seed 42",
		Args:    cobra.ExactArgs(1),
		RunE:    func(command *cobra.Command, arguments []string) error { return t.run(command, arguments[0]) },
	}
	command.Flags().StringToStringVarP(&t.target.Options, "option", "o", nil,
		"an engine option, as NAME=VALUE; may be repeated")
	command.Flags().StringSliceVar(&t.only, "only", nil, "run only these checks")
	command.Flags().Uint64Var(&t.target.Seed, "seed", 0, "repeat the random choices of a failure")
	command.Flags().DurationVar(&t.target.CallTimeout, "timeout", plugins.DefaultTimeout,
		"how long the engine may take over one call")
	command.Flags().BoolVar(&t.program.Plaintext, "plaintext", false, "talk to the plugin without mutual TLS")
	return command
}

func (t *tester) run(command *cobra.Command, name string) (err error) {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt)
	defer stop()
	if t.target.CallTimeout <= 0 {
		return errors.New("--timeout takes a time above zero, such as 30s")
	}
	checks, err := selectChecks(t.only)
	if err != nil {
		return err
	}
	host := &plugins.Host{
		Dir:            t.pluginDir,
		Timeout:        t.target.CallTimeout,
		TimeoutSetting: "--timeout",
		Programs:       map[string]plugins.Program{strings.TrimPrefix(name, core.PluginPrefix): t.program},
	}
	if t.target.Provider, err = core.Lookup(name, host); err != nil {
		return err
	}
	t.target.URL = os.Getenv("KEELSON_DB_URL")
	logOutput := stackUnescaper{command.ErrOrStderr()}
	t.target.Logger = slog.New(slog.NewTextHandler(logOutput, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if err := t.target.TryOpening(ctx); err != nil {
		return fmt.Errorf("no check was run, because engine %s does not open: %w", name, err)
	}

	outcome := report{Engine: name}
	for _, check := range checks {
		began := time.Now()
		err := t.runCheck(ctx, command, host, check)
		done := result{Name: check.Name, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}
		if err != nil && !errors.As(err, &done.Failure) {
			return fmt.Errorf("the check %s was cut short: %w", check.Name, err)
		}
		outcome.Checks = append(outcome.Checks, done)
		if !t.json {
			done.print(command.OutOrStdout())
		}
	}
	return t.conclude(command, outcome)
}

// runCheck runs one check. If the check needs a process to kill, a linked engine is served as a plugin for it.
func (t *tester) runCheck(
	ctx context.Context, command *cobra.Command, host *plugins.Host, check enginetest.Check,
) error {
	err := check.Run(ctx, t.target)
	if !errors.Is(err, enginetest.ErrNotApplicable) {
		return err
	}
	killable := t.target
	if killable.Provider, err = servedBySelf(command, host, t.target.Provider.Name); err != nil {
		return err
	}
	return check.Run(ctx, killable)
}

func (t *tester) conclude(command *cobra.Command, outcome report) error {
	failed := slices.DeleteFunc(slices.Clone(outcome.Checks), func(r result) bool { return r.Failure == nil })
	outcome.Passed = len(failed) == 0
	if t.json {
		if err := printJSON(command, outcome); err != nil {
			return err
		}
	}
	if !outcome.Passed {
		return fmt.Errorf("engine %s failed %d of %d checks; to repeat the first, add --only %s --seed %d",
			outcome.Engine, len(failed), len(outcome.Checks), failed[0].Name, failed[0].Failure.Seed)
	}
	command.PrintErrf("Engine %s passed %d of %[2]d checks.\n", outcome.Engine, len(outcome.Checks))
	return nil
}

func (r result) print(out io.Writer) {
	if r.Failure == nil {
		fmt.Fprintf(out, "ok    %-17s %6.2fs\n", r.Name, r.Seconds)
		return
	}
	fmt.Fprintf(out, "FAIL  %-17s %6.2fs\n      %s\n", r.Name, r.Seconds,
		strings.ReplaceAll(r.Failure.Error(), "\n", "\n      "))
}

func selectChecks(only []string) ([]enginetest.Check, error) {
	var selected []enginetest.Check
	var names []string
	for _, check := range enginetest.Checks() {
		names = append(names, check.Name)
		if len(only) == 0 || slices.Contains(only, check.Name) {
			selected = append(selected, check)
		}
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no check %q; the checks are: %s", name, strings.Join(names, ", "))
		}
	}
	return selected, nil
}

// stackUnescaper turns the \n and \t that slog writes back into lines and tabs, so that stack traces are readable.
type stackUnescaper struct{ io.Writer }

var stackEscapes = strings.NewReplacer(`\\`, `\\`, ` stack="`, " stack=\"\n      ", `\n`, "\n      ", `\t`, "\t")

func (u stackUnescaper) Write(record []byte) (int, error) {
	_, err := io.WriteString(u.Writer, stackEscapes.Replace(string(record)))
	return len(record), err
}
