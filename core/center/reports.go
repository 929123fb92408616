package center

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/presence"
)

// Report is what a client made of a version of a document or, if View is set, of a merged view.
type Report struct {
	Doc     core.DocID
	View    *ViewSpec
	Version uint64
	// Candidates are the rollouts that the version was marked with.
	Candidates []uint64
	Rejected   bool
	Reason     string
}

// Report notes a client's reports on this node. Only a canary's rejection of a current candidate is replicated.
func (c *Center) Report(ctx context.Context, caller *access.Caller, client *presence.Client, reports []Report) error {
	if len(reports) > maxWatched {
		return core.Errorf(core.ErrInvalid, "a request takes up to %d reports", maxWatched)
	}
	_, err := access.Authorized(ctx, c.authority, caller, func(caller *access.Caller) (struct{}, error) {
		return struct{}{}, c.takeReports(ctx, caller, client, reports)
	})
	return err
}

func (c *Center) takeReports(ctx context.Context, caller *access.Caller, client *presence.Client, reports []Report) error {
	// The client may have its candidate from a node that is ahead of this one.
	if slices.ContainsFunc(reports, func(r Report) bool { return r.Rejected && len(r.Candidates) > 0 }) {
		if err := c.store.Linearize(ctx, caller); err != nil {
			return err
		}
	}
	// A report that is refused must not take a rejection after it with it.
	var refused error
	for _, report := range reports {
		docs, err := c.reportedOn(caller, client, report)
		if refused = cmp.Or(refused, err); err != nil {
			continue
		}
		reason := clip(report.Reason, maxReasonSize)
		for _, doc := range docs {
			if doc == nil {
				continue
			}
			c.roster.reports.Put(presence.Trace{Client: *client, Doc: doc.ID, Revision: report.Version, Time: time.Now(), Rejected: report.Rejected, Reason: reason})
			// A role is needed even for a public document, or anyone with any credential could stop its rollouts.
			if report.Rejected && doc.Candidate != 0 && slices.Contains(report.Candidates, doc.Candidate) && caller.May(access.Reader, doc.ID) {
				if err := c.reject(ctx, caller, doc.ID, doc.Candidate, client, reason); err != nil {
					return err
				}
			}
		}
	}
	return refused
}

func (c *Center) reportedOn(caller *access.Caller, client *presence.Client, report Report) ([]*core.Document, error) {
	if report.View != nil {
		view, err := c.View(caller, client, *report.View)
		return view.Documents, err
	}
	doc, err := c.CurrentFor(caller, client, report.Doc)
	return []*core.Document{doc}, err
}
