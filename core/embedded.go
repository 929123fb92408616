package core

import (
	"context"
	"sync"
	"time"
)

// embeddedOwner marks an engine that is the only copy of its data, and so is never rebuilt.
const embeddedOwner = "embedded"

// embeddedLog is the Log of a store without replicas. It orders writes with a lock, and keeps no entries.
type embeddedLog struct {
	mu    sync.Mutex
	store Replica
}

func (*embeddedLog) NodeID() string { return embeddedOwner }

func (*embeddedLog) Linearize(context.Context) error { return nil }

func (l *embeddedLog) Commit(ctx context.Context, write Write) (Result, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	// An interrupted engine call would leave the outcome unknown.
	ctx = context.WithoutCancel(ctx)
	entry, outcomes, err := l.store.Prepare([]Write{write}, time.Now())
	if err != nil && l.store.Recover(ctx) == nil {
		entry, outcomes, err = l.store.Prepare([]Write{write}, time.Now())
	}
	if err != nil {
		return Result{}, err
	}
	if outcomes[0].Err != nil {
		return Result{}, outcomes[0].Err
	}
	if err := l.store.Apply(ctx, l.store.AppliedIndex()+1, entry); err != nil {
		return Result{}, Errorf(ErrOutcomeUnknown, "%v", err)
	}
	return outcomes[0].Result, nil
}
