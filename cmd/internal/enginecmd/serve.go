package enginecmd

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

const serveName = "serve-as-plugin"

// serveCommand puts a linked engine in a process of its own, which the crash check can kill.
func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    serveName + " NAME",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, arguments []string) error {
			provider, err := core.Lookup(arguments[0], nil)
			if err == nil {
				plugins.Serve(provider)
			}
			return err
		},
	}
}

// servedBySelf returns a provider that runs this binary's serveCommand.
func servedBySelf(command *cobra.Command, host *plugins.Host, name string) (core.Provider, error) {
	line, err := selfCommandLine(command, serveName, name)
	return host.Command(name, line[0], line[1:]...), err
}

// selfCommandLine returns the command line that runs another subcommand of command's parent in this binary.
func selfCommandLine(command *cobra.Command, arguments ...string) ([]string, error) {
	line := strings.Fields(command.Parent().CommandPath())
	self, err := os.Executable()
	line[0] = self
	return append(line, arguments...), err
}
