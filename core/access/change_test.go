package access

import (
	"context"
	"testing"

	"github.com/keelson-config/keelson/core"
)

func TestAChangeIsPlannedAgainOnlyIfAnotherOvertookIt(t *testing.T) {
	onEmptyStore(t, func(t *testing.T, f *fixture) {
		f.Store = &overtakenOnce{Documents: f.Store}
		plans := 0
		_, err := f.Change(t.Context(), by(operator), nil, func(core.State, *Caller) (Event, []core.RecordOp, error) {
			plans++
			if plans == 2 {
				return Event{}, nil, core.ErrVersionMismatch // the plan's own refusal, which must not be retried
			}
			return Event{}, nil, nil
		})
		wantError(t, err, core.ErrVersionMismatch)
		equal(t, "plans", plans, 2)
	})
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
