package batch

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keelson-config/keelson/core"
)

func TestWaitingRequestsAreServedInBoundedGroups(t *testing.T) {
	t.Parallel()
	write := core.Write{Ops: []core.Op{{Kind: core.PutText, Text: "some text"}}}
	for _, c := range []struct {
		maxCount, maxBytes int
		want               []int
	}{
		{9, 1 << 20, []int{5}}, {2, 1 << 20, []int{2, 2, 1}}, {9, 3 * write.Size(), []int{3, 2}}, {9, 1, []int{1, 1, 1, 1, 1}},
	} {
		queue := NewQueue(5, c.maxCount, c.maxBytes)
		var last *Request
		for range 5 {
			last = queue.Submit(write)
		}
		var sizes []int
		go queue.Work(t.Context(), func(group []*Request) {
			sizes = append(sizes, len(group))
			FinishAll(group, Reply{})
		})
		last.Await(t.Context(), NewDeadlines(t.Context(), time.Minute).Next())
		if !slices.Equal(sizes, c.want) {
			t.Errorf("%+v: the groups are %v", c, sizes)
		}
	}
}

func TestAFailureSaysWhetherTheRequestMayStillBeServed(t *testing.T) {
	t.Parallel()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	queue, limit := NewQueue(2, 9, 1<<20), NewDeadlines(t.Context(), time.Minute).Next()
	fails := func(r *Request, want core.Code) {
		t.Helper()
		if err := r.Await(ended, limit).Outcome.Err; err == nil || err.Code != want {
			t.Fatalf("error: %v; want: %v", err, want)
		}
	}
	givenUp, served := queue.Submit(core.Write{}), queue.Submit(core.Write{})
	fails(queue.Submit(core.Write{}), core.ErrOverloaded)
	fails(givenUp, core.ErrUnavailable)
	groups := make(chan []*Request)
	go queue.Work(t.Context(), func(group []*Request) { groups <- slices.Clone(group) })
	if group := <-groups; !slices.Equal(group, []*Request{served}) {
		t.Fatalf("%d requests were served; want only the one that was not given up", len(group))
	}
	fails(served, core.ErrOutcomeUnknown)
}

func TestRequestsThatArriveTogetherShareADeadline(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		deadlines := NewDeadlines(t.Context(), time.Second)
		first := deadlines.Next()
		if deadlines.Next() != first {
			t.Error("the deadline is not shared")
		}
		<-first.Done()
		if took := time.Since(first.Began); took != time.Second || deadlines.Next().Err() != nil {
			t.Errorf("the deadline took %v, and the next has the error %v", took, deadlines.Next().Err())
		}
	})
}
