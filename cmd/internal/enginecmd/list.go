package enginecmd

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

type listing struct {
	// Name is the value of config.raft.db.type that selects the engine in this form, linked or plugin.
	Name    string `json:"name"`
	Form    string `json:"form"`
	Program string `json:"program,omitempty"`
}

func listCommand(flags *shared) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the linked engines and the plugins",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			host := &plugins.Host{Dir: flags.pluginDir}
			engines, err := list(host)
			if err != nil {
				return err
			}
			defer adviseOnAbsent(command, host)
			if flags.json {
				return printJSON(command, engines)
			}
			table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tFORM\tPROGRAM")
			for _, engine := range engines {
				fmt.Fprintf(table, "%s\t%s\t%s\n", engine.Name, engine.Form, cmp.Or(engine.Program, "-"))
			}
			return table.Flush()
		},
	}
}

func list(host *plugins.Host) ([]listing, error) {
	if _, err := os.ReadDir(host.Dir); host.Dir != "" && err != nil {
		return nil, fmt.Errorf("cannot read the plugin folder: %w; check --plugin-dir and KEELSON_PLUGIN_DIR", err)
	}
	engines := []listing{}
	for _, name := range core.LinkedEngines() {
		engines = append(engines, listing{Name: name, Form: "linked"})
	}
	for _, name := range host.Names() {
		program, err := host.Path(name)
		if err != nil {
			return nil, err
		}
		engines = append(engines, listing{Name: core.PluginPrefix + name, Form: "plugin", Program: program})
	}
	return engines, nil
}

func adviseOnAbsent(command *cobra.Command, host *plugins.Host) {
	absent := core.AbsentEngines()
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		if _, err := host.Path(name); err != nil {
			command.PrintErrf("\nNot available: %s. %s.\n", name, absent[name])
		}
	}
}
