package clientcmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core"
)

func backupCommand() *cobra.Command {
	command := newCommand("backup FILE", "Save everything, while the cluster runs", 1, 1, func(s *session, args []string) error {
		if old, err := os.Open(args[0]); err == nil {
			info, _ := old.Stat()
			foreign := !core.IsSnapshot(old) && (info == nil || info.Size() > 0)
			if old.Close(); foreign {
				return fmt.Errorf("%s exists and is not a backup; choose another name", args[0])
			}
		}
		backup, err := s.Backup(s.ctx, s.consistency())
		if err != nil {
			return err
		}
		defer backup.Close()
		// An older backup under this name is replaced only by one that has been checked.
		draft, err := os.CreateTemp(filepath.Dir(args[0]), ".keelson-backup-")
		if err != nil {
			return err
		}
		defer os.Remove(draft.Name())
		info, err := core.InspectSnapshot(io.TeeReader(backup, draft))
		if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
			err = os.Rename(draft.Name(), args[0])
		}
		if err != nil {
			return fmt.Errorf("no backup was saved: %w", err)
		}
		if s.json {
			return s.printJSON(map[string]any{"revision": info.Revision, "documents": info.Documents})
		}
		s.say("saved %s at revision %d to %s; it holds every secret, so keep it safe", documents(info.Documents), info.Revision, args[0])
		return nil
	})
	return localFlag(command)
}
