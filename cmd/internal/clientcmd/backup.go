package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/keelson-config/keelson/internal/storefmt"
)

func backupCommand() *cobra.Command {
	command := newCommand("backup FILE|-", "Save everything, while the cluster runs", 1, 1,
		func(s *session, args []string) error {
			save, place := s.saveBackup, args[0]
			if place == "-" {
				if s.json || term.IsTerminal(int(os.Stdout.Fd())) {
					return errors.New("with -, the backup goes to standard output; " +
						"send that to a file or a program, and leave out --json")
				}
				save, place = func(string) (storefmt.SnapshotInfo, error) {
					return s.copyBackup(s.stdout)
				}, "standard output"
			}
			info, err := save(place)
			if err != nil {
				// What was read before an interrupt would otherwise be called damaged.
				return fmt.Errorf("no backup was saved: %w", cmp.Or(context.Cause(s.ctx), err))
			}
			if s.json {
				return s.printJSON(map[string]any{"revision": info.Revision, "documents": info.Documents})
			}
			s.say("saved %s at revision %d to %s; it holds every secret, so keep it safe",
				documents(info.Documents), info.Revision, place)
			return nil
		})
	return localFlag(command)
}

// copyBackup checks the backup as it passes.
func (s *session) copyBackup(to io.Writer) (storefmt.SnapshotInfo, error) {
	backup, err := s.Backup(s.ctx, s.consistency())
	if err != nil {
		return storefmt.SnapshotInfo{}, err
	}
	defer backup.Close()
	return storefmt.InspectSnapshot(io.TeeReader(backup, to))
}

// saveBackup replaces an older backup only by one that has been checked.
func (s *session) saveBackup(path string) (info storefmt.SnapshotInfo, err error) {
	if old, err := os.Open(path); err == nil {
		stat, _ := old.Stat()
		foreign := !storefmt.IsSnapshot(old) && (stat == nil || stat.Size() > 0)
		old.Close()
		if foreign {
			return info, fmt.Errorf("%s exists and is not a backup; choose another name", path)
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".keelson-backup-")
	if failure, failed := errors.AsType[*fs.PathError](err); failed {
		return info, fmt.Errorf("cannot write in the folder %s: %w", filepath.Dir(path), failure.Err)
	}
	defer os.Remove(draft.Name())
	info, err = s.copyBackup(draft)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return info, err
	}
	return info, os.Rename(draft.Name(), path)
}
