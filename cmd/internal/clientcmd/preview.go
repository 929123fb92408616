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

// printChanges prints each document's diff, under a heading that also shows a change without one.
func (s *session) printChanges(preview *sdk.Preview) error {
	for _, change := range preview.Changes {
		action := "update"
		if change.Deleted {
			action = "delete"
		} else if change.Version == 0 {
			action = "create"
		}
		if err := s.printDiff(fmt.Sprintf("%s %s/%s\n%s", action, change.Namespace, change.DataID, change.Diff)); err != nil {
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
			keys = append(keys, key.Change+" "+oneLine(key.Key))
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
		s.say("dry run: nothing was changed; the server would take this only with --propose, for a second person to approve")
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
