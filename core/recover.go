package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/keelson-config/keelson/internal/storefmt"
)

func (m *manager) Recover(ctx context.Context) error {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	err := m.replaceWorking("open", func() (*state, error) {
		m.standIn = nil
		loaded, err := m.reopen(ctx)
		if err == nil && m.needsVetting && loaded.head.Index > m.served.head.Index {
			if err := vetEngine(m.log, loaded.head); err != nil {
				return nil, err
			}
			err = Errorf(ErrCorrupt, "it holds entry %d, which this node has not applied", loaded.head.Index)
		}
		if !errors.Is(err, ErrCorrupt) || m.embedded {
			return loaded, err
		}
		m.logger.Warn("rebuilding the engine from the Raft log", "engine", m.provider.Name, "reason", err)
		return m.erase(ctx)
	})
	m.needsVetting = m.needsVetting && err != nil
	return err
}

// vetEngine asks the log whether an engine's data may be given up, if the log is an EngineVetter.
func vetEngine(log Log, found storefmt.Head) error {
	if vetter, vets := log.(EngineVetter); vets {
		return vetter.VetEngine(EngineData{Owner: found.Owner, Index: found.Index, Revision: found.Revision})
	}
	return nil
}

// standIn is an engine that takes the place of the real one, with the reason why the real one did not open.
type standIn struct {
	Provider
	reason error
}

func (m *manager) openStandIn(ctx context.Context, substitute *standIn) error {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	m.standIn, m.needsVetting = substitute, true
	return m.replaceWorking("open", func() (*state, error) { return m.reopen(ctx) })
}

func (m *manager) Reset(ctx context.Context) error {
	if m.embedded {
		return Errorf(ErrInvalid, "an embedded store cannot be reset; use Clear")
	}
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	err := m.replaceWorking("reset", func() (*state, error) { return m.erase(ctx) })
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.served = m.working
	}
	return err
}

// replaceWorking runs a step that replaces the engine's contents, and makes its result the working
// state. The caller holds applyMu.
func (m *manager) replaceWorking(doing string, step func() (*state, error)) error {
	if m.closed() {
		return errClosed
	}
	// While the working state differs from the served one, History does not read the engine, which is about to change.
	m.setWorking(newState(m.log.NodeID()))
	next, err := step()
	if err != nil {
		return m.fail(doing, err)
	}
	m.failure = nil
	m.setWorking(next)
	m.serveIfCaughtUp()
	return nil
}

func (m *manager) setWorking(next *state) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working = next
}

// serveIfCaughtUp shows the working state to readers, unless that would take them back in time.
func (m *manager) serveIfCaughtUp() {
	before := m.served
	if before != nil && m.working.head.Index < before.head.Index {
		return
	}
	m.mu.Lock()
	m.served = m.working
	m.mu.Unlock()
	if before != nil {
		m.hub.announceAll(before, m.working)
	}
}

// reopen closes the engine, opens it again and loads its state. ErrCorrupt means that it must be rebuilt.
func (m *manager) reopen(ctx context.Context) (*state, error) {
	if m.engine != nil {
		if err := m.engine.release(Engine.Close); err != nil {
			m.logger.Debug("the failed engine did not close cleanly", "error", err)
		}
	}
	if err := m.startEngine(ctx); err != nil {
		return nil, err
	}
	found, err := readHead(ctx, m.engine)
	owner := m.log.NodeID()
	switch {
	case err != nil:
		return nil, err
	case found.Index == 0:
		found = newState(owner).head
	case found.Owner == embeddedOwner && !m.embedded:
		return nil, Errorf(ErrInvalid, "%s holds the only copy of an embedded store; choose another config.raft.db.dir",
			m.config.Dir)
	case found.Owner != owner && m.embedded:
		return nil, Errorf(ErrInvalid, "%s belongs to a node of a cluster; choose another folder", m.config.Dir)
	case found.Owner != owner:
		if err := vetEngine(m.log, found); err != nil {
			return nil, err
		}
		return nil, m.setAside(ctx, found.Owner)
	}
	return load(ctx, m.engine, found)
}

// setAside renames a folder that holds another node's data, and does not erase it: if that node's Raft folder was
// lost, this is the only copy. It returns ErrCorrupt once the engine is empty and ready to be rebuilt.
func (m *manager) setAside(ctx context.Context, owner string) error {
	kept := fmt.Sprintf("%s.set-aside-%d", m.config.Dir, time.Now().UnixMicro())
	if err := errors.Join(m.engine.release(Engine.Close), os.Rename(m.config.Dir, kept)); err != nil {
		return fmt.Errorf("its data belongs to another node, %s, and cannot be set aside: %s", owner, err.Error())
	}
	if err := m.startEngine(ctx); err != nil {
		return err
	}
	switch found, err := readHead(ctx, m.engine); {
	case err != nil:
		return err
	case found.Index != 0:
		return Errorf(ErrRefused, "its database holds the data of another node, %s; "+
			"remove that data, or give this node another config.raft.db.url", owner)
	}
	return Errorf(ErrCorrupt, "its data belongs to another node, %s; the files are kept in %s", owner, kept)
}

func (m *manager) startEngine(ctx context.Context) error {
	if err := os.MkdirAll(m.config.Dir, 0o700); err != nil {
		return err
	}
	open, config := m.provider.Open, m.config
	if m.standIn != nil {
		open, config = m.standIn.Open, EngineConfig{Logger: config.Logger}
	}
	engine, err := open(ctx, config)
	if err != nil {
		return err
	}
	if m.writeDelay > 0 {
		engine = newWriteBehindEngine(engine, max(m.writeDelay, engine.Traits().WriteDelay))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.engine = newOpenEngine(engine)
	return nil
}

// erase leaves the engine open and empty.
func (m *manager) erase(ctx context.Context) (*state, error) {
	if m.engine != nil {
		if err := m.engine.release(Engine.Destroy); err != nil {
			return nil, err
		}
	}
	if m.standIn == nil {
		if err := os.RemoveAll(m.config.Dir); err != nil {
			return nil, err
		}
	}
	return newState(m.log.NodeID()), m.startEngine(ctx)
}
