package clientcmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

func watchCommand() *cobra.Command {
	var selection sdk.Selection
	command := newCommand("watch DOC...", "Print documents now and whenever they change", 0, -1,
		func(s *session, args []string) error {
			if len(args)+len(selection.Views) == 0 {
				return usageError(s.command)
			}
			for _, name := range args {
				if namesView(name) {
					selection.Views = append(selection.Views, name)
				} else {
					selection.Docs = append(selection.Docs, name)
				}
			}
			for update, err := range s.Watch(s.ctx, selection) {
				if err == nil {
					err = s.printUpdate(update)
				}
				if err != nil {
					return err
				}
				if update.Reset {
					s.sayAbsent(selection.Docs, update)
				}
			}
			return nil
		})
	command.Long = `Print documents now and whenever they change, until interrupted. NAMESPACE/* is a whole namespace,
and NAMESPACE/PROFILE,PROFILE a merged view. With --json, each update is one line.`
	command.Flags().Uint64Var(&selection.After, "after", 0, "print only what changed after this `revision`")
	command.Flags().StringArrayVar(&selection.Views, "view", nil,
		"also watch the merged view `NAMESPACE/PROFILE,PROFILE`")
	return applicationFlags(command)
}

// sayAbsent names the documents that the full state lacks, in the server's words, which suggest the
// name that was meant.
func (s *session) sayAbsent(docs []string, state sdk.Update) {
	for _, doc := range docs {
		if strings.HasSuffix(doc, "/*") || slices.ContainsFunc(state.Changes,
			func(c sdk.Change) bool { return c.Namespace+"/"+c.DataID == doc }) {
			continue
		}
		if _, err := s.Get(s.ctx, doc, sdk.Local()); errors.Is(err, sdk.ErrNotFound) {
			s.say("warning: %s", Explain(err))
		}
	}
}

func (s *session) printUpdate(update sdk.Update) error {
	if s.json {
		return s.printJSON(update)
	}
	if len(update.Changes) == 0 {
		s.say("nothing is there at revision %d; waiting", update.Revision)
	}
	var out strings.Builder
	for _, change := range update.Changes {
		name, text, state := change.Namespace+"/"+change.DataID, change.Content, ""
		if change.Format == string(format.Binary) && !change.Deleted {
			text = fmt.Sprintf("(%d bytes of binary content)", format.Binary.Size(text))
		}
		if change.View != "" {
			name, text = change.View, string(change.Values)
		}
		if change.Deleted || change.Error != "" {
			state = ": " + cmp.Or(change.Error, "deleted")
		}
		for _, rollout := range change.Candidates {
			state += fmt.Sprintf(" (candidate of rollout %d)", rollout)
		}
		fmt.Fprintf(&out, "==> %s, version %d%s\n%s", name, change.Version, state, text)
		if text != "" && !strings.HasSuffix(text, "\n") {
			out.WriteByte('\n')
		}
	}
	return s.print(out.String())
}
