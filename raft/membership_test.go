package raft

import (
	"testing"

	"github.com/keelson-config/keelson/core"
)

func TestAMemberIsPromotedAndRemovedThroughAFollower(t *testing.T) {
	t.Parallel()
	first := startAlone(t)
	second, third := startAlone(t, joining(first)), startAlone(t, joining(first), nonVoter)
	expect(t, second.Remove(ctx, "nobody"), core.ErrNotFound)
	expect(t, second.Transfer(ctx, third.NodeID()), core.ErrRefused)
	expect(t, second.Promote(ctx, third.NodeID()), nil)
	same(t, len(first.consensus.voters()), 3)
	for range 2 {
		expect(t, second.Remove(ctx, third.NodeID()), nil)
	}
	same(t, first.consensus.others(), []string{second.NodeID()})
	same(t, wasRemoved(first.store, third.NodeID()), true)
}
