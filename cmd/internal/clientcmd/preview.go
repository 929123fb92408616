package clientcmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/sdk"
)

// namedAtMost keeps a dry run's lists to a line. --json has more.
const namedAtMost = 10

// showsText keeps all text and values out of logs unless they are asked for, since any of them may be a secret.
func (s *session) showsText() bool {
	if s.command.Flags().Changed("diff") {
		return s.flag("diff")
	}
	return s.onTerminal()
}

// withoutSecrets removes text and values from a dry run's result, unless the user may be shown them.
func (s *session) withoutSecrets(result sdk.Result) sdk.Result {
	if result.Preview == nil || s.showsText() {
		return result
	}
	result.Preview = new(*result.Preview)
	result.Preview.Changes = slices.Clone(result.Preview.Changes)
	for i := range result.Preview.Changes {
		change := &result.Preview.Changes[i]
		change.Content, change.Diff, change.Keys = "", "", withoutValues(change.Keys)
	}
	return result
}

func hide(value string) string {
	if value == "" {
		return ""
	}
	return "(hidden)"
}

func withoutValues(keys []sdk.KeyChange) []sdk.KeyChange {
	shown := append([]sdk.KeyChange{}, keys...)
	for i, key := range shown {
		shown[i].Old, shown[i].New = hide(key.Old), hide(key.New)
	}
	return shown
}

// describeChange gives a diff of the text if text is set, and else the names of the keys that change.
func describeChange(diff string, keys []sdk.KeyChange, text bool) string {
	if text || diff == "" && len(keys) == 0 {
		return diff
	}
	var lines strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&lines, "  %s %s\n", key.Change, oneLine(keyIn(key.Key, key.InPart)))
	}
	return cmp.Or(lines.String(), "  the text changes, but no key does; --diff shows it\n")
}

// printChanges describes each document's change, under a heading that also shows one without a diff.
func (s *session) printChanges(preview *sdk.Preview, text bool) error {
	for _, change := range preview.Changes {
		action := "update"
		if change.Deleted {
			action = "delete"
		} else if change.Version == 0 {
			action = "create"
		}
		heading := fmt.Sprintf("%s %s/%s\n", action, change.Namespace, change.DataID)
		if err := s.printDiff(heading + describeChange(change.Diff, change.Keys, text)); err != nil {
			return err
		}
	}
	return nil
}

// sayVerdict tells what a dry run found, beside its diffs and its refusal.
func (s *session) sayVerdict(result sdk.Result, refusal error) {
	preview := result.Preview
	s.sayWarnings(result.Warnings)
	for _, change := range preview.Changes {
		var keys []string
		for _, key := range change.Keys {
			keys = append(keys, key.Change+" "+oneLine(keyIn(key.Key, key.InPart)))
		}
		if keys != nil {
			s.say("keys of %s/%s: %s", change.Namespace, change.DataID, someOf(keys, len(keys)))
		}
	}
	if preview.Holders != nil {
		var names []string
		for _, client := range preview.Clients {
			names = append(names, oneLine(cmp.Or(client.Name, client.Address)))
		}
		// With --split, a client is listed once for each transaction.
		names = slices.Compact(names)
		s.say("clients affected: %s", cmp.Or(someOf(names, len(names)+preview.Affected-len(preview.Clients)), "none"))
		s.warnIfIncomplete(*preview.Holders)
	}
	switch {
	case refusal != nil:
		s.say("dry run: nothing was changed, and the server would refuse this")
	case preview.ReviewRequired && !s.flag("propose"):
		s.say("dry run: nothing was changed; " +
			"the server would take this only with --propose, for a second person to approve")
	default:
		s.say("dry run: nothing was changed; the server would accept this")
	}
}

func someOf(names []string, total int) string {
	names = names[:min(len(names), namedAtMost)]
	if total > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
	}
	return strings.Join(names, ", ")
}
