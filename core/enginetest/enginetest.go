// Package enginetest checks that a storage engine keeps the contract of
// core.Engine. In a Go test, call Run. Elsewhere, range over Checks.
//
// Each check opens the engine in a new folder and destroys it afterwards, so
// the suite leaves nothing behind in a database server either.
//
// Run it on the engine linked in, as well as on its plugin. A process boundary copies
// every slice and frees every lock, and so hides faults of ownership and of Close.
// No check cuts the power or damages files, so Sync and core.ErrCorrupt are not tested.
package enginetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
)

// Target is an engine to check, and how to open it.
type Target struct {
	Provider core.Provider
	// URL and Options are handed to Provider.Open.
	URL     string
	Options map[string]string
	// Logger gets the engine's logs. Nil discards them.
	Logger *slog.Logger
	// Seed repeats the random choices of a check that failed. Zero picks a new seed.
	Seed uint64
	// CallTimeout is how long one call to the engine may take. Zero limits only
	// a Write or Sync beside an open iterator, to 30 seconds.
	CallTimeout time.Duration
	// Timeout is how long one check may take. Zero means five minutes, or ten times CallTimeout if that is more.
	Timeout time.Duration
}

func (t Target) withDefaults() Target {
	t.Seed = cmp.Or(t.Seed, rand.Uint64())
	t.Timeout = cmp.Or(t.Timeout, max(5*time.Minute, 10*t.CallTimeout))
	t.Logger = cmp.Or(t.Logger, slog.New(slog.DiscardHandler))
	return t
}

// TryOpening opens the engine in a new folder and destroys it, and returns what Open did wrong.
// It reports a wrong setting once, where every check would repeat it.
func (t Target) TryOpening(ctx context.Context) error {
	return inNewFolder(ctx, t.withDefaults(), func(run *checkRun) {
		if err := run.tryOpen(); err != nil {
			panic(checkEnded{err})
		}
		_ = catch(run.destroy) // The checks judge that.
	})
}

// Killer is an engine that can be ended without warning, as a plugin can.
// Kill may be called during a Write, and is followed by Close.
type Killer interface {
	Kill()
}

// ErrNotApplicable is the result of the check "crash" on an engine that is no Killer.
var ErrNotApplicable = errors.New("the engine does not run in a process that can be killed")

// Check is one part of the contract.
type Check struct {
	Name string
	// Rule says what the engine must do, and how engines usually get it wrong.
	Rule string
	run  func(*checkRun)
}

// Failure is a check that an engine did not pass.
type Failure struct {
	// Observed is what the engine did, and Rule what it should have done.
	Observed string `json:"observed"`
	Rule     string `json:"rule"`
	// Seed, as Target.Seed, makes the check send the same operations again.
	Seed uint64 `json:"seed,string"`
}

func (f *Failure) Error() string {
	return fmt.Sprintf("observed: %s\nrule: %s\nseed: %d", f.Observed, f.Rule, f.Seed)
}

// Run runs every check on the provider, each as a subtest.
func Run(t *testing.T, provider core.Provider) {
	t.Helper()
	RunTarget(t, Target{Provider: provider})
}

// RunTarget is Run for an engine that needs a URL or options.
func RunTarget(t *testing.T, target Target) {
	t.Helper()
	for _, check := range Checks() {
		t.Run(check.Name, func(t *testing.T) {
			if err := check.Run(t.Context(), target); errors.Is(err, ErrNotApplicable) {
				t.Log(err)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

// Run returns nil if the engine passes, a *Failure if it does not,
// ErrNotApplicable, or the error of a context that ended first.
func (c Check) Run(ctx context.Context, target Target) error {
	target = target.withDefaults()
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- runCheck(limited, target, c.run) }()

	var err error
	select {
	case err = <-done:
	case <-time.After(target.Timeout):
		err = fmt.Errorf("the check did not end in %v: a call to the engine hangs, "+
			"perhaps on a lock that an iterator or an earlier Open never released", target.Timeout)
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(cleanUpGrace):
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil, errors.Is(err, ErrNotApplicable):
		return err
	case errors.Is(err, errBlocked):
		c.Rule = scanRule
	case errors.Is(err, errNotVolatile):
		c.Rule, err = reopenRule, errNotVolatile
	}
	return &Failure{Observed: err.Error(), Rule: c.Rule, Seed: target.Seed}
}

// cleanUpGrace is how long an interrupted check gets to destroy its engine.
const cleanUpGrace = 5 * time.Second
