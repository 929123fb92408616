// Package servecmd has the commands that take a node's settings: `keelson serve` and `keelson rebuild`.
package servecmd

import (
	"cmp"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keelson-config/keelson/cmd/internal/hangup"
	"github.com/keelson-config/keelson/cmd/internal/node"
	"github.com/keelson-config/keelson/cmd/internal/settings"
)

// New returns `keelson serve`.
func New() *cobra.Command {
	var resetAdmin, unfence bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run a node",
		Long: `Run a node. With no arguments: one node, LevelDB, ./data, on loopback.

Flags beat KEELSON_* variables, which beat the settings file. A node with peers
needs KEELSON_CLUSTER_SECRET and, at its first start, KEELSON_ADMIN_PASSWORD.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			loaded, err := loadSettings(command)
			if err != nil {
				return err
			}
			loaded.ResetAdmin, loaded.Unfence = resetAdmin, unfence
			paceCollector()
			logger := newLogger(loaded)
			stopCatching := hangup.Catch(func() {
				logger.Warn("ignoring SIGHUP; settings are read at the start, and SIGTERM stops the node")
			})
			defer stopCatching()
			if len(loaded.IgnoredVariables) > 0 {
				logger.Warn("these variables are not settings, and have no effect", "names", loaded.IgnoredVariables)
			}
			onReady := func(ready node.Ready) { welcome(loaded, ready) }
			if err := node.Run(command.Context(), loaded, logger, onReady); err != nil {
				return err
			}
			logger.Info("stopped")
			return nil
		},
	}
	command.Flags().BoolVar(&resetAdmin, "reset-admin-password", false,
		"give the first administrator every right again, with KEELSON_ADMIN_PASSWORD or a new password")
	command.Flags().BoolVar(&unfence, "unfence", false,
		"start a node that has stopped for another cluster's sake, and ignore that cluster from now on")
	addSettingsFlags(command, func(string) bool { return true })
	return command
}

func addSettingsFlags(command *cobra.Command, wanted func(flag string) bool) {
	command.Flags().String("config", "", "settings `file`, such as application.yml")
	for _, setting := range settings.All {
		switch {
		case setting.Flag == "" || !wanted(setting.Flag):
		case setting.Default == "false":
			command.Flags().Bool(setting.Flag, false, setting.Usage)
		default:
			command.Flags().String(setting.Flag, setting.Default, setting.Usage)
		}
	}
}

func loadSettings(command *cobra.Command) (*settings.Settings, error) {
	sources := settings.Sources{Flags: map[string]string{}, Environment: os.Environ()}
	command.Flags().Visit(func(flag *pflag.Flag) { sources.Flags[flag.Name] = flag.Value.String() })
	sources.File = cmp.Or(sources.Flags["config"], os.Getenv(settings.FileVariable))
	loaded, err := settings.Load(sources)
	if err != nil {
		return nil, err
	}
	loaded.LiveLogLevel = new(slog.LevelVar)
	loaded.LiveLogLevel.Set(loaded.LogLevel)
	return loaded, nil
}

func newLogger(s *settings.Settings) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LiveLogLevel}
	if s.LogJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
