package sdk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	atomicfile "github.com/natefinch/atomic"

	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/sdk/internal/feed"
)

const (
	cacheFormat = 1
	// maxIdleRuns is how many runs of a program may leave a cached view unused before it is dropped.
	maxIdleRuns = 3
	// saveInterval bounds how often a burst of updates writes the file.
	saveInterval = 250 * time.Millisecond
)

// errNotAccepted keeps a rollout's candidate out of the cache until a subscription has accepted it. A view that is
// followed only because an earlier run cached it has no subscription, and so no hooks to check the candidate.
var errNotAccepted = errors.New("the program has not yet accepted the candidate of a rollout")

// cacheFile holds all views at one revision, so that a program that starts from it never sees half a transaction.
type cacheFile struct {
	Format int `json:"keelsonCache"`
	// Addresses identify the cluster that the cache belongs to, even when no node answers.
	Addresses []string              `json:"addresses"`
	Revision  uint64                `json:"revision"`
	Views     map[string]cachedView `json:"views"`
	// Clusters keep the next run away from a cluster that has been replaced.
	Clusters *knownClusters `json:"clusters,omitempty"`
}

type cachedView struct {
	Version uint64 `json:"version"`
	// Values is absent for a deleted view.
	Values      json.RawMessage `json:"values,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
	// Candidate means that Values are a rollout's candidate.
	Candidate bool `json:"candidate,omitempty"`
	// HeldBack says why Values are older than the file's revision.
	HeldBack string `json:"heldBack,omitempty"`
	IdleRuns int    `json:"idleRuns,omitempty"`
}

// diskCache keeps the subscribed views in a file, which it writes in the background.
type diskCache struct {
	path   string
	logger *slog.Logger
	// idleRuns counts, for each view that came from the file, the runs that have not subscribed to it. The subscriber's
	// lock guards it.
	idleRuns map[string]int
	latest   atomic.Pointer[cacheFile]
	wake     chan struct{}

	saving  sync.Mutex
	saved   *cacheFile
	failing bool
}

// useCache loads the views from a file, and keeps that file current from then on.
func (s *Subscriber) useCache(path string, addresses []string) {
	file, err := readCache(path, addresses)
	if err != nil {
		file = cacheFile{}
		if !errors.Is(err, fs.ErrNotExist) {
			s.logger.Warn("keelson: ignoring the cache", "file", path, "error", err)
		}
	}
	file.Addresses = addresses
	if file.Clusters != nil {
		s.remote.clusters.known.Store(file.Clusters)
	}
	s.cache = &diskCache{
		path: path, logger: s.logger, idleRuns: map[string]int{}, wake: make(chan struct{}, 1), saved: &file,
	}
	s.cache.latest.Store(&file)
	s.status = Status{Revision: file.Revision, FromCache: err == nil}
	for view, cached := range file.Views {
		if cached.Candidate && s.remote.config.Stable {
			s.logger.Warn("keelson: ignoring a view in the cache, because it is a rollout's candidate",
				"file", path, "view", view)
			delete(file.Views, view)
			continue
		}
		state := feed.ViewState{
			Name: view, Version: cached.Version, Values: cached.Values, Annotations: cached.Annotations,
		}
		if cached.Values == nil {
			state.Err = errorf(ErrNotFound, "no node answers, and the cache says that a profile of %s does not exist",
				view)
		}
		s.received[view] = s.newReceivedView(state)
		if cached.HeldBack != "" {
			s.received[view].err = errorf(ErrRejected, "%s", cached.HeldBack)
		}
		if cached.IdleRuns < maxIdleRuns {
			s.cache.idleRuns[view] = cached.IdleRuns + 1
		}
	}
	s.tasks.Go(func() { s.cache.keepSaving(s.alive) })
}

func readCache(path string, addresses []string) (file cacheFile, err error) {
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		return file, err
	case json.Unmarshal(data, &file) != nil:
		return file, errors.New("it is damaged")
	case file.Format != cacheFormat:
		return file, fmt.Errorf("its format is %d, and this release reads %d", file.Format, cacheFormat)
	case !slices.ContainsFunc(file.Addresses, func(address string) bool { return slices.Contains(addresses, address) }):
		return file, fmt.Errorf("it is of the cluster at %v", file.Addresses)
	}
	return file, nil
}

// inherited lists the views that earlier runs subscribed to.
func (c *diskCache) inherited() (views []string) {
	for view := range c.idleRuns {
		views = append(views, view)
	}
	return views
}

// update caches each view's last good values. If a view was deleted or forbidden, its values are removed from the disk
// before update returns, because the program may exit as soon as it learns of that.
func (c *diskCache) update(
	revision uint64, known *knownClusters, received map[string]*receivedView, subscriptions map[*subscription]struct{},
) {
	rejections := map[string]error{}
	for open := range subscriptions {
		if open.visible.err != nil {
			rejections[open.view] = open.visible.err
		}
		if _, inherited := c.idleRuns[open.view]; inherited {
			c.idleRuns[open.view] = 0
		}
	}
	before, mustErase := c.latest.Load(), false
	file := &cacheFile{
		Format: cacheFormat, Addresses: before.Addresses, Revision: revision, Views: map[string]cachedView{},
		Clusters: known,
	}
	for view, state := range received {
		cached, problem := before.Views[view], cmp.Or(state.err, rejections[view])
		if state.isCandidate() && state.values != nil {
			kept := bytes.Equal(cached.Values, state.values.raw)
			switch {
			case state.rejection != nil:
				if kept { // the candidate was cached before the hook was added
					mustErase, cached = true, cachedView{}
				}
				if state.fallback != nil {
					cached = cachedView{
						Version: state.fallback.version, Values: state.fallback.raw,
						Annotations: state.fallback.annotations,
					}
				}
				problem = state.rejection
			case !state.accepted && !kept:
				problem = errNotAccepted
			}
		}
		switch {
		case errors.Is(state.err, ErrNotFound):
			mustErase, cached = mustErase || cached.Values != nil, cachedView{Version: state.version}
		case problem == nil:
			cached = cachedView{
				Version: state.version, Values: state.values.raw, Annotations: state.values.annotations,
				Candidate: state.isCandidate(),
			}
		case cached.Values != nil && !forbidden(state.err):
			cached.HeldBack = problem.Error()
		default:
			mustErase = mustErase || cached.Values != nil
			delete(c.idleRuns, view)
			continue
		}
		cached.IdleRuns = c.idleRuns[view]
		file.Views[view] = cached
	}
	c.latest.Store(file)
	if mustErase && !c.save() {
		_ = os.Remove(c.path) // save has logged the disk's error
	}
	wake.Up(c.wake)
}

// cacheClusters saves a move to another cluster at once, since no update may follow that would save it.
func (s *Subscriber) cacheClusters(known *knownClusters) {
	if s.cache == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if file := *s.cache.latest.Load(); len(file.Views) > 0 {
		file.Clusters = known
		s.cache.latest.Store(&file)
		wake.Up(s.cache.wake)
	}
}

func (c *diskCache) keepSaving(alive context.Context) {
	defer c.save()
	for {
		select {
		case <-alive.Done():
			return
		case <-c.wake:
			c.save()
		}
		sleep(alive, saveInterval)
	}
}

// save reports whether the disk has the latest state. A failure is logged once, and does not stop the program.
func (c *diskCache) save() bool {
	c.saving.Lock()
	defer c.saving.Unlock()
	file := c.latest.Load()
	if file == c.saved {
		return true
	}
	err := file.write(c.path)
	if err == nil {
		c.saved = file
	} else if !c.failing {
		c.logger.Error("keelson: cannot write the cache", "file", c.path, "error", err)
	}
	c.failing = err != nil
	return err == nil
}

func (f *cacheFile) write(path string) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // values must come back byte for byte, or they would count as changed
	if err := encoder.Encode(f); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A new file gets mode 0600; an old one would pass its own on.
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return atomicfile.WriteFile(path, &data)
}
