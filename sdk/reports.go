package sdk

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/sdk/internal/feed"
)

const (
	// reportBatchDelay is the longest that a report of applied values waits for others to share its request.
	reportBatchDelay = time.Second
	// reportFlushTimeout is how long Close spends on the reports that are left.
	reportFlushTimeout = time.Second
	reportsPerRequest  = 100
	maxReasonSize      = 500
)

// report says whether the client has applied or rejected a version of a view.
type report struct {
	// followed is the name that the subscriber has for the view or the document.
	followed   string
	View       string   `json:"view,omitempty"`
	Doc        string   `json:"doc,omitempty"`
	Version    uint64   `json:"version"`
	Candidates []uint64 `json:"candidates,omitempty"`
	Status     string   `json:"status"`
	Reason     string   `json:"reason,omitempty"`
}

// reporter sends each view's latest report, from a goroutine of its own.
type reporter struct {
	client   *Client
	starting sync.Once
	// queued signals any report, and urgent a rejection.
	queued, urgent chan struct{}

	mu     sync.Mutex
	unsent map[string]*report
}

func newReporter(client *Client) *reporter {
	return &reporter{
		client: client, queued: make(chan struct{}, 1), urgent: make(chan struct{}, 1), unsent: map[string]*report{},
	}
}

// enqueue queues a report, if the view has been applied or rejected. It is called under the subscriber's lock, and
// never waits for a node.
func (r *reporter) enqueue(view string, state *receivedView) {
	if state == nil || r.client.anonymous() || r.client.alive.Err() != nil {
		return
	}
	applied := state.accepted && !state.unconfirmed
	if !applied && state.rejection == nil {
		return
	}
	made := &report{followed: view, View: view, Version: state.version, Candidates: state.candidates, Status: "applied"}
	if doc, isRaw := feed.RawDocument(view); isRaw {
		made.View, made.Doc = "", doc
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if state.rejection != nil {
		made.Status, made.Reason = "rejected", clip(reasonOf(state.rejection), maxReasonSize)
		wake.Up(r.urgent)
	}
	r.unsent[view] = made
	wake.Up(r.queued)
	r.starting.Do(func() { r.client.tasks.Go(r.keepSending) })
}

func (r *reporter) keepSending() {
	alive := r.client.alive
	for failures := 0; alive.Err() == nil; {
		select {
		case <-alive.Done():
		case <-r.queued:
		}
		select {
		case <-alive.Done():
			continue
		case <-r.urgent:
		case <-time.After(backOff(failures, reportBatchDelay, 30*time.Second)):
		}
		if err := r.sendAll(alive); err != nil {
			r.client.logger.Debug("keelson: cannot report to the cluster; trying again", "error", err)
			failures++
			wake.Up(r.queued)
		} else {
			failures = 0
		}
	}
	// Flush at Close, because a program may exit right after it rejects a version.
	ctx, cancel := context.WithTimeout(context.Background(), reportFlushTimeout)
	defer cancel()
	_ = r.sendAll(ctx) // the client is closing, so a failure cannot be retried
}

// SendReports delivers at once the reports that would go in the background. When it returns nil, the cluster has acted
// on any rejection.
func (c *Client) SendReports(ctx context.Context) error { return c.reporter.sendAll(ctx) }

// sendAll sends the queued reports, rejections first.
func (r *reporter) sendAll(ctx context.Context) error {
	r.mu.Lock()
	reports := slices.SortedFunc(maps.Values(r.unsent), func(a, b *report) int {
		return cmp.Or(cmp.Compare(b.Status, a.Status), cmp.Compare(a.followed, b.followed))
	})
	r.mu.Unlock()
	return r.sendInChunks(ctx, reports, reportsPerRequest)
}

// sendInChunks sends reports in requests of the given size. It drops those that the cluster refuses for good, and keeps
// those queued that a later attempt may deliver.
func (r *reporter) sendInChunks(ctx context.Context, reports []*report, size int) error {
	for chunk := range slices.Chunk(reports, size) {
		body := mustMarshal(map[string]any{"reports": chunk})
		_, _, err := r.client.fetch(ctx, call{method: http.MethodPost, path: "/v1/reports", body: body})
		// A node that is behind may not know the credential yet.
		failure, answered := errors.AsType[*Error](err)
		if answered && !failure.retryable() &&
			failure.Status != http.StatusUnauthorized && failure.Status < http.StatusInternalServerError {
			if forbidden(err) && len(chunk) > 1 {
				err = r.sendInChunks(ctx, chunk, 1) // one forbidden view fails the whole request
			} else {
				r.client.logger.Debug("keelson: the cluster refuses a report", "error", err)
				err = nil
			}
		}
		if err != nil {
			return err
		}
		r.mu.Lock()
		for _, sent := range chunk {
			if r.unsent[sent.followed] == sent {
				delete(r.unsent, sent.followed)
			}
		}
		r.mu.Unlock()
	}
	return nil
}
