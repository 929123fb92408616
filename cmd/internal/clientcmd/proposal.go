package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

const proposalsHint = "`keelson proposal list` shows the open ones"

func proposalCommand() *cobra.Command {
	return group("proposal", "See and decide the changes that were made with --propose",
		proposalListCommand(), proposalShowCommand(),
		decisionCommand("approve PROPOSAL", "Publish another person's proposal, or start its rollout",
			"approved", (*sdk.Client).ApproveProposal),
		decisionCommand("decline PROPOSAL", "Close a proposal, or withdraw your own",
			"closed", (*sdk.Client).DeclineProposal),
		decisionCommand("renew PROPOSAL", "Propose the same edits to today's documents, under a new id",
			"renewed", (*sdk.Client).RenewProposal))
}

func decisionCommand(
	use, short, done string, decide func(*sdk.Client, context.Context, string, string) (sdk.Result, error),
) *cobra.Command {
	var comment string
	command := newCommand(use, short, 1, 1, func(s *session, args []string) error {
		result, err := decide(s.Client, s.ctx, args[0], comment)
		if errors.Is(err, sdk.ErrVersionMismatch) {
			err = fmt.Errorf("%w, with `keelson proposal renew %s`", err, args[0])
		}
		return s.reportWrite(done+" the proposal "+args[0], result, withListHint(err, proposalsHint))
	})
	command.Flags().StringVarP(&comment, "message", "m", "", "a `comment` to keep with the proposal")
	return command
}

func closed(proposal sdk.Proposal) bool { return proposal.State != "open" }

func stateOf(proposal sdk.Proposal) string {
	if proposal.Stale {
		return "stale"
	}
	return proposal.State
}

func documentsOf(proposal sdk.Proposal) (names []string) {
	for _, change := range proposal.Changes {
		names = append(names, change.Namespace+"/"+change.DataID)
	}
	return names
}

func proposalListCommand() *cobra.Command {
	var all bool
	command := newCommand("list", "List the open proposals, newest first", 0, 0, func(s *session, _ []string) error {
		proposals, err := s.Proposals(s.ctx)
		if err != nil {
			return err
		}
		if !all {
			proposals = slices.DeleteFunc(proposals, closed)
		}
		var rows [][]any
		for _, p := range proposals {
			rows = append(rows,
				[]any{p.ID, stateOf(p), p.Time, p.Author, someOf(documentsOf(p), len(p.Changes)), p.Message})
		}
		return s.printTable(proposals, "ID STATE TIME AUTHOR DOCUMENTS MESSAGE", rows)
	})
	command.Flags().BoolVar(&all, "all", false, "also list those that have been decided")
	return command
}

func proposalShowCommand() *cobra.Command {
	return newCommand("show PROPOSAL", "Show a proposal and, while it is open, its diff", 1, 1,
		func(s *session, args []string) error {
			p, err := s.Proposal(s.ctx, args[0])
			if err != nil {
				return withListHint(err, proposalsHint)
			}
			if s.json {
				return s.printJSON(p)
			}
			fields := [][]any{
				{"proposal", p.ID}, {"state", stateOf(p)}, {"author", p.Author},
				{"time", p.Time}, {"message", p.Message},
				{"decided", p.Decided}, {"decided by", p.DecidedBy},
				{"comment", p.Comment}, {"renewed as", p.RenewedAs},
			}
			for i, doc := range documentsOf(p) {
				if p.Changes[i].Format != "" {
					doc += ", as " + p.Changes[i].Format
				}
				fields = append(fields, []any{"document", doc})
			}
			if p.Rollout != nil {
				fields = append(fields, []any{"rollout to", describePlan(*p.Rollout)})
			}
			if err := s.printFields(fields); err != nil || p.Preview == nil {
				return err
			}
			if err := s.printChanges(p.Preview, true); err != nil {
				return err
			}
			if p.Preview.Problem != nil {
				s.say("warning: it cannot be published as things stand: %s", Explain(p.Preview.Problem))
			}
			if p.Stale {
				s.say("warning: a document has changed since, and this is the diff against today's text; "+
					"the author must run `keelson proposal renew %s`", p.ID)
			}
			return nil
		})
}
