package clientcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

func watchCommand() *cobra.Command {
	var selection sdk.Selection
	command := newCommand("watch DOC...", "Print documents now and whenever they change", 0, -1, func(s *session, args []string) error {
		if selection.Docs = args; len(args)+len(selection.Views) == 0 {
			return usageError(s.command)
		}
		for update, err := range s.Watch(s.ctx, selection) {
			if err == nil {
				err = s.printUpdate(update)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	command.Long = `Print documents now and whenever they change, until interrupted. NAMESPACE/* is a whole namespace.
With --json, each update is one line.`
	command.Flags().Uint64Var(&selection.After, "after", 0, "print only what changed after this `revision`")
	command.Flags().StringArrayVar(&selection.Views, "view", nil, "also watch the merged view `NAMESPACE/PROFILE,PROFILE`")
	return applicationFlags(command)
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
