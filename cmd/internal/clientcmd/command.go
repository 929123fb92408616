// Package clientcmd holds the commands that talk to a running cluster, all through the sdk.
// Data goes to standard output and messages to standard error. Start with [AddTo]; newCommand gives each its session.
package clientcmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

// AddTo gives the root command its client commands.
func AddTo(root *cobra.Command) {
	root.AddCommand(
		loginCommand(), logoutCommand(), lsCommand(), getCommand(), putCommand(), setCommand(), rmCommand(), editCommand(),
		watchCommand(), historyCommand(), blameCommand(), diffCommand(), rollbackCommand(), cloneCommand(), searchCommand(),
		renderCommand(), exportCommand(), applyCommand(),
		schemaCommand(), clientsCommand(), rolloutCommand(), reviewCommand(), proposalCommand(),
		userCommand(), tokenCommand(), accessCommand(), auditCommand(), clusterCommand(), backupCommand(), restoreCommand(),
		runCommand(),
	)
	addCompletions(root)
}

// session is one run of a client command.
type session struct {
	*sdk.Client
	ctx            context.Context
	command        *cobra.Command
	stdout, stderr io.Writer
	// address is as the user gave it, or as the last login had it.
	address string
	json    bool
}

// newCommand returns a command that takes between least and most arguments; most is -1 for any number.
func newCommand(use, short string, least, most int, run func(s *session, args []string) error) *cobra.Command {
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) < least || most >= 0 && len(args) > most {
				return usageError(command)
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			s, err := newSession(command)
			if err != nil {
				return err
			}
			defer s.Close()
			return run(s, args)
		},
	}
	command.Flags().String("addr", "", "nodes as `host:port` or URLs, with commas between (default: KEELSON_ADDR, the last login's, or "+sdk.DefaultAddress+")")
	command.Flags().Bool("json", false, "print JSON")
	return command
}

func usageError(command *cobra.Command) error { return fmt.Errorf("usage: %s", command.UseLine()) }

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	// Without Args and RunE, cobra answers a mistyped subcommand with help and success.
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(commands...)
	return command
}

func newSession(command *cobra.Command) (*session, error) {
	s := &session{ctx: command.Context(), command: command, stdout: command.OutOrStdout(), stderr: command.ErrOrStderr()}
	s.json, _ = command.Flags().GetBool("json")
	s.address, _ = command.Flags().GetString("addr")
	s.address = cmp.Or(s.address, os.Getenv("KEELSON_ADDR"))
	token, named := os.LookupEnv("KEELSON_TOKEN")
	config := sdk.Config{Token: strings.TrimSpace(token)}
	config.Logger = slog.New(slog.NewTextHandler(s.stderr, nil))
	config.CacheFile, _ = command.Flags().GetString("cache")
	if err := s.identify(&config); err != nil {
		return nil, err
	}
	saved := readLogins()
	s.address = cmp.Or(s.address, saved.Address)
	config.Addresses = []string{s.address}
	var err error
	// A secret that failed to load must not fall back on someone's login.
	if s.Client, err = sdk.New(config); err != nil || named {
		return s, err
	}
	config.Token = saved.tokenFor(s.Nodes())
	s.Close()
	s.Client, err = sdk.New(config)
	return s, err
}

// flag is false for a command that does not have it.
func (s *session) flag(name string) bool {
	set, _ := s.command.Flags().GetBool(name)
	return set
}
