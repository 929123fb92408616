package enginecmd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/benchmarks/enginebench"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/plugins"
)

const workerName = "bench-worker"

type bencher struct {
	*shared
	bench         enginebench.Bench
	options, urls []string
	plaintext     []string
	chart         string
}

func benchCommand(flags *shared) *cobra.Command {
	b := &bencher{shared: flags}
	command := &cobra.Command{
		Use:   "bench [NAME...]",
		Short: "Measure engines against each other",
		Long: "Runs the same seeded workloads on each engine, directly and through the manager, " +
			"in temporary folders.\n" +
			"With no names it takes all that `engine list` shows, but for databases that have no --url-env.\n" +
			"In the flags, ENGINE covers both forms of an engine, and plugin:ENGINE the plugin alone.",
		Example: "  keelson engine bench --chart engines.svg\n" +
			"  keelson engine bench leveldb plugin:rocksdb -o rocksdb.block-cache=64MiB --json",
		RunE: b.run,
	}
	set := command.Flags()
	set.Float64Var(&b.bench.Scale, "scale", 1, "multiply the numbers of rows and reads by this")
	set.Uint64Var(&b.bench.Seed, "seed", 1, "seed of the data, and of the order of calls")
	set.StringVar(&b.bench.Dir, "dir", "", "`folder` on the disk to measure (default: the system's temporary folder)")
	set.StringVar(&b.chart, "chart", "", "also draw the figures in this SVG `file`")
	set.StringArrayVarP(&b.options, "option", "o", nil,
		"an engine's option, as `ENGINE.NAME=VALUE`; may be repeated")
	set.StringArrayVar(&b.urls, "url-env", nil,
		"the variable that holds the URL of an empty database, as `ENGINE=VARIABLE`; may be repeated")
	set.DurationVar(&b.bench.Plugins.Timeout, "timeout", plugins.DefaultTimeout,
		"how long a plugin may take over one call")
	set.StringSliceVar(&b.plaintext, "plaintext", nil, "talk to these `plugins` without mutual TLS")
	return command
}

func benchWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    workerName,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return enginebench.Work(command.Context(),
				command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
}

func (b *bencher) run(command *cobra.Command, names []string) (err error) {
	b.bench.Plugins.Dir, b.bench.Plugins.TimeoutSetting = b.pluginDir, "--timeout"
	b.bench.Progress = command.ErrOrStderr()
	if err := b.chooseEngines(names); err != nil {
		return err
	}
	for _, step := range []func() error{b.setOptions, b.setURLs, b.setPlaintext, b.checkFolders} {
		if err := step(); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		b.leaveOutDatabases(command)
	}
	if b.bench.Worker, err = selfCommandLine(command, workerName); err != nil {
		return err
	}
	report, err := b.bench.Run(command.Context())
	if err != nil {
		return err
	}
	if b.json {
		err = printJSON(command, report)
	} else {
		err = report.WriteTable(command.OutOrStdout())
	}
	return errors.Join(err, b.drawChart(report), report.Err())
}

func (b *bencher) chooseEngines(names []string) error {
	if len(names) == 0 {
		available, err := list(&b.bench.Plugins)
		if err != nil {
			return err
		}
		for _, engine := range available {
			names = append(names, engine.Name)
		}
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("engine %s is named twice; to compare its options, run the benchmark once for each", name)
		}
		if _, err := core.Lookup(name, &b.bench.Plugins); err != nil {
			return err
		}
		b.bench.Engines = append(b.bench.Engines, enginebench.Engine{Name: name, Options: map[string]string{}})
	}
	return nil
}

// leaveOutDatabases drops the engines that need an address and were given none.
func (b *bencher) leaveOutDatabases(command *cobra.Command) {
	b.bench.Engines = slices.DeleteFunc(b.bench.Engines, func(engine enginebench.Engine) bool {
		provider, err := core.Lookup(engine.Name, &b.bench.Plugins)
		if err != nil || engine.URL != "" {
			return false
		}
		target := enginetest.Target{Provider: provider, Options: engine.Options, CallTimeout: b.bench.Plugins.Timeout}
		if !errors.Is(target.TryOpening(command.Context()), core.ErrNoURL) {
			return false
		}
		command.PrintErrf("%s is left out: give it a database with --url-env %s=VARIABLE\n", engine.Name, provider.Name)
		return true
	})
}

// configure calls change for each engine that name selects. ENGINE selects both forms, and plugin:ENGINE only one.
func (b *bencher) configure(flag, name string, change func(*enginebench.Engine)) error {
	var others []string
	for i := range b.bench.Engines {
		if engine := &b.bench.Engines[i]; engine.Name == name || engine.Name == core.PluginPrefix+name {
			change(engine)
		} else {
			others = append(others, engine.Name)
		}
	}
	if len(others) == len(b.bench.Engines) {
		// The name is not repeated: it may be the start of a URL, with its password.
		return fmt.Errorf("%s must name one of the engines to measure: %s", flag, strings.Join(others, ", "))
	}
	return nil
}

func (b *bencher) setOptions() error {
	for _, option := range b.options {
		path, value, hasValue := strings.Cut(option, "=")
		name, key, hasKey := strings.Cut(path, ".")
		if !hasValue || !hasKey {
			return errors.New("--option takes ENGINE.NAME=VALUE, such as leveldb.block-cache=8MiB")
		}
		err := b.configure("--option", name, func(engine *enginebench.Engine) { engine.Options[key] = value })
		if err != nil {
			return err
		}
	}
	return nil
}

// setURLs reads only the variables that --url-env names. KEELSON_DB_URL may point at a live node's database.
func (b *bencher) setURLs() error {
	for _, pair := range b.urls {
		name, variable, _ := strings.Cut(pair, "=")
		url := os.Getenv(variable)
		if url == "" {
			return errors.New("--url-env takes ENGINE=VARIABLE, " +
				"where the environment variable is set and holds the URL")
		}
		if err := b.configure("--url-env", name, func(engine *enginebench.Engine) { engine.URL = url }); err != nil {
			return err
		}
	}
	return nil
}

func (b *bencher) setPlaintext() error {
	programs := map[string]plugins.Program{}
	b.bench.Plugins.Programs = programs
	for _, name := range b.plaintext {
		err := b.configure("--plaintext", name, func(engine *enginebench.Engine) {
			programs[strings.TrimPrefix(engine.Name, core.PluginPrefix)] = plugins.Program{Plaintext: true}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkFolders finds a mistyped path before the run rather than after it.
func (b *bencher) checkFolders() error {
	for flag, dir := range map[string]string{"--dir": b.bench.Dir, "--chart": filepath.Dir(b.chart)} {
		if _, err := os.ReadDir(dir); dir != "" && err != nil {
			return fmt.Errorf("%s needs a folder that exists: %w", flag, err)
		}
	}
	return nil
}

func (b *bencher) drawChart(report *enginebench.Report) error {
	if b.chart == "" {
		return nil
	}
	return os.WriteFile(b.chart, report.Chart(), 0o644)
}
