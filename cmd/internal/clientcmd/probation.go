package clientcmd

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/keelson-config/keelson/sdk"
)

// failedProbation reports whether a command that has ended failed by itself, soon after it started on a candidate.
func (r *runner) failedProbation(c *child) bool {
	status := c.ProcessState.Sys().(syscall.WaitStatus)
	forwarded := status.Signaled() && c.heard == status.Signal()
	return !c.ProcessState.Success() && !forwarded && len(c.values.Candidates()) > 0 && time.Since(c.began) < r.probation
}

// reject tells the cluster that the command failed on a candidate. It reports whether that rollout is over, and other values are at hand.
func (r *runner) reject(failed *sdk.Values, how string) bool {
	rollouts, reason := failed.Candidates(), fmt.Errorf("%s failed on starting: %s", r.arguments[0], how)
	r.say("keelson: %v; rejecting the candidate", reason)
	// A hook that refuses the current candidate is reported, and takes the view back to the stable values.
	stuck := r.config.Validate(func(values *sdk.Values) error {
		if slices.Equal(values.Candidates(), rollouts) {
			return reason
		}
		return nil
	})
	if err := r.SendReports(r.ctx); err != nil {
		r.say("keelson: the rejection was not delivered: %v", err)
		return false
	}
	now, err := r.Changes(r.ctx, sdk.Selection{Views: []string{r.view}}, sdk.Linearizable())
	return stuck == nil && err == nil && len(now.Changes) == 1 && !slices.Equal(now.Changes[0].Candidates, rollouts)
}
