package sdk

import "context"

// Preview is what a change would do.
type Preview struct {
	// Problem is why it would be refused, if it would.
	Problem *Error `json:"problem,omitempty"`
	// ReviewRequired means that it can only be proposed.
	ReviewRequired bool              `json:"reviewRequired"`
	Changes        []PreviewedChange `json:"changes"`
	// Warnings are set in the Preview of a Proposal. A dry run has them in its Result.
	Warnings []string `json:"warnings,omitempty"`
	// Affected counts, in a dry run, the clients that would get the change. Holders has up to 100 of them.
	Affected int `json:"affected,omitempty"`
	*Holders
}

// PreviewedChange is one document's part in a Preview.
type PreviewedChange struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	// Version is the current one, or 0 if there is none.
	Version uint64 `json:"version"`
	Deleted bool   `json:"deleted"`
	Format  string `json:"format"`
	// Content is base64 if the Format is binary.
	Content string `json:"content"`
	// Diff is a unified diff.
	Diff string      `json:"diff"`
	Keys []KeyChange `json:"keys"`
}

// dryRun sends a write that has the DryRun option, and returns its preview.
func (c *Client) dryRun(ctx context.Context, r call) (Result, error) {
	r.header.Del("Idempotency-Key") // a dry run changes nothing, so any retry is safe
	var reply struct {
		Preview
		OK       bool
		Warnings []string
	}
	if err := c.decode(ctx, r, &reply); err != nil {
		return Result{}, err
	}
	result := Result{Warnings: reply.Warnings, Preview: &reply.Preview}
	switch {
	case reply.Problem != nil:
		return result, reply.Problem
	case !reply.OK:
		return Result{}, r.unexpected()
	}
	return result, nil
}
