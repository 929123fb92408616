// Package enginetest checks that a storage engine keeps the contract of
// core.Engine. In a Go test, call Run. Elsewhere, range over Checks.
//
// Each check opens the engine in a new folder and destroys it afterwards, so
// the suite leaves nothing behind in a database server either.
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
	// Timeout is how long one check may take. Zero means five minutes.
	Timeout time.Duration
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
	run  func(*trial)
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
	target.Seed = cmp.Or(target.Seed, rand.Uint64())
	target.Timeout = cmp.Or(target.Timeout, 5*time.Minute)
	target.Logger = cmp.Or(target.Logger, slog.New(slog.DiscardHandler))

	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- runTrial(limited, target, c.run) }()

	var err error
	select {
	case err = <-done:
	case <-time.After(target.Timeout):
		err = fmt.Errorf("the check did not end in %v: a call to the engine hangs, perhaps on a lock that an open iterator holds", target.Timeout)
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
	default:
		return &Failure{Observed: err.Error(), Rule: c.Rule, Seed: target.Seed}
	}
}

// cleanUpGrace is how long an interrupted check gets to destroy its engine.
const cleanUpGrace = 5 * time.Second
