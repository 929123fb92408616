package core

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// start opens the engine for the first time. Storage libraries often fail to recognise damaged files as
// such. So any failure or panic that could come from damage gets advice on what to do about that.
func (m *manager) start(ctx context.Context) error {
	if files, _ := os.ReadDir(m.config.Dir); len(files) == 0 || m.config.URL != "" {
		return m.Recover(ctx)
	}
	advice := fmt.Sprintf("if the files in %s are damaged, move that folder aside: the node rebuilds it from Raft",
		m.config.Dir)
	if m.embedded {
		advice = fmt.Sprintf("the files in %s are this store's only copy; "+
			"if they are damaged, restore a backup into another folder", m.config.Dir)
	}
	panicking := true
	defer func() {
		if panicking {
			m.config.Logger.Error("the engine panicked while it opened; " + advice)
		}
	}()
	err := m.Recover(ctx)
	panicking = false
	if err != nil && ctx.Err() == nil && mayBeDamage(err) {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}

func mayBeDamage(err error) bool {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EWOULDBLOCK) {
		return false
	}
	code := AsError(err).Code
	return code == ErrInternal || code == ErrCorrupt || errors.Is(err, ErrCrashed)
}
