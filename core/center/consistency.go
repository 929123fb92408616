package center

import (
	"cmp"
	"context"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// Consistency says how fresh a read must be.
type Consistency string

const (
	// Linearizable reads show every acknowledged write. They call Center.Linearize first, and so need a quorum.
	Linearizable Consistency = "linearizable"
	// Local reads come from whatever this node has applied.
	Local Consistency = "local"
)

// The default consistency of each kind of reader.
const (
	// ForEditors is linearizable, because an edit must start from the latest text.
	ForEditors = Linearizable
	// ForApplications is local, so that applications still get their configuration after a quorum is lost.
	ForApplications = Local
)

// ChooseConsistency returns the consistency that a caller asked for, or the default if asked is empty.
func ChooseConsistency(asked string, byDefault Consistency) (Consistency, error) {
	chosen := cmp.Or(Consistency(asked), byDefault)
	if chosen != Linearizable && chosen != Local {
		return "", core.Errorf(core.ErrInvalid, "consistency is %s or %s, not %.50q", Linearizable, Local, asked)
	}
	return chosen, nil
}

// Linearize returns once reads on this node show every write acknowledged before the call.
// It authenticates the caller again on that state. Use the caller that it returns for the read.
func (c *Center) Linearize(ctx context.Context, caller *access.Caller) (*access.Caller, error) {
	return c.authority.Linearize(ctx, caller)
}
