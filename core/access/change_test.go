package access

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
)

func TestAChangeIsPlannedAgainOnlyIfAnotherOvertookIt(t *testing.T) {
	store, err := core.OpenProvider(t.Context(), ristretto.Provider, core.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	authority := NewAuthority(Options{Store: &overtakenOnce{Documents: store}, Logger: slog.New(slog.DiscardHandler)})

	plans := 0
	_, err = authority.Change(t.Context(), Request{Caller: operator}, nil, func(core.View, *Caller) (Event, []core.RecordOp, error) {
		plans++
		return Event{}, nil, map[int]error{2: core.ErrVersionMismatch}[plans]
	})
	if plans != 2 || !errors.Is(err, core.ErrVersionMismatch) {
		t.Fatalf("got %v after %d plans; want the second plan's refusal", err, plans)
	}
}

// overtakenOnce lets another change to access in before its first commit.
type overtakenOnce struct {
	core.Documents
	done bool
}

func (s *overtakenOnce) Commit(ctx context.Context, write core.Write) (core.Result, error) {
	if !s.done {
		s.done = true
		if result, err := s.Documents.Commit(ctx, core.Write{Records: []core.RecordOp{{ID: serialRecord}}}); err != nil {
			return result, err
		}
	}
	return s.Documents.Commit(ctx, write)
}
