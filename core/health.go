package core

import (
	"context"
	"fmt"
)

// fail marks the engine as failed, because it may no longer match the working state. It stays so until Recover.
func (m *manager) fail(doing string, err error) error {
	m.failure = fmt.Errorf("the %s engine failed to %s: %w", m.provider.Name, doing, err)
	return m.failure
}

// failRead is like fail, for a read. If the caller cancelled the read, the engine is not marked: the
// read changed nothing, and its error says nothing about the engine.
func (m *manager) failRead(ctx context.Context, doing string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return m.fail(doing, err)
}

// reportDamage marks an engine as failed after a reader found damage in it, so that it gets rebuilt.
// It does nothing if that engine has been replaced meanwhile.
func (m *manager) reportDamage(engine *openEngine, err error) {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if m.engine == engine && m.failure == nil {
		_ = m.fail("give back its rows", err) // the next Apply or Probe returns it
	}
}

// usable returns an error if the engine has failed, or is still behind the state that readers see.
func (m *manager) usable() error {
	if m.failure != nil {
		return Errorf(ErrUnavailable, "%v", m.failure)
	}
	if m.working != m.served {
		return errRebuilding
	}
	return nil
}

var errRebuilding = Errorf(ErrUnavailable, "the storage engine is being rebuilt")

func (m *manager) Probe(ctx context.Context) error {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if m.failure != nil {
		return m.failure
	}
	if m.standIn != nil {
		m.failure = m.standIn.reason
		return m.failure
	}
	found, err := readHead(ctx, m.engine)
	if err == nil && found.Index != m.working.head.Index {
		err = fmt.Errorf("it holds entry %d, but was given %d", found.Index, m.working.head.Index)
	}
	if err != nil {
		return m.failRead(ctx, "answer a probe", err)
	}
	return nil
}

func (m *manager) Check(ctx context.Context) error {
	m.applyMu.Lock()
	defer m.applyMu.Unlock()
	if m.failure != nil {
		return m.failure
	}
	if _, err := load(ctx, m.engine, m.working.head); err != nil {
		return m.failRead(ctx, "pass a check", err)
	}
	return nil
}

func (m *manager) Digest() Digest {
	m.mu.RLock()
	defer m.mu.RUnlock()
	h := &m.working.head
	return Digest{Revision: h.Revision, Bytes: h.Checksum.Bytes, Sum: h.Checksum.Sum}
}
