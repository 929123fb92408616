// Package plugintest lets a Go test run a plugin as Keelson would:
//
//	enginetest.Run(t, plugintest.Build(t, "."))
package plugintest

import (
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

// Build compiles the main package in dir, with any flags for go build, and returns its provider.
func Build(t testing.TB, dir string, flags ...string) core.Provider {
	t.Helper()
	program := filepath.Join(t.TempDir(), "plugin.exe") // Windows needs the suffix, and no other system minds.
	arguments := slices.Concat([]string{"build", "-buildvcs=false", "-o", program}, flags)
	build := exec.CommandContext(t.Context(), "go", arguments...)
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build in %s: %v\n%s", dir, err, output)
	}
	return Program(t, program)
}

// Program returns the provider of a program in any language. Its logs go to the test's.
func Program(t testing.TB, path string) core.Provider {
	host := plugins.Host{
		Logger:         slog.New(slog.NewTextHandler(t.Output(), nil)),
		Timeout:        3 * time.Minute, // Tests share their machine.
		TimeoutSetting: "the Timeout of a plugins.Host of your own",
	}
	return host.Command("under-test", path)
}
