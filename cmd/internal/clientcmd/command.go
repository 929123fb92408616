// Package clientcmd holds the commands that talk to a running cluster, all through the sdk.
// Data goes to standard output and messages to standard error. Start with [AddTo]; newCommand gives each its session.
package clientcmd

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/commandline"
	"github.com/keelson-config/keelson/sdk"
)

// AddTo gives the root command its client commands.
func AddTo(root *cobra.Command) {
	add := func(heading string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
		for _, command := range commands {
			command.GroupID = heading
		}
		root.AddCommand(commands...)
	}
	add(Operating, healthCommand(), clusterCommand(), backupCommand(), restoreCommand())
	add("Access", loginCommand(), logoutCommand(), userCommand(), tokenCommand(), accessCommand(), auditCommand())
	add("Documents", lsCommand(), getCommand(), putCommand(), setCommand(), rmCommand(),
		editCommand(), cloneCommand(), searchCommand(), exportCommand(), applyCommand())
	add("History", historyCommand(), blameCommand(), diffCommand(), rollbackCommand())
	add("For applications", renderCommand(), runCommand(), watchCommand())
	add("Safe releases", schemaCommand(), clientsCommand(), rolloutCommand(), reviewCommand(), proposalCommand())
	addCompletions(root)
}

// Operating is the heading, in the program's help, of the commands for those who run it.
const Operating = "Running Keelson"

// session is one run of a client command.
type session struct {
	*sdk.Client
	printer
	ctx     context.Context
	command *cobra.Command
	// address is as the user gave it, or as the last login had it.
	address string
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
	command.Flags().String("addr", "", "nodes as `host:port` or URLs, "+
		"with commas between (default: KEELSON_ADDR, the last login's, or "+sdk.DefaultAddress+")")
	command.Flags().Bool("json", false, "print JSON")
	return command
}

func usageError(command *cobra.Command) error { return fmt.Errorf("usage: %s", command.UseLine()) }

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	return commandline.Group(&cobra.Command{Use: use, Short: short}, commands...)
}

func newSession(command *cobra.Command) (*session, error) {
	s := &session{ctx: command.Context(), command: command}
	s.printer = printer{stdout: command.OutOrStdout(), stderr: command.ErrOrStderr()}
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
