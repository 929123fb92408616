package clients

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/internal/presence"
)

// maxReports bounds one request. It is as many as the documents and views that one watch may name.
const maxReports = 1000

// Report says whether a client applied or rejected a version of a document or, if View is set, of a merged view.
type Report struct {
	Doc     core.DocID
	View    *view.Spec
	Version uint64
	// Candidates are the ids of the rollouts that the version was marked with.
	Candidates []uint64
	Rejected   bool
	Reason     string
}

// Report notes a client's reports on this node. Only a canary's rejection of a current candidate is replicated.
func (t *Tracker) Report(ctx context.Context, caller *access.Caller, client *presence.Client, reports []Report) error {
	if len(reports) > maxReports {
		return core.Errorf(core.ErrInvalid, "a request takes up to %d reports", maxReports)
	}
	_, err := access.Authorized(ctx, t.store.Authority, caller, func(caller *access.Caller) (struct{}, error) {
		return struct{}{}, t.record(ctx, caller, client, reports)
	})
	return err
}

func (t *Tracker) record(ctx context.Context, caller *access.Caller, client *presence.Client, reports []Report) error {
	// The client may have got its candidate from a node that is ahead of this one.
	if slices.ContainsFunc(reports, func(r Report) bool { return r.Rejected && len(r.Candidates) > 0 }) {
		if err := t.store.Linearize(ctx, caller); err != nil {
			return err
		}
	}
	// Go on after a refused report, so that a rejection later in the list still counts.
	var firstRefusal error
	for _, report := range reports {
		docs, err := t.reportedOn(caller, client, report)
		if err != nil {
			firstRefusal = cmp.Or(firstRefusal, err)
			continue
		}
		reason := release.ClipReason(report.Reason)
		for _, doc := range docs {
			if doc == nil {
				continue
			}
			t.reports.Put(presence.Trace{
				Client: *client, Doc: doc.ID, Revision: report.Version, Time: time.Now(),
				Rejected: report.Rejected, Reason: reason,
			})
			ofCandidate := doc.Candidate != 0 && slices.Contains(report.Candidates, doc.Candidate)
			// A role is needed even for a public document, or anyone with any credential could stop its rollouts.
			if report.Rejected && ofCandidate && caller.May(access.Reader, doc.ID) {
				if err := t.rollouts.Reject(ctx, caller, doc, client.Name, reason); err != nil {
					return err
				}
			}
		}
	}
	return firstRefusal
}

// reportedOn returns the documents that a report is about, as the client is served them now.
func (t *Tracker) reportedOn(caller *access.Caller, client *presence.Client, report Report) ([]*core.Document, error) {
	if report.View != nil {
		found, err := t.store.View(caller, client, *report.View)
		return found.Documents, err
	}
	doc, err := t.store.Current(caller, client, report.Doc)
	return []*core.Document{doc}, err
}
