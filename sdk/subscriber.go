package sdk

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/sdk/internal/feed"
)

const (
	// maxViews is the most that a node lets one watch name.
	maxViews = 1000
	// cacheAfter is how long Subscribe waits for a node before it makes do with values that it has.
	cacheAfter = 3 * time.Second
)

var errClosed = errorf(ErrClosed, "the subscription, or its client, is closed")

// Subscriber keeps views current from one source, and moves them all together. Every [Client] is one.
type Subscriber struct {
	source   feed.Source
	logger   *slog.Logger
	patience time.Duration
	cache    *diskCache // nil without one
	remote   *Client    // nil for an embedded store
	alive    context.Context
	stop     context.CancelFunc
	tasks    sync.WaitGroup
	// snapshot is all that readers see, so one store moves every view.
	snapshot atomic.Pointer[Snapshot]

	mu     sync.Mutex
	status Status
	// records are all at status.Revision.
	records       map[string]*record
	subscriptions map[*subscription]struct{}
	stopFeed      context.CancelFunc
}

// NewSubscriber is for package embedded: its source is internal to this module. Applications call [New].
func NewSubscriber(source feed.Source, logger *slog.Logger) *Subscriber {
	s := &Subscriber{
		source: source, logger: cmp.Or(logger, slog.Default()), patience: defaultRetryFor,
		records: map[string]*record{}, subscriptions: map[*subscription]struct{}{}, stopFeed: func() {},
	}
	s.alive, s.stop = context.WithCancel(context.Background())
	s.publish()
	return s
}

// Subscribe returns the merged view NAMESPACE/PROFILE,PROFILE, in which the later profile wins, or the
// one document NAMESPACE/DATAID. It waits for the first values; ctx bounds that wait and nothing later.
func (s *Subscriber) Subscribe(ctx context.Context, view string, options ...SubscribeOption) (Configuration, error) {
	added := &subscription{owner: s, view: view, admitted: make(chan error, 1), listeners: map[chan struct{}]struct{}{}}
	for _, option := range options {
		option(added)
	}
	if err := s.add(added); err != nil {
		return nil, err
	}
	if err := s.await(ctx, added); err != nil && !added.startOnStable(ctx) {
		added.Close()
		return nil, err
	}
	return added, nil
}

func (s *Subscriber) add(added *subscription) error {
	name, isRaw := feed.RawDocument(added.view)
	if _, _, err := splitName(name, "NAMESPACE/PROFILE,PROFILE"); err != nil {
		return err
	}
	if isRaw && strings.ContainsAny(name, "*,") {
		return errorf(ErrInvalid, "%.300q is not one document; write NAMESPACE/DATAID", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alive.Err() != nil {
		return errClosed
	}
	if followed := s.followed(); len(followed) >= maxViews && !slices.Contains(followed, added.view) {
		return errorf(ErrTooLarge, "a client follows at most %d views; close some, or use another client", maxViews)
	}
	added.alive, added.stop = context.WithCancel(s.alive)
	s.subscriptions[added] = struct{}{}
	s.restartFeed()
	if s.status.Offline != nil {
		s.makeDo()
	}
	return nil
}

func (s *Subscriber) await(ctx context.Context, added *subscription) error {
	waiting, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	select {
	case err := <-added.admitted:
		return err
	case <-time.After(cacheAfter):
	case <-waiting.Done():
	}
	// Moving to a new cluster can take longer than that, and a program that reads once would start on the old values every time.
	if s.remote != nil && s.remote.clusters.metSuccessor.Load() {
		select {
		case err := <-added.admitted:
			return err
		case <-waiting.Done():
		}
	}
	s.mu.Lock()
	if !errors.Is(ctx.Err(), context.Canceled) {
		s.makeDo()
	}
	s.mu.Unlock()
	if len(added.admitted) == 0 {
		select {
		case err := <-added.admitted:
			return err
		case <-waiting.Done():
			silence := error(errorf(ErrUnavailable, "no node has answered for %s", added.view))
			return errors.Join(ctx.Err(), cmp.Or(s.Snapshot().status.Offline, silence))
		}
	}
	return <-added.admitted
}

// makeDo starts the waiting subscriptions whose views are already here.
func (s *Subscriber) makeDo() {
	for waiting := range s.subscriptions {
		if found := s.records[waiting.view]; found != nil && !waiting.started {
			if waiting.offer(found); s.status.FromCache && waiting.held.values != nil {
				s.logger.Warn("keelson: no node answers; starting from the cache", "view", waiting.view, "revision", s.status.Revision, "file", s.cache.path)
			}
		}
	}
	s.publish()
}

// Snapshot returns every open view at one revision. It takes no lock.
func (s *Subscriber) Snapshot() *Snapshot { return s.snapshot.Load() }

// Close ends every subscription. It does not wait for a listener that is running.
func (s *Subscriber) Close() {
	s.mu.Lock()
	s.stop()
	for open := range s.subscriptions {
		open.end()
	}
	s.publish()
	s.mu.Unlock()
	s.tasks.Wait()
}

// spawn runs a task that Close waits for, unless it is too late for that.
func (s *Subscriber) spawn(task func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alive.Err() == nil {
		s.tasks.Go(task)
	}
}

// followed includes the cache's other views, which must keep step if they are to be subscribed during an outage.
func (s *Subscriber) followed() []string {
	var views []string
	if s.cache != nil {
		views = s.cache.inherited()
	}
	for open := range s.subscriptions {
		views = append(views, open.view)
	}
	slices.Sort(views)
	return slices.Compact(views)
}

// restartFeed replaces the stream. Its first batch has the old views and the new at one revision.
func (s *Subscriber) restartFeed() {
	if s.stopFeed(); len(s.subscriptions) == 0 {
		if s.status.Offline = nil; s.cache == nil {
			clear(s.records)
		}
		return
	}
	ctx, cancel := context.WithCancel(s.alive)
	s.stopFeed = cancel
	views, revision := s.followed(), s.status.Revision
	s.tasks.Go(func() {
		for batch, err := range s.source.Follow(ctx, views, revision) {
			s.mu.Lock()
			switch {
			case ctx.Err() != nil:
			case err != nil:
				s.goOffline(err)
			default:
				s.apply(views, batch)
			}
			s.mu.Unlock()
		}
	})
}

func (s *Subscriber) goOffline(cause error) {
	if s.status.Offline == nil {
		s.logger.Warn("keelson: there is no stream; trying again", "error", cause)
	}
	s.status.Offline, s.status.Stale = cause, false
	s.makeDo()
}

func (s *Subscriber) apply(followed []string, batch feed.Batch) {
	before := s.status
	s.status = Status{Revision: batch.Revision, Stale: batch.Stale}
	if before.Offline != nil {
		s.logger.Info("keelson: a node answers again", "revision", batch.Revision)
	}
	if batch.Revision < before.Revision {
		s.logger.Warn("keelson: the cluster has been replaced by one at a lower revision; taking its values", "from", before.Revision, "to", batch.Revision)
	}
	maps.DeleteFunc(s.records, func(view string, _ *record) bool {
		_, found := slices.BinarySearch(followed, view)
		return !found
	})
	changed := map[string]bool{}
	for _, state := range batch.Views {
		if !s.records[state.Name].is(state) {
			s.records[state.Name], changed[state.Name] = s.newRecord(state), true
		}
	}
	for open := range s.subscriptions {
		if found := s.records[open.view]; found != nil && (changed[open.view] || !open.started) {
			open.offer(found)
		}
	}
	if len(batch.Views) > 0 {
		s.updateCache()
	}
	s.publish()
	// A new stream brings every view, so a node that has forgotten the reports gets them all again.
	for _, state := range batch.Views {
		s.report(state.Name)
	}
}

func (s *Subscriber) updateCache() {
	if s.cache != nil {
		s.cache.update(s.status.Revision, s.remote.clusters.known.Load(), s.records, s.subscriptions)
	}
}

// publish shows readers the state, and only then tells those who wait for it.
func (s *Subscriber) publish() {
	snapshot := &Snapshot{status: s.status, views: make(map[*subscription]held, len(s.subscriptions))}
	for open := range s.subscriptions {
		if open.held.values != nil {
			snapshot.views[open] = open.held
		}
	}
	s.snapshot.Store(snapshot)
	for open := range s.subscriptions {
		open.announce()
	}
}
