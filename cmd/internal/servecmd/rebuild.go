package servecmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/node"
)

// NewRebuild returns `keelson rebuild`.
func NewRebuild() *cobra.Command {
	command := &cobra.Command{
		Use:   "rebuild",
		Short: "Make a stopped node's Raft folder anew from its storage engine",
		Long: `Make a stopped node's Raft folder anew from its storage engine, after that folder was lost,
damaged or replaced by an older one. Run it as the node's user, with the node's settings.

The node then starts as a new cluster of one, with all that the engine holds and whatever of the old
log can still be read. Every document gets a new, higher version. The old folder is kept beside the new.

A member of a cluster that still works needs none of this: move its data folder aside, and let it rejoin.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			loaded, err := loadSettings(command)
			if err != nil {
				return err
			}
			rebuilt, err := node.Rebuild(command.Context(), loaded, newLogger(loaded))
			if err != nil {
				return fmt.Errorf("nothing was changed: %w", err)
			}
			command.PrintErrf("Rebuilt from revision %d. Documents: %d. Later log entries kept: %d.\n",
				rebuilt.Base.Revision, rebuilt.Base.Documents, rebuilt.Kept)
			if rebuilt.LogUnreadable {
				command.PrintErrln("No log could be read. " +
					"If the node had crashed, its last writes may not have reached the engine.")
			}
			if rebuilt.Lost > 0 {
				command.PrintErrf("Log entries lost to damage, with any writes that they held: %d.\n", rebuilt.Lost)
			}
			if rebuilt.SetAside != "" {
				command.PrintErrf("The old Raft folder is kept as %s.\n", rebuilt.SetAside)
			}
			command.PrintErrln("Start this one node as before. Others join it from empty folders.")
			return nil
		},
	}
	addSettingsFlags(command, func(flag string) bool {
		return slices.Contains([]string{"data-dir", "engine", "plugin-dir"}, flag)
	})
	return command
}
