package enginebench

import (
	"context"
	"io"
)

// The levels at which an engine is measured.
const (
	atEngine  = "engine"
	atManager = "manager"
)

var levels = []string{atEngine, atManager}

// store is an engine at one level. Whatever reads also checks what it got.
type store interface {
	open(ctx context.Context) error
	// close and destroy do nothing to a store that is not open.
	close() error
	destroy() error

	write(ctx context.Context, batch []row) error
	read(ctx context.Context, want *row) error
	// scan expects exactly want in from <= key < to. An empty bound is open.
	scan(ctx context.Context, from, to string, want []row) error
	snapshot(ctx context.Context, to io.Writer) error
	restore(ctx context.Context, from io.Reader) error
}
