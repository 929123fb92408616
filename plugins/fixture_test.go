//go:build linux

package plugins_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

// patience bounds every wait for something that must happen.
const patience = 2 * time.Minute

// runPuppet is a shell command. A binary built with -race would otherwise idle for a second at exit.
func runPuppet(t testing.TB) string {
	self, err := os.Executable()
	must(t, err)
	return fmt.Sprintf("/usr/bin/env GORACE='atexit_sleep_ms=0 halt_on_error=1' '%s'", self)
}

// hostOf returns a host whose one plugin, "puppet", is the shell script.
func hostOf(t testing.TB, script string) *plugins.Host {
	host := &plugins.Host{Dir: t.TempDir(), Timeout: patience}
	// A fork while the file is open for writing would make running it fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(programOf(host), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return host
}

func puppetHost(t testing.TB) *plugins.Host { return hostOf(t, "exec "+runPuppet(t)) }

func programOf(host *plugins.Host) string { return filepath.Join(host.Dir, "keelson-engine-puppet") }

func providerOf(t testing.TB, host *plugins.Host) core.Provider {
	provider, err := host.Find("puppet")
	must(t, err)
	return provider
}

func mustOpen(t testing.TB, host *plugins.Host, config core.EngineConfig) core.Engine {
	engine, err := providerOf(t, host).Open(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { engine.Close() })
	return engine
}

func ask(t testing.TB, engine core.Engine, bucket string) string {
	answer, err := engine.Get(t.Context(), bucket, nil)
	must(t, err)
	return string(answer)
}

func pidOf(engine core.Engine) int { return engine.(interface{ PID() int }).PID() }

// calls reach the puppet with an order, each by another path.
var calls = map[string]func(t *testing.T, engine core.Engine, order string) error{
	"Get": func(t *testing.T, engine core.Engine, order string) error {
		_, err := engine.Get(t.Context(), order, []byte("k"))
		return err
	},
	"Write": func(t *testing.T, engine core.Engine, order string) error {
		// The value is larger than any buffer on the way, so that sending it can block.
		return engine.Write(t.Context(), []core.Mutation{
			{Bucket: order, Key: []byte("k"), Value: make([]byte, 6<<20)},
			{Bucket: "b", Key: []byte("k")},
		})
	},
	"Scan": func(t *testing.T, engine core.Engine, order string) error {
		_, err := engine.Scan(t.Context(), order, nil, nil)
		return err
	},
	"Next": func(t *testing.T, engine core.Engine, order string) error {
		iterator, err := engine.Scan(t.Context(), "later "+order, nil, nil)
		if err != nil {
			return err
		}
		defer iterator.Close()
		for iterator.Next() {
		}
		return iterator.Err()
	},
}

// lostCode is what a call fails with when the plugin is lost during it.
func lostCode(call string) core.Code {
	if call == "Write" {
		return core.ErrOutcomeUnknown
	}
	return core.ErrUnavailable
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err, kind error, mentions ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("want %v, got %v", kind, err)
	}
	for _, mention := range mentions {
		if !strings.Contains(err.Error(), mention) {
			t.Errorf("%q is missing from: %v", mention, err)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll, deadline := time.Tick(5*time.Millisecond), time.After(patience)
	for !holds() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatal("never happened:", what)
		}
	}
}

func expectGone(t *testing.T, pid int) {
	t.Helper()
	// An orphan stays a zombie where nothing reaps it, as in many containers.
	eventually(t, "the plugin's end", func() bool { return everyThreadIsIn(pid, 'Z') })
}

// everyThreadIsIn is also true of a process that is no more.
func everyThreadIsIn(pid int, state byte) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, thread := range threads {
		if stat, err := os.ReadFile(thread); err == nil && !bytes.Contains(stat, []byte{')', ' ', state, ' '}) {
			return false
		}
	}
	return true
}

type sharedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *sharedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *sharedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
