// Package servecmd is the command `keelson serve`.
package servecmd

import (
	"cmp"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keelson-config/keelson/cmd/internal/node"
	"github.com/keelson-config/keelson/cmd/internal/settings"
)

// New returns the command.
func New() *cobra.Command {
	var file string
	var resetAdmin bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run a node",
		Long: `Run a node. With no arguments: one node, LevelDB, ./data, on loopback.

Flags beat KEELSON_* variables, which beat the settings file. A node with peers
needs KEELSON_CLUSTER_SECRET and, at its first start, KEELSON_ADMIN_PASSWORD.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			sources := settings.Sources{File: cmp.Or(file, os.Getenv(settings.FileVariable)), Flags: map[string]string{}, Environment: os.Environ()}
			command.Flags().Visit(func(flag *pflag.Flag) { sources.Flags[flag.Name] = flag.Value.String() })
			loaded, err := settings.Load(sources)
			if err != nil {
				return err
			}
			loaded.ResetAdmin, loaded.LiveLogLevel = resetAdmin, new(slog.LevelVar)
			loaded.LiveLogLevel.Set(loaded.LogLevel)
			paceCollector()
			logger := newLogger(loaded)
			if len(loaded.IgnoredVariables) > 0 {
				logger.Warn("these variables are not settings, and have no effect", "names", loaded.IgnoredVariables)
			}
			if err := node.Run(command.Context(), loaded, logger, func(ready node.Ready) { welcome(loaded, ready) }); err != nil {
				return err
			}
			logger.Info("stopped")
			return nil
		},
	}
	command.Flags().StringVar(&file, "config", "", "settings `file`, such as application.yml")
	command.Flags().BoolVar(&resetAdmin, "reset-admin-password", false, "give the first administrator every right again, with KEELSON_ADMIN_PASSWORD or a new password")
	for _, setting := range settings.All {
		switch {
		case setting.Flag == "":
		case setting.Default == "false":
			command.Flags().Bool(setting.Flag, false, setting.Usage)
		default:
			command.Flags().String(setting.Flag, setting.Default, setting.Usage)
		}
	}
	return command
}

func newLogger(s *settings.Settings) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LiveLogLevel}
	if s.LogJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
