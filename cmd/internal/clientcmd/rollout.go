package clientcmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

func rolloutCommand() *cobra.Command {
	var more sdk.Audience
	widen := stepCommand("widen DOC", "Add canaries", "widened",
		func(s *session, doc string, only sdk.Option) (sdk.Result, error) {
			return s.WidenRollout(s.ctx, doc, more, only)
		})
	audienceFlags(widen, &more)
	promote := stepCommand("promote DOC", "Publish the candidate to everyone", "promoted",
		func(s *session, doc string, only sdk.Option) (sdk.Result, error) {
			return s.PromoteRollout(s.ctx, doc, only)
		})
	var reason string
	abort := stepCommand("abort DOC", "Take the canaries back to the stable text", "aborted",
		func(s *session, doc string, only sdk.Option) (sdk.Result, error) {
			return s.AbortRollout(s.ctx, doc, reason, only)
		})
	abort.Flags().StringVarP(&reason, "message", "m", "", "the `reason`, to keep with the rollout and in history")
	return group("rollout", "Try a change on some clients first", rolloutStartCommand(),
		rolloutStatusCommand(), rolloutListCommand(), widen, promote, abort)
}

// percent is a flag that may be written with its sign.
type percent float64

func (p *percent) Type() string   { return "percent" }
func (p *percent) String() string { return fmt.Sprint(float64(*p)) }

func (p *percent) Set(text string) error {
	share, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	*p = percent(share)
	if err != nil {
		return errors.New("it takes a number from 0 to 100")
	}
	return nil
}

func audienceFlags(command *cobra.Command, audience *sdk.Audience) {
	command.Flags().Var((*percent)(&audience.Percent), "percent",
		"this `share` of all clients, picked by name, are canaries")
	command.Flags().StringSliceVar(&audience.Labels, "label", nil,
		"clients with this `KEY=VALUE` are canaries; name=NAME picks one")
	command.Flags().StringSliceVar(&audience.Addresses, "address", nil,
		"clients at these `addresses`, ranges and CIDR blocks are canaries")
	command.PreRunE = func(*cobra.Command, []string) error {
		if !slices.ContainsFunc([]string{"percent", "label", "address"}, command.Flags().Changed) {
			return errors.New("choose canaries with --percent, --label or --address")
		}
		return nil
	}
}

func describeAudience(audience sdk.Audience) string {
	parts := slices.Concat(audience.Labels, audience.Addresses)
	if audience.Percent > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%v%%", audience.Percent))
	}
	return oneLine(strings.Join(parts, ", "))
}

func describePlan(plan sdk.RolloutPlan) string {
	return fmt.Sprintf("%s, until %d of them reject it", describeAudience(plan.Audience), plan.Threshold)
}

func stepCommand(
	use, short, done string, take func(s *session, doc string, only sdk.Option) (sdk.Result, error),
) *cobra.Command {
	var id uint64
	command := newCommand(use, short, 1, 1, func(s *session, args []string) error {
		result, err := take(s, args[0], sdk.IfRollout(id))
		if errors.Is(err, sdk.ErrRefused) {
			err = fmt.Errorf("%w; see `keelson rollout status %s`", err, args[0])
		}
		return s.reportWrite(done+" the rollout of "+args[0], result, err)
	})
	command.Flags().Uint64Var(&id, "if-rollout", 0, "only if the rollout in progress has this `id`")
	return command
}

func rolloutStartCommand() *cobra.Command {
	var plan sdk.RolloutPlan
	var assignments []string
	var named, charset string
	command := newCommand("start DOC [FILE|-]", "Serve a file, or one changed key, to canaries", 1, 2,
		func(s *session, args []string) (err error) {
			var candidate sdk.Candidate
			switch {
			case len(assignments) > 1:
				return errors.New("--set changes one key; for more, give the whole candidate as a FILE")
			case (len(args) == 2) == (assignments != nil):
				return errors.New("give the candidate as a FILE, or else with --set KEY=VALUE")
			case assignments != nil:
				var found bool
				candidate.Key, candidate.Text, found = strings.Cut(assignments[0], "=")
				if !found || candidate.Key == "" {
					return errors.New("--set takes KEY=VALUE")
				}
				candidate.Part, candidate.AsString = s.part(), s.flag("string")
			case s.part() != 0 || s.flag("string"):
				return errors.New("--part and --string go with --set")
			default:
				if candidate, err = s.readCandidate(args[0], args[1], named, charset); err != nil {
					return err
				}
			}
			result, err := s.StartRollout(s.ctx, args[0], candidate, plan, s.writeOptions()...)
			if err == nil && result.Version != 0 && !s.hasCanaries(args[0]) {
				result.Warnings = append(result.Warnings,
					"no client is a canary so far; `keelson clients` shows their names and labels")
			}
			return s.reportWrite(fmt.Sprintf("started a rollout of %s to %s",
				args[0], describeAudience(plan.Audience)), result, err)
		})
	command.Example = `  keelson rollout start shop/prod.yaml prod.yaml --percent 10
  keelson rollout start shop/prod.yaml --set db.pool=50 --label zone=a --dry-run`
	audienceFlags(command, &plan.Audience)
	command.Flags().IntVar(&plan.Threshold, "threshold", 1,
		"abort when this `many` canaries have rejected the candidate")
	command.Flags().StringArrayVar(&assignments, "set", nil, "the candidate is today's text with this `KEY=VALUE`")
	stringFlag(partFlag(command))
	formatFlag(command, &named)
	charsetFlag(command, &charset)
	command.MarkFlagsMutuallyExclusive("set", "format")
	command.MarkFlagsMutuallyExclusive("set", "charset")
	return writeFlags(command)
}

// hasCanaries gives the benefit of any doubt, as when the rollout has ended already.
func (s *session) hasCanaries(doc string) bool {
	holders, err := s.Clients(s.ctx, doc)
	if err != nil || slices.ContainsFunc(holders.Clients, func(holder sdk.Holder) bool { return holder.Canary }) {
		return true
	}
	rollout, err := s.Rollout(s.ctx, doc)
	return err != nil || rollout.State != "active"
}

func (s *session) readCandidate(doc, file, named, charset string) (candidate sdk.Candidate, err error) {
	read, err := s.readDocumentFile(doc, file, named, charset)
	if err != nil {
		return candidate, err
	}
	candidate = sdk.Candidate{Text: string(read.raw), Format: read.asked}
	if read.format != format.Binary {
		candidate.Text, err = read.text()
	}
	return candidate, err
}

func rolloutListCommand() *cobra.Command {
	return newCommand("list", "List each document's rollout in progress, or else its last", 0, 0,
		func(s *session, _ []string) error {
			rollouts, err := s.Rollouts(s.ctx)
			if err != nil {
				return err
			}
			var rows [][]any
			for _, r := range rollouts {
				rows = append(rows, []any{
					r.ID, r.Namespace + "/" + r.DataID, r.State, describeAudience(r.Audience),
					r.Started, r.Author, cmp.Or(r.Reason, r.Message),
				})
			}
			return s.printTable(rollouts, "ID DOCUMENT STATE CANARIES STARTED AUTHOR NOTE", rows)
		})
}

func rolloutStatusCommand() *cobra.Command {
	var text bool
	command := newCommand("status DOC", "Show a document's rollout in progress, or else its last", 1, 1,
		func(s *session, args []string) error {
			rollout, err := s.Rollout(s.ctx, args[0])
			switch {
			case err != nil:
				return err
			case s.json:
				return s.printJSON(rollout)
			case text && rollout.Text == nil:
				return fmt.Errorf("the candidate was promoted, so `keelson history %s` has it", args[0])
			case text:
				content, err := format.Format(rollout.Format).Content(*rollout.Text)
				if err != nil {
					return err
				}
				return s.print(content)
			}
			return s.printRollout(args[0], rollout)
		})
	command.Flags().BoolVar(&text, "candidate", false, "print only the candidate's text, also of an aborted rollout")
	return command
}

func (s *session) printRollout(doc string, r sdk.Rollout) error {
	fields := [][]any{
		{"rollout", r.ID}, {"state", r.State}, {"reason", r.Reason},
		{"canaries", describePlan(r.RolloutPlan)}, {"message", r.Message},
		{"started", r.Started}, {"started by", r.Author},
		{"approved by", r.ApprovedBy}, {"ended", r.Ended}, {"ended by", r.EndedBy},
	}
	for _, rejection := range r.Rejections {
		fields = append(fields, []any{"rejected by", oneLine(rejection.Client) + ": " + oneLine(rejection.Reason)})
	}
	if r.State != "active" {
		return s.printFields(fields)
	}
	holders, err := s.Clients(s.ctx, doc)
	if err == nil {
		s.warnIfIncomplete(holders)
		fields = append(fields, []any{"clients", progressOf(r, holders)})
	} else if !errors.Is(err, sdk.ErrForbidden) { // a reader may see the rollout, but not the clients
		return err
	}
	stable, err := s.Get(s.ctx, doc)
	if err == nil {
		err = s.printFields(fields)
	}
	if err != nil || r.Text == nil {
		return err
	}
	return s.printDiff(format.ContentDiff("stable", "candidate",
		format.Format(stable.Format), format.Format(r.Format), storedText(stable), *r.Text))
}

func progressOf(rollout sdk.Rollout, holders sdk.Holders) string {
	canaries, reports := 0, map[string]int{}
	for _, client := range holders.Clients {
		if !client.Canary {
			continue
		}
		canaries++
		// A canary that was added later may have reported on the stable text of an earlier step.
		if client.ReportedVersion >= max(client.Version, rollout.ID) {
			reports[client.Status]++
		}
	}
	return fmt.Sprintf("%d of %d are canaries: %d applied, %d rejected, %d have not said",
		canaries, len(holders.Clients), reports["applied"],
		reports["rejected"], canaries-reports["applied"]-reports["rejected"])
}
