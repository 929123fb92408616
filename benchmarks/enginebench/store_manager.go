package enginebench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/keelson-config/keelson/core"
)

// managerStore drives a manager as Raft does, but with no log on disk and no network.
type managerStore struct {
	provider core.Provider
	options  core.Options
	manager  core.ConfigStoreManager
}

// drivenLog makes a manager a replica, which does not sync each write as an embedded one does.
type drivenLog struct{}

func (drivenLog) NodeID() string { return "bench" }

func (drivenLog) Linearize(context.Context) error { return nil }

func (drivenLog) Commit(context.Context, core.Write) (core.Result, error) {
	return core.Result{}, errors.New("the benchmark writes through Prepare and Apply")
}

func (s *managerStore) open(ctx context.Context) (err error) {
	s.manager, err = core.OpenProvider(ctx, s.provider, s.options)
	return err
}

func (s *managerStore) close() error   { return release(&s.manager, core.ConfigStoreManager.Close) }
func (s *managerStore) destroy() error { return release(&s.manager, core.ConfigStoreManager.Destroy) }

func (r *row) id() core.DocID { return core.DocID{Namespace: r.bucket, DataID: r.key} }

// write treats the rows as separate callers' writes that arrived together.
func (s *managerStore) write(ctx context.Context, batch []row) error {
	writes := make([]core.Write, len(batch))
	for i, r := range batch {
		writes[i] = core.Write{Author: "bench", Ops: []core.Op{{Kind: core.PutText, ID: r.id(), Text: string(r.value)}}}
	}
	for len(writes) > 0 {
		entry, outcomes, err := s.manager.Prepare(writes, time.Now())
		if err != nil {
			return err
		}
		for _, outcome := range outcomes {
			if outcome.Err != nil {
				return outcome.Err
			}
		}
		if err := s.manager.Apply(ctx, s.manager.AppliedIndex()+1, entry); err != nil {
			return err
		}
		writes = writes[len(outcomes):]
	}
	return nil
}

func (s *managerStore) read(_ context.Context, want *row) error {
	var got *core.Document
	s.manager.Read(func(view core.State) { got = view.Document(want.id()) })
	return checkValue(want, got.Text, want.value)
}

func (s *managerStore) readEarlier(ctx context.Context, want *row) error {
	current := true
	for got, err := range s.manager.History(ctx, want.id()) {
		if err != nil {
			return err
		}
		if !current {
			return checkValue(want, got.Text, want.earlier)
		}
		current = false
	}
	return fmt.Errorf("the earlier version of %s is lost", want.id())
}

func (s *managerStore) scan(_ context.Context, from, to string, want []row) (err error) {
	// Documents starts after the name that it is given. Keys differ before their last byte.
	after := from[:max(0, len(from)-1)]
	s.manager.Read(func(view core.State) {
		for got := range view.Documents(want[0].bucket, after) {
			if to != "" && got.ID.DataID >= to {
				return
			}
			if want, err = checkNext(want, got.ID.DataID, got.Text); err != nil {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	return checkEnd(want)
}

func (s *managerStore) snapshot(ctx context.Context, to io.Writer) error {
	taken, err := s.manager.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer taken.Close()
	_, err = taken.WriteTo(to)
	return err
}

func (s *managerStore) restore(ctx context.Context, from io.Reader) error {
	return s.manager.Restore(ctx, from)
}
