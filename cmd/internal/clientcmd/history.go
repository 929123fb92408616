package clientcmd

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
)

func historyCommand() *cobra.Command {
	return newCommand("history DOC", "List the kept versions of a document", 1, 1,
		func(s *session, args []string) error {
			versions, err := s.History(s.ctx, args[0])
			if err != nil {
				return err
			}
			var rows [][]any
			for _, version := range versions {
				var size any = version.Size
				if version.Deleted {
					size = "deleted"
				}
				rows = append(rows, []any{version.Version, version.Time, version.Author, size, version.Message})
			}
			return s.printTable(versions, "VERSION TIME AUTHOR BYTES MESSAGE", rows)
		})
}

func blameCommand() *cobra.Command {
	return newCommand("blame DOC [KEY]", "Show who last changed each key", 1, 2, func(s *session, args []string) error {
		origins, err := s.Blame(s.ctx, args[0], append(args, "")[1])
		if err != nil {
			return err
		}
		var rows [][]any
		for _, origin := range origins {
			version := fmt.Sprint(origin.Version.Version)
			if origin.OrEarlier {
				version += " or earlier"
			}
			rows = append(rows,
				[]any{keyIn(origin.Key, origin.InPart), version, origin.Time, origin.Author, origin.Message})
		}
		return s.printTable(origins, "KEY VERSION TIME AUTHOR MESSAGE", rows)
	})
}

func rollbackCommand() *cobra.Command {
	return writeFlags(newCommand("rollback DOC VERSION",
		"Publish a kept version again, also of a deleted document", 2, 2, func(s *session, args []string) error {
			version, err := parseVersion(args[1])
			if err != nil {
				return err
			}
			result, err := s.Rollback(s.ctx, args[0], version, s.writeOptions()...)
			return s.reportWrite(fmt.Sprintf("rolled %s back to the text of version %d", args[0], version), result, err)
		}))
}

func parseVersion(text string) (uint64, error) {
	version, err := strconv.ParseUint(text, 10, 53)
	if err != nil || version == 0 {
		return 0, fmt.Errorf("%q is not a version; `keelson history DOC` lists them", text)
	}
	return version, nil
}
