package workload

import (
	"context"
	"errors"
	"time"
)

const (
	// watchGap lets the cluster fall quiet, so that no other traffic carries the news of a commit.
	watchGap = 10 * time.Millisecond
	// watchPatience is how long past the end of the run a watcher may take.
	watchPatience = 30 * time.Second
)

// watch times from before a write is sent to the leader until a follower's watcher has it.
func (p Plan) watch(ctx context.Context, s stage) (Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, p.WarmUp+p.Duration+watchPatience)
	defer cancel()
	doc, random := Document{"watch", p.WriteFormats[0]}, p.random(0)
	watcher, err := s.Watch(ctx, (s.leader+1)%s.nodes, doc)
	if err != nil {
		return Sample{}, err
	}
	client := s.Connect(s.leader)
	defer client.Close()

	var latencies []time.Duration
	for from := time.Now().Add(p.WarmUp); len(latencies) == 0 || time.Since(from) < p.Duration; {
		if err := pause(ctx, watchGap); err != nil {
			return Sample{}, err
		}
		began, arrived, err := relay(client, watcher, doc, appendSmall(nil, doc.Format, random))
		if err != nil {
			return Sample{}, err
		}
		if began.After(from) {
			latencies = append(latencies, arrived.Sub(began))
		}
	}
	sample := summarize(latencies)
	sample.Value = sample.P50
	return sample, nil
}

// relay listens while it writes: the watcher may hear before the writer does.
func relay(client Client, watcher Watcher, doc Document, text []byte) (began, arrived time.Time, err error) {
	type news struct {
		text string
		at   time.Time
		err  error
	}
	heard := make(chan news, 1)
	go func() {
		text, err := watcher.Next()
		heard <- news{text, time.Now(), err}
	}()
	began = time.Now()
	if _, err := client.Put(doc, text); err != nil {
		return began, arrived, err
	}
	got := <-heard
	if got.err == nil && got.text != string(text) {
		got.err = errors.New("the watcher got another text than the one written")
	}
	return began, got.at, got.err
}
