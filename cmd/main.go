// Package cmd is the keelson program. To link in an engine of your own, write a main
// package that imports it for its side effects and calls [Main].
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/clientcmd"
	"github.com/keelson-config/keelson/cmd/internal/commandline"
	"github.com/keelson-config/keelson/cmd/internal/enginecmd"
	"github.com/keelson-config/keelson/cmd/internal/release"
	"github.com/keelson-config/keelson/cmd/internal/servecmd"
)

// Main runs the command that the process's arguments name, and exits if it fails.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a graceful stop. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	program := root()
	err := commandline.CheckHelp(program, os.Args[1:])
	if err == nil {
		err = program.ExecuteContext(ctx)
	}
	if err != nil {
		exit := &clientcmd.Exit{Status: 1, Cause: err}
		errors.As(err, &exit)
		if exit.Cause != nil {
			fmt.Fprintln(os.Stderr, "keelson:", clientcmd.Explain(exit.Cause))
		}
		os.Exit(exit.Status)
	}
}

func root() *cobra.Command {
	command := &cobra.Command{
		Use:   "keelson",
		Short: "A replicated configuration center that needs nothing beside it",
		Long: "Keelson is a replicated configuration center that needs nothing " +
			"beside it.\nA document is written NAMESPACE/DATAID, such as shop/prod.yaml.",
		Version:       release.Current().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	command.SetVersionTemplate("keelson {{.Version}}\n")
	for _, operating := range []*cobra.Command{
		servecmd.New(), servecmd.NewRebuild(), enginecmd.New(), versionCommand(),
	} {
		operating.GroupID = clientcmd.Operating
		command.AddCommand(operating)
	}
	clientcmd.AddTo(command)
	commandline.Root(command)
	return command
}
