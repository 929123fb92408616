package workload

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// watchGap lets the cluster fall quiet, so that no other traffic carries the news of a commit.
	watchGap = 10 * time.Millisecond
	// fanOutGap also lets thousands of long polls come back and wait.
	fanOutGap = 200 * time.Millisecond
	// dialers keeps new connections within a listener's backlog.
	dialers = 32
)

// round is one write on its way to the watchers.
type round struct {
	text    string
	waiting atomic.Int64
	// arrived gets the time at which the last watcher had the text.
	arrived chan time.Time
}

// audience is the watchers of one document. They listen all along, since one may hear before the writer does.
type audience struct {
	size      int
	current   atomic.Pointer[round]
	listening sync.WaitGroup
	fail      context.CancelCauseFunc
}

// watch times from before a write is sent to the leader until the last watcher on a follower has it.
func (p Plan) watch(watchers int, delivery Delivery, gap time.Duration) measurement {
	return func(ctx context.Context, s stage) (Sample, error) {
		ctx, fail := context.WithCancelCause(ctx)
		a := &audience{size: watchers, fail: fail}
		defer a.listening.Wait()
		defer fail(nil)
		doc, node := Document{"watch", p.WriteFormats[0]}, s.edge()
		if err := a.gather(func() (Watcher, error) { return s.Watch(ctx, node, doc, delivery) }); err != nil {
			return Sample{}, errors.Join(err, context.Cause(ctx))
		}
		sample, err := p.broadcast(ctx, s, a, doc, gap)
		if err == nil {
			sample.Memory, err = s.megabytes(ctx, node)
		}
		if ctx.Err() != nil {
			return Sample{}, context.Cause(ctx)
		}
		return sample, err
	}
}

func (a *audience) gather(open func() (Watcher, error)) error {
	defer time.AfterFunc(4*Patience, func() { a.fail(errors.New("the watchers took too long to connect")) }).Stop()
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(dialers)
	for i := 0; i < a.size && failed.Err() == nil; i++ {
		group.Go(func() error {
			watcher, err := open()
			if err != nil {
				return fmt.Errorf("watcher %d of %d (each needs a file within ulimit -n): %w", i+1, a.size, err)
			}
			a.listening.Go(func() { a.fail(a.listen(watcher)) })
			return nil
		})
	}
	return group.Wait()
}

func (a *audience) listen(watcher Watcher) error {
	var last *round
	for {
		text, err := watcher.Next()
		now := a.current.Load()
		switch {
		case err != nil:
			return err
		case now == nil || text != now.text:
			return errors.New("a watcher got another text than the one written")
		case now == last:
			return errors.New("a watcher got one write twice")
		}
		last = now
		if now.waiting.Add(-1) == 0 {
			now.arrived <- time.Now()
		}
	}
}

func (p Plan) broadcast(ctx context.Context, s stage, a *audience, doc Document, gap time.Duration) (Sample, error) {
	meter, err := s.meter(ctx)
	if err != nil {
		return Sample{}, err
	}
	// A busy case may repeat this on one cluster, and a text that is already there wakes nobody.
	client, random := s.Connect(s.leader, Patience), p.random(int(s.broadcasts.Add(1)))
	defer client.Close()
	repeatFor := func(length time.Duration) (latencies []time.Duration, err error) {
		for from := time.Now(); len(latencies) == 0 || time.Since(from) < length; {
			latency, err := a.relay(ctx, client, doc, appendSmall(nil, doc.Format, random))
			if err == nil {
				err = pause(ctx, gap)
			}
			if err != nil {
				return nil, err
			}
			latencies = append(latencies, latency)
		}
		return latencies, nil
	}
	if _, err := repeatFor(p.WarmUp); err != nil {
		return Sample{}, err
	}
	if err := meter.start(); err != nil {
		return Sample{}, err
	}
	latencies, err := repeatFor(p.Duration)
	if err != nil {
		return Sample{}, err
	}
	sample := summarize(latencies)
	sample.Value = sample.P50
	return meter.bill(sample)
}

func (a *audience) relay(ctx context.Context, client Client, doc Document, text []byte) (time.Duration, error) {
	next := &round{text: string(text), arrived: make(chan time.Time, 1)}
	next.waiting.Store(int64(a.size))
	a.current.Store(next)
	began := time.Now()
	if _, err := client.Put(doc, text); err != nil {
		return 0, err
	}
	select {
	case at := <-next.arrived:
		return at.Sub(began), nil
	case <-time.After(Patience):
		return 0, fmt.Errorf("%d of %d watchers did not get a write in %v", next.waiting.Load(), a.size, Patience)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}
