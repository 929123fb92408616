package release

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/jsonrecord"
)

// The literals in this file are stored data, which every later release must read and older ones must understand.

var (
	earlier = time.Date(2030, 1, 2, 3, 4, 5, 6e6, time.UTC)
	later   = earlier.Add(time.Hour)
	plan    = Plan{Audience{Percent: 12.5, Labels: []string{"zone=eu"}, Addresses: []string{"10.0.0.0/8"}}, 2}
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheStoredFormOfARollout(t *testing.T) {
	t.Parallel()
	for stored, rollout := range map[string]Rollout{
		`{"id":0,"namespace":"shop","dataId":"prod","state":"active","percent":5,"labels":[],"addresses":[],"threshold":1,` +
			`"base":7,"format":"yaml","author":"alice","message":"","started":"2030-01-02T03:04:05.006Z","rejections":[]}`: {
			Namespace: "shop", DataID: "prod", State: Active, Plan: Plan{Audience{5, []string{}, []string{}}, 1},
			Base: 7, Format: format.YAML, Author: "alice", Started: earlier, Rejections: []Rejection{},
		},
		`{"id":8,"namespace":"shop","dataId":"prod","state":"aborted","percent":12.5,"labels":["zone=eu"],` +
			`"addresses":["10.0.0.0/8"],"threshold":2,"base":7,"format":"yaml","author":"alice","approvedBy":"bob",` +
			`"message":"try","started":"2030-01-02T03:04:05.006Z",` +
			`"rejections":[{"client":"web-1","reason":"bad","time":"2030-01-02T04:04:05.006Z"}],` +
			`"ended":"2030-01-02T04:04:05.006Z","endedBy":"carol","reason":"slow"}`: {
			ID: 8, Namespace: "shop", DataID: "prod", State: Aborted, Plan: plan, Base: 7, Format: format.YAML,
			Author: "alice", ApprovedBy: "bob", Message: "try", Started: earlier,
			Rejections: []Rejection{{Client: "web-1", Reason: "bad", Time: later}}, Ended: later, EndedBy: "carol", Reason: "slow",
		},
	} {
		op := putRollout(rolloutRecords, rollout)
		equal(t, op.ID, core.RecordID{Kind: "rollout", Name: "shop/prod"})
		equal(t, string(op.Value), stored)
		equal(t, decodeRollout(&core.Record{Value: []byte(stored)}).rollout, rollout)
	}
}

func TestTheStoredFormOfAProposal(t *testing.T) {
	t.Parallel()
	for stored, proposal := range map[string]Proposal{
		`{"id":"0a","state":"open","author":"alice","person":"alice","message":"","time":"2030-01-02T03:04:05.006Z",` +
			`"changes":[{"namespace":"shop","dataId":"prod","op":"put","base":0}],"stale":false}`: {
			ID: "0a", State: proposalOpen, Author: "alice", Person: "alice", Time: earlier,
			Changes: []ProposedChange{{Namespace: "shop", DataID: "prod", Op: "put"}},
		},
		`{"id":"0a","state":"renewed","author":"token:ci","person":"alice","message":"try","time":"2030-01-02T03:04:05.006Z",` +
			`"changes":[{"namespace":"shop","dataId":"prod","op":"set-key","key":"a","format":"yaml","part":2,"string":true,"base":7}],` +
			`"rollout":{"percent":12.5,"labels":["zone=eu"],"addresses":["10.0.0.0/8"],"threshold":2},"stale":false,` +
			`"decidedBy":"bob","decided":"2030-01-02T04:04:05.006Z","comment":"again","renewedAs":"0b"}`: {
			ID: "0a", State: proposalRenewed, Author: "token:ci", Person: "alice", Message: "try", Time: earlier,
			Changes: []ProposedChange{
				{Namespace: "shop", DataID: "prod", Op: "set-key", Key: "a", Format: format.YAML, Part: 2, AsString: true, Base: 7},
			},
			Rollout: &plan, DecidedBy: "bob", Decided: later, Comment: "again", RenewedAs: "0b",
		},
	} {
		equal(t, jsonrecord.Decode[storedProposal](&core.Record{Value: []byte(stored)}).proposal(), proposal)
		proposal.Stale = true
		op := putProposal(proposal)
		equal(t, op.ID, core.RecordID{Kind: "proposal", Name: "0a"})
		equal(t, string(op.Value), stored)
	}
}

func TestTheStoredWords(t *testing.T) {
	t.Parallel()
	equal(t, []string{Active, Promoted, Aborted, endedRecords}, []string{"active", "promoted", "aborted", "last-rollout"})
	equal(t, []string{proposalOpen, proposalApproved, proposalDeclined, proposalWithdrawn, proposalRenewed},
		[]string{"open", "approved", "declined", "withdrawn", "renewed"})
	equal(t, []string{opNames[core.PutText], opNames[core.DeleteDocument], opNames[core.SetKey], opNames[core.DeleteKey]},
		[]string{"put", "delete", "set-key", "delete-key"})
	// Idempotency receipts store a hash of this.
	equal(t, fmt.Sprint(plan.Audience), "{12.5 [zone=eu] [10.0.0.0/8]}")
}
