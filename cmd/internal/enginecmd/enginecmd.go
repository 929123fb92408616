// Package enginecmd is the command `keelson engine`, for those who choose,
// write and check storage engines. Start with New.
package enginecmd

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/commandline"
)

// shared holds the flags that every subcommand has.
type shared struct {
	pluginDir string
	json      bool
}

// New returns the command and its subcommands.
func New() *cobra.Command {
	var flags shared
	command := &cobra.Command{
		Use:   "engine",
		Short: "List, create, check and measure storage engines",
	}
	command.PersistentFlags().StringVar(&flags.pluginDir, "plugin-dir", os.Getenv("KEELSON_PLUGIN_DIR"),
		"folder of the keelson-engine-* programs (default: KEELSON_PLUGIN_DIR, else this binary's folder)")
	command.PersistentFlags().BoolVar(&flags.json, "json", false, "print JSON")
	return commandline.Group(command,
		listCommand(&flags), newCommand(&flags), testCommand(&flags), benchCommand(&flags),
		serveCommand(), benchWorkerCommand())
}

func printJSON(command *cobra.Command, value any) error {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
