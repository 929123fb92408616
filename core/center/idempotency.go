package center

import (
	"cmp"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

const maxIdempotencyKeySize = 255

func (change *Change) once(caller *access.Caller, request []string) (*core.Idempotency, error) {
	if change.IdempotencyKey == "" {
		return nil, nil
	}
	if request = append(request, change.Message); change.Propose || change.Rollout != nil {
		plan := cmp.Or(change.Rollout, &RolloutPlan{})
		request = append(request, fmt.Sprint(change.Propose, plan.Audience, plan.Threshold))
	}
	return idempotency(caller, change.IdempotencyKey, request...)
}

// idempotency returns nil for a request without a key.
func idempotency(caller *access.Caller, key string, request ...string) (*core.Idempotency, error) {
	switch {
	case key == "":
		return nil, nil
	case len(key) > maxIdempotencyKeySize:
		return nil, core.Errorf(core.ErrInvalid, "the idempotency key is over %d bytes long", maxIdempotencyKeySize)
	}
	return core.NewIdempotency(caller.Identity(), key, request...), nil
}

func (c *Center) applied(once *core.Idempotency) (revision uint64) {
	c.store.Read(func(v core.View) { revision = v.Applied(once) })
	return revision
}

// unlessRepeated answers the retry of a request that was applied as the first try was answered, and else calls try.
// It looks again if that fails, since the first try may have arrived meanwhile and be the cause.
func (c *Center) unlessRepeated(caller *access.Caller, once *core.Idempotency, proposes bool, try func() (Published, error)) (published Published, err error) {
	if c.applied(once) == 0 {
		if published, err = try(); err == nil || c.applied(once) == 0 {
			return published, c.withhold(caller, err)
		}
	}
	published = Published{Result: core.Result{Revision: c.applied(once)}}
	if !proposes {
		return published, nil
	}
	found, err := c.findProposal(caller, newProposalID(once))
	published.Proposal = &found.Proposal
	return published, err
}
