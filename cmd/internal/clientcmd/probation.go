package clientcmd

import (
	"fmt"
	"slices"
	"time"

	"github.com/keelson-config/keelson/sdk"
)

// reportEnd tells the cluster of a command that has failed by itself. If that was soon after it started on a
// rollout's candidate, it rejects the candidate, and reports whether the rollout is over and the
// stable values are at hand.
func (r *runner) reportEnd(c *started) (rolloutEnded bool) {
	forwarded := c.Status.Signaled() && c.heard == c.Status.Signal()
	switch {
	case c.Err() == nil || forwarded:
	case len(c.values.Candidates()) > 0 && time.Since(c.began) < r.probation:
		return r.rejectCandidate(c.values, c.Err())
		// A later failure is not held against a rollout.
	case len(c.latest.Candidates())+len(r.config.Values().Candidates()) == 0:
		r.reject(r.config, c.latest, fmt.Errorf("%s ended after %v: %w",
			r.arguments[0], time.Since(c.began).Round(time.Second), c.Err()))
	}
	return false
}

// rejectCandidate reports whether that has ended the rollout, and other values are at hand.
func (r *runner) rejectCandidate(failed *sdk.Values, how error) bool {
	reason := fmt.Errorf("%s failed on starting: %w", r.arguments[0], how)
	r.say("keelson: %v; rejecting the candidate", reason)
	if !r.reject(r.config, failed, reason) {
		return false
	}
	now, err := r.Changes(r.ctx, sdk.Selection{Views: []string{r.view}}, sdk.Linearizable())
	return err == nil && len(now.Changes) == 1 && !slices.Equal(now.Changes[0].Candidates, failed.Candidates())
}
