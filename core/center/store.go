package center

import (
	"context"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
)

// callerStore is a Center's store. Its Commit and Linearize take a caller, so no code can forget to ask whether
// that caller's access still holds. Both fail with core.ErrStalePermit if it has changed: use them inside
// access.Authorized, which then starts the operation over.
type callerStore struct{ core.ConfigStoreManager }

// Commit has the leader check the caller's access at the write's place in the log.
func (s callerStore) Commit(ctx context.Context, caller *access.Caller, write core.Write) (core.Result, error) {
	write.Permit = caller.Permit()
	return s.ConfigStoreManager.Commit(ctx, write)
}

// Linearize catches this node up with the leader, and checks the caller's access on that state.
func (s callerStore) Linearize(ctx context.Context, caller *access.Caller) error {
	if err := s.ConfigStoreManager.Linearize(ctx); err != nil {
		return err
	}
	return caller.CheckPermit(s.ConfigStoreManager)
}

// asNode is the store for what the node does of its own accord, for no caller.
func (s callerStore) asNode() core.ConfigStoreManager { return s.ConfigStoreManager }
