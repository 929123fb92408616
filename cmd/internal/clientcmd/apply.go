package clientcmd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/folder"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

// plannedChange is one document's part in an apply.
type plannedChange struct {
	Doc string `json:"document"`
	// Action is create, update or delete.
	Action string `json:"action"`
	// Replaces is the version that an update or a deletion undoes.
	Replaces *sdk.Version    `json:"replaces,omitempty"`
	Keys     []sdk.KeyChange `json:"keys"`
	Diff     string          `json:"diff,omitempty"`
	before   sdk.Change
	op       sdk.Op
}

func (c plannedChange) heading() string {
	heading := c.Action + " " + c.Doc
	if c.Action == "update" && c.before.Format != c.op.Format {
		heading += fmt.Sprintf(", from %s to %s", c.before.Format, c.op.Format)
	}
	if old := c.Replaces; old != nil {
		heading += fmt.Sprintf(", replacing version %d by %s at %s",
			old.Version, oneLine(old.Author), old.Time.Local().Format(time.DateTime))
		if old.Message != "" {
			heading += ": " + oneLine(old.Message)
		}
	}
	return heading + "\n"
}

func applyCommand() *cobra.Command {
	var prune, split bool
	var charset string
	command := newCommand("apply DIR", "Show what a folder would change, and publish it as one transaction", 1, 1,
		func(s *session, args []string) error {
			contents, err := folder.Read(args[0])
			if err != nil {
				return fmt.Errorf("nothing was published:\n%w", err)
			}
			if len(contents.Namespaces) == 0 {
				return fmt.Errorf("%s holds no namespace; documents go in %[1]s/NAMESPACE/DATAID", args[0])
			}
			for _, file := range contents.Skipped {
				s.say("skipping %s, which is in no namespace's folder", oneLine(file))
			}
			for _, file := range contents.Backups {
				s.say("skipping %s, which is left over from an editor or a merge", oneLine(file))
			}
			for _, file := range contents.Hidden {
				s.say("skipping %s, which is hidden; to publish it, give it a name such as app.env", oneLine(file))
			}
			published, err := s.published(contents.Namespaces)
			if err != nil {
				return err
			}
			plan, err := planChanges(contents.Files, published, charset, prune)
			if err != nil {
				return fmt.Errorf("nothing was published:\n%w", err)
			}
			if err := s.showPlan(plan); err != nil {
				return err
			}
			var result sdk.Result
			if len(plan) > 0 {
				result, err = s.publishPlan(plan, split)
			}
			// A reader's token is enough to check a folder before it is merged.
			if s.flag("dry-run") && errors.Is(err, sdk.ErrForbidden) {
				warning := "the server has not checked the changes, which takes the role editor: " + err.Error()
				result, err = sdk.Result{Warnings: []string{warning}}, nil
			}
			switch {
			case err != nil && result.Preview == nil:
			case s.json:
				report := struct {
					Changes []plannedChange `json:"changes"`
					sdk.Result
				}{plan, s.withoutSecrets(result)}
				if err := s.printJSON(report); err != nil {
					return err
				}
			case len(plan) == 0:
				s.say("nothing to change")
			case s.flag("dry-run"):
				s.say("would change %s", documents(len(plan)))
				if result.Preview != nil {
					s.sayVerdict(result, err)
				} else {
					s.sayWarnings(result.Warnings)
				}
			default:
				return s.reportWrite("changed "+documents(len(plan)), result, nil)
			}
			return err
		})
	command.Flags().BoolVar(&prune, "prune", false, "delete documents that DIR lacks, in the namespaces that it has")
	command.Flags().BoolVar(&split, "split", false,
		"use several transactions if one would be over the limit; readers may see some before others")
	charsetFlag(command, &charset)
	changeFlags(command)
	command.MarkFlagsMutuallyExclusive("propose", "split")
	return command
}

// planChanges makes each change conditional on the version that its diff was made from.
// It reports the faults of all files.
func planChanges(files []folder.File, published []sdk.Change, charset string, prune bool) ([]plannedChange, error) {
	unmatched := map[string]sdk.Change{}
	for _, doc := range published {
		unmatched[doc.Namespace+"/"+doc.DataID] = doc
	}
	plan := []plannedChange{}
	var faults []error
	for _, file := range files {
		name := file.ID.String()
		before, exists := unmatched[name]
		delete(unmatched, name)
		wanted, err := file.Document(format.Format(before.Format), charset)
		if err == nil && exists && before.Content == wanted.Text && before.Format == string(wanted.Format) {
			continue
		}
		var parsed *format.Document
		if err == nil {
			parsed, err = file.Check(wanted)
		}
		if err != nil {
			faults = append(faults, err)
			continue
		}
		plan = append(plan, planChange(name, before, parsed))
	}
	if prune {
		for _, name := range slices.Sorted(maps.Keys(unmatched)) {
			plan = append(plan, planChange(name, unmatched[name], nil))
		}
	}
	return plan, errors.Join(faults...)
}

// planChange deletes the document if next is nil.
func planChange(name string, before sdk.Change, next *format.Document) plannedChange {
	change := plannedChange{
		Doc: name, Action: "delete", before: before, op: sdk.Op{Doc: name, Delete: true, IfVersion: &before.Version},
	}
	text := ""
	if next != nil {
		text, change.op.Delete, change.op.Format = next.Text(), false, string(next.Format())
		change.op.Text, _ = next.Format().Content(text) // it has been parsed
		change.Action = "update"
		if before.Version == 0 {
			change.Action = "create"
		}
	}
	// One that is absent does not parse, and so has no keys.
	old, _ := format.Parse(format.Format(before.Format), before.Content)
	change.Keys = keyChanges(old, next)
	change.Diff = format.ContentDiff(name, name, format.Format(before.Format),
		format.Format(change.op.Format), before.Content, text)
	return change
}

// showPlan says whose versions the plan replaces, and prints it, or readies it for --json.
func (s *session) showPlan(plan []plannedChange) (err error) {
	listed := map[string][]sdk.Listed{}
	for i := range plan {
		change, before := &plan[i], plan[i].before
		if before.Version != 0 && listed[before.Namespace] == nil {
			if listed[before.Namespace], err = s.Documents(s.ctx, before.Namespace); err != nil {
				return err
			}
		}
		// A document that has changed again is not found, and the transaction will be refused for it.
		for _, doc := range listed[before.Namespace] {
			if doc.DataID == before.DataID && doc.Version.Version == before.Version {
				change.Replaces = &doc.Version
			}
		}
		if !s.json {
			description := describeChange(change.Diff, change.Keys, s.showsText())
			if err := s.printDiff(change.heading() + description); err != nil {
				return err
			}
		} else if !s.showsText() {
			change.Diff, change.Keys = "", withoutValues(change.Keys)
		}
	}
	return nil
}

func (s *session) publishPlan(plan []plannedChange, split bool) (total sdk.Result, err error) {
	ops := make([]sdk.Op, len(plan))
	for i, change := range plan {
		ops[i] = change.op
	}
	// Only the server knows its limits, so a transaction that it finds too large is halved.
	for done, size := 0, len(ops); done < len(ops); {
		part := ops[done:min(done+size, len(ops))]
		result, err := s.Transact(s.ctx, part, s.writeOptions()...)
		tooLarge := errors.Is(err, sdk.ErrTooLarge) && len(part) > 1
		if tooLarge && split {
			size = (len(part) + 1) / 2
			continue
		}
		total = joined(total, result)
		switch {
		case tooLarge:
			return total, fmt.Errorf("nothing was published: %w; "+
				"raise keelson.limits, or give up atomicity with --split", err)
		case err != nil && done > 0 && !s.flag("dry-run"):
			return total, fmt.Errorf("%d of %d changes were published, and then: %w", done, len(ops), err)
		case err != nil:
			return total, err
		}
		done += len(part)
	}
	return total, nil
}

// joined adds what the earlier transactions of a plan came to, to the result of the next.
func joined(earlier, next sdk.Result) sdk.Result {
	next.Warnings = append(earlier.Warnings, next.Warnings...)
	if before, now := earlier.Preview, next.Preview; before != nil && now != nil {
		now.Changes, now.Affected = append(before.Changes, now.Changes...), before.Affected+now.Affected
		now.ReviewRequired = now.ReviewRequired || before.ReviewRequired
		if before.Holders != nil && now.Holders != nil {
			now.Clients = append(before.Clients, now.Clients...)
		}
	}
	return next
}
