package native

import (
	"strconv"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/clients"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

func changeOf(r *web.Request, ops ...core.Op) (change center.Change, err error) {
	change = center.Change{
		Ops: ops, Message: r.Query.Get("message"),
		IdempotencyKey: r.GetHeader("Idempotency-Key"), KeepSiblingsVisible: true,
	}
	if change.DryRun, err = r.Flag("dry-run"); err != nil {
		return change, err
	}
	change.Propose, err = r.Flag("propose")
	return change, err
}

// listedClients bounds the clients that the reply to a dry run lists.
const listedClients = 100

type previewedChange struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	// Version is the current one, or 0 if there is none.
	Version uint64        `json:"version"`
	Deleted bool          `json:"deleted"`
	Format  format.Format `json:"format"`
	Content string        `json:"content"`
	Text    string        `json:"diff"`
	Keys    []keyChange   `json:"keys"`
}

type preview struct {
	OK             bool              `json:"ok"`
	Problem        *web.Problem      `json:"problem,omitempty"`
	ReviewRequired bool              `json:"reviewRequired"`
	Changes        []previewedChange `json:"changes"`
}

func previewOf(r *web.Request, p *center.Preview) preview {
	shown := preview{OK: p.Refusal == nil, ReviewRequired: p.ReviewRequired, Changes: []previewedChange{}}
	if !shown.OK {
		shown.Problem = new(r.Problem(p.Refusal))
	}
	for _, diff := range p.Diffs {
		change := previewedChange{
			Namespace: diff.To.ID.Namespace, DataID: diff.To.ID.DataID,
			Version: diff.From.Version, Deleted: diff.To.Deleted,
			Format: diff.To.Format, Content: diff.To.Text, Text: diff.Text, Keys: keyChanges(diff),
		}
		if diff.From.Deleted {
			change.Version = 0
		}
		shown.Changes = append(shown.Changes, change)
	}
	return shown
}

// written answers any write, as in written(r)(publish()).
func written(r *web.Request) func(core.Result, error) error {
	return func(result core.Result, err error) error {
		if err != nil {
			return err
		}
		r.Writer.Header()["Etag"] = []string{web.ETag(result.Revision)}
		answer := strconv.AppendUint(append(make([]byte, 0, 32), `{"version":`...), result.Revision, 10)
		if len(result.Warnings) > 0 {
			answer = append(append(answer, `,"warnings":`...), web.Marshal(result.Warnings)...)
		}
		return r.ReplyBytes(web.JSONType, append(answer, "}\n"...))
	}
}

// published answers a change, as in published(r)(publish()).
func published(r *web.Request) func(center.Published, error) error {
	return func(p center.Published, err error) error {
		switch {
		case err != nil:
			return err
		case p.Proposal != nil:
			return r.ReplyJSON(struct {
				Proposal *release.Proposal `json:"proposal"`
				Warnings []string          `json:"warnings,omitempty"`
			}{p.Proposal, p.Warnings})
		case p.Preview == nil:
			return written(r)(p.Result, nil)
		}
		affected := p.Preview.Affected
		count := len(affected.Clients)
		affected.Clients = affected.Clients[:min(count, listedClients)]
		return r.ReplyJSON(struct {
			preview
			Warnings []string `json:"warnings,omitempty"`
			Affected int      `json:"affected"`
			clients.List
		}{previewOf(r, p.Preview), p.Warnings, count, affected})
	}
}
