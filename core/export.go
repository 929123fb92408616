package core

import (
	"context"
	"errors"
	"io"
	"os"
)

// ExportEngine writes what the engine of a stopped node holds as a snapshot, and returns that node's id.
// It needs no log, and erases nothing. It fails unless the engine's rows are whole.
func ExportEngine(ctx context.Context, provider Provider, options Options, to io.Writer) (owner string, err error) {
	m := newManager(provider, options)
	if _, err := os.Stat(m.config.Dir); err != nil {
		return "", Errorf(ErrNotFound, "there is no %s engine to read: %v", provider.Name, err)
	}
	if err := m.startEngine(ctx); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	found, err := readHead(ctx, m.engine)
	switch {
	case err != nil:
		return "", err
	case found.Revision == 0:
		return "", Errorf(ErrNotFound, "the %s engine in %s holds no data", provider.Name, m.config.Dir)
	case found.Owner == embeddedOwner:
		return "", Errorf(ErrInvalid, "%s holds an embedded store, not a node's", m.config.Dir)
	}
	if m.working, err = load(ctx, m.engine, found); err != nil {
		return "", err
	}
	m.served = m.working
	snapshot, err := m.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	_, err = snapshot.WriteTo(to)
	return found.Owner, err
}
