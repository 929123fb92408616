package clientcmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/node"
	"github.com/keelson-config/keelson/raft"
)

// offlineCommand works on the data folder of a node that is not running.
func offlineCommand(
	use, short, long string, arguments int, run func(command *cobra.Command, dataDir string, args []string) error,
) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Long: long}
	dataDir := command.Flags().String("data-dir", "", "the node's data `folder`")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) != arguments || *dataDir == "" {
			return usageError(command)
		}
		if err := run(command, *dataDir, args); err != nil {
			return err
		}
		command.PrintErrf("Start this one node, with `keelson serve --data-dir %s`. "+
			"Others join it from empty folders:\n"+
			"move the old members' data aside before they start again.\n", *dataDir)
		return nil
	}
	return command
}

func restoreCommand() *cobra.Command {
	const long = `Fill an empty data folder from a backup. It then starts, with any engine, as a new cluster of one.
Every document gets a new, higher version, so clients that were connected move to the restored values.
Run it as the user who runs the node. If that user cannot open the backup, write - and redirect: restore - <FILE.`
	return offlineCommand("restore FILE --data-dir DIR", "Fill an empty data folder from a backup", long, 1,
		func(command *cobra.Command, dataDir string, args []string) error {
			entries, err := os.ReadDir(dataDir)
			// A file system of its own brings this folder with it.
			entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == "lost+found" })
			if len(entries) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
				return errors.Join(fmt.Errorf("%s is not an empty folder; move it aside, or choose another",
					dataDir), err)
			}
			backup := os.Stdin
			if args[0] != "-" {
				if backup, err = os.Open(args[0]); err != nil {
					return err
				}
				defer backup.Close()
			}
			if _, err := backup.Seek(0, io.SeekCurrent); err != nil {
				return errors.New("a backup is read twice, so it cannot come through a pipe; " +
					"name its file, or redirect from one")
			}
			info, err := raft.Restore(node.RaftDir(dataDir), backup)
			if err != nil {
				return fmt.Errorf("cannot restore %s: %w", args[0], err)
			}
			command.PrintErrf("Restored %s from revision %d.\n", documents(info.Documents), info.Revision)
			return nil
		})
}

func recoverCommand() *cobra.Command {
	const long = `Make a stopped survivor the only member of a new cluster, after a majority is lost for good.
It keeps all that its log holds, so choose the survivor with the highest revision. Writes that only
the lost nodes had are gone, and every document gets a new, higher version.

An old member that comes back and reaches this node stops, and erases nothing. Move its data folder
aside to let it join. Old members that cannot reach this node have no way to know: keep them stopped.`
	return offlineCommand("recover --data-dir DIR", "Bring a survivor back after a quorum is lost for good", long, 0,
		func(_ *cobra.Command, dataDir string, _ []string) error {
			return raft.Recover(node.RaftDir(dataDir))
		})
}
