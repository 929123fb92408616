package workload

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"
)

// Attempts overlap, so one that a node sits on or drops delays no other, and the figure
// is the cluster's to within attemptGap, whatever the time-out.
const (
	attemptGap  = 10 * time.Millisecond
	attemptTime = 250 * time.Millisecond
)

// receipt is a write that was acknowledged.
type receipt struct {
	doc  Document
	text []byte
	at   time.Time
}

// failover times from before the leader is killed until a survivor acknowledges a write.
func (p Plan) failover(ctx context.Context, s stage) (Sample, error) {
	if err := pause(ctx, p.WarmUp); err != nil {
		return Sample{}, err
	}
	before, err := p.writeOnce(s, s.leader, 0, Patience)
	if err != nil {
		return Sample{}, err
	}
	if err := s.undisturbed(); err != nil {
		return Sample{}, err
	}
	killed := time.Now()
	if err := s.Kill(s.leader); err != nil {
		return Sample{}, err
	}
	after, err := p.writeEagerly(ctx, s)
	if err != nil {
		return Sample{}, err
	}

	client := s.Connect(s.follower(0), Patience)
	defer client.Close()
	for _, written := range []receipt{before, after} {
		got, err := client.Read(written.doc)
		if err != nil {
			return Sample{}, fmt.Errorf("reading back after the failover: %w", err)
		}
		if !bytes.Equal(got, written.text) {
			return Sample{}, fmt.Errorf("the cluster lost an acknowledged write to %s", written.doc.Name)
		}
	}
	return Sample{Value: after.at.Sub(killed).Seconds() * 1000, Operations: 1}, nil
}

// writeOnce gives each attempt a document of its own, since one that timed out may still be applied.
func (p Plan) writeOnce(s stage, node, attempt int, timeout time.Duration) (receipt, error) {
	client := s.Connect(node, timeout)
	defer client.Close()
	doc := Document{fmt.Sprint("failover", attempt), p.WriteFormats[0]}
	text := appendSmall(nil, doc.Format, p.random(attempt))
	_, err := client.Put(doc, text)
	return receipt{doc, text, time.Now()}, err
}

// writeEagerly tries the survivors in turn, and returns the first success.
func (p Plan) writeEagerly(ctx context.Context, s stage) (receipt, error) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	const most = int(Patience / attemptGap)
	succeeded, failed := make(chan receipt, most), make(chan error, most)
	for attempt := range most {
		attempts.Go(func() {
			if written, err := p.writeOnce(s, s.follower(attempt), 1+attempt, attemptTime); err != nil {
				failed <- err
			} else {
				succeeded <- written
			}
		})
		select {
		case written := <-succeeded:
			return written, nil
		case <-ctx.Done():
			return receipt{}, ctx.Err()
		case <-time.After(attemptGap):
		}
	}
	return receipt{}, fmt.Errorf("no write succeeded within %v of the kill; the first failure: %w", Patience, <-failed)
}
