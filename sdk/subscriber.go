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
	// cacheAfter is how long Subscribe waits for a node before it starts from values that it already has.
	cacheAfter = 3 * time.Second
)

var errClosed = errorf(ErrClosed, "the subscription, or its client, is closed")

// Subscriber keeps views current from one source, and updates them all at once. Every [Client] is one.
type Subscriber struct {
	source           feed.Source
	logger           *slog.Logger
	subscribeTimeout time.Duration
	cache            *diskCache // nil without one
	remote           *Client    // nil for an embedded store
	alive            context.Context
	stop             context.CancelFunc
	tasks            sync.WaitGroup
	// snapshot is all that readers see, so one atomic store updates every view.
	snapshot atomic.Pointer[Snapshot]

	mu     sync.Mutex
	status Status
	// received has the latest state of each followed view, all at status.Revision.
	received      map[string]*receivedView
	subscriptions map[*subscription]struct{}
	stopFeed      context.CancelFunc
}

// NewSubscriber is for package embedded: its source is internal to this module. Applications call [New].
func NewSubscriber(source feed.Source, logger *slog.Logger) *Subscriber {
	s := &Subscriber{
		source: source, logger: cmp.Or(logger, slog.Default()), subscribeTimeout: defaultRetryFor,
		received: map[string]*receivedView{}, subscriptions: map[*subscription]struct{}{}, stopFeed: func() {},
	}
	s.alive, s.stop = context.WithCancel(context.Background())
	s.storeSnapshot()
	return s
}

// Subscribe returns the merged view NAMESPACE/PROFILE,PROFILE, in which the later profile wins, or the
// one document NAMESPACE/DATAID. It waits for the first values; ctx bounds that wait and nothing later.
func (s *Subscriber) Subscribe(ctx context.Context, view string, options ...SubscribeOption) (Configuration, error) {
	added := &subscription{owner: s, view: view, ready: make(chan error, 1), listeners: map[chan struct{}]struct{}{}}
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
		s.startFromKnownValues()
	}
	return nil
}

// await waits for a new subscription's first values. If no node answers in time, it uses known ones.
func (s *Subscriber) await(ctx context.Context, added *subscription) error {
	waiting, cancel := context.WithTimeout(ctx, s.subscribeTimeout)
	defer cancel()
	select {
	case err := <-added.ready:
		return err
	case <-time.After(cacheAfter):
	case <-waiting.Done():
	}
	// Wait longer if the client is moving to a new cluster. Otherwise a program that reads only once would start on the
	// old cluster's values every time.
	if s.remote != nil && s.remote.clusters.metSuccessor.Load() {
		select {
		case err := <-added.ready:
			return err
		case <-waiting.Done():
		}
	}
	s.mu.Lock()
	if !errors.Is(ctx.Err(), context.Canceled) {
		s.startFromKnownValues()
	}
	s.mu.Unlock()
	if len(added.ready) == 0 {
		select {
		case err := <-added.ready:
			return err
		case <-waiting.Done():
			silence := error(errorf(ErrUnavailable, "no node has answered for %s", added.view))
			return errors.Join(ctx.Err(), cmp.Or(s.Snapshot().status.Offline, silence))
		}
	}
	return <-added.ready
}

// startFromKnownValues starts the waiting subscriptions whose views are in the cache, or were received earlier.
func (s *Subscriber) startFromKnownValues() {
	for waiting := range s.subscriptions {
		if found := s.received[waiting.view]; found != nil && !waiting.started {
			waiting.offer(found)
			if s.status.FromCache && waiting.visible.values != nil {
				s.logger.Warn("keelson: no node answers; starting from the cache",
					"view", waiting.view, "revision", s.status.Revision, "file", s.cache.path)
			}
		}
	}
	s.storeSnapshot()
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
	s.storeSnapshot()
	s.mu.Unlock()
	s.tasks.Wait()
}

// spawn runs a task that Close waits for. It does nothing once Close has begun.
func (s *Subscriber) spawn(task func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alive.Err() == nil {
		s.tasks.Go(task)
	}
}

// followed lists the views to stream. It includes cached views that have no subscription, which must stay at the same
// revision in case the program subscribes to them during an outage.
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
	s.stopFeed()
	if len(s.subscriptions) == 0 {
		s.status.Offline = nil
		if s.cache == nil {
			clear(s.received)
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
			case ctx.Err() != nil: // another stream has replaced this one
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
	s.startFromKnownValues()
}

// apply takes a batch from the feed, and offers each changed view to its subscriptions.
func (s *Subscriber) apply(followed []string, batch feed.Batch) {
	before := s.status
	s.status = Status{Revision: batch.Revision, Stale: batch.Stale}
	if before.Offline != nil {
		s.logger.Info("keelson: a node answers again", "revision", batch.Revision)
	}
	if batch.Revision < before.Revision {
		s.logger.Warn("keelson: the cluster has been replaced by one at a lower revision; taking its values",
			"from", before.Revision, "to", batch.Revision)
	}
	maps.DeleteFunc(s.received, func(view string, _ *receivedView) bool {
		_, found := slices.BinarySearch(followed, view)
		return !found
	})
	changed := map[string]bool{}
	for _, state := range batch.Views {
		if !s.received[state.Name].is(state) {
			s.received[state.Name], changed[state.Name] = s.newReceivedView(state), true
		}
	}
	for open := range s.subscriptions {
		if found := s.received[open.view]; found != nil && (changed[open.view] || !open.started) {
			open.offer(found)
		}
	}
	if len(batch.Views) > 0 {
		s.updateCache()
	}
	s.storeSnapshot()
	// A new stream brings every view, so a node that has forgotten the reports gets them all again.
	for _, state := range batch.Views {
		s.report(state.Name)
	}
}

func (s *Subscriber) updateCache() {
	if s.cache != nil {
		s.cache.update(s.status.Revision, s.remote.clusters.known.Load(), s.received, s.subscriptions)
	}
}

// storeSnapshot makes the current state visible to readers, and only then wakes Subscribe calls and listeners.
func (s *Subscriber) storeSnapshot() {
	snapshot := &Snapshot{status: s.status, views: make(map[*subscription]visibleValues, len(s.subscriptions))}
	for open := range s.subscriptions {
		if open.visible.values != nil {
			snapshot.views[open] = open.visible
		}
	}
	s.snapshot.Store(snapshot)
	for open := range s.subscriptions {
		open.notify()
	}
}
