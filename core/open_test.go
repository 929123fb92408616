package core_test

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
)

func TestOnlyOpenAdvisesOnImportsAndOptions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name             string
		plugins          core.PluginFinder
		imports, options bool
	}{
		{"absent", nil, true, true},
		{"absent", finder{}, true, false},
		{"plugin:absent", nil, false, true},
		{"plugin:absent", finder{}, false, false},
	} {
		hints := func(err error) [2]bool {
			wantErr(t, err, core.ErrNotFound)
			return [2]bool{strings.Contains(err.Error(), "keelson/engines/absent"), strings.Contains(err.Error(), "Options.Plugins")}
		}
		equal(t, hints(failure(core.Open(ctx, c.name, core.Options{Dir: t.TempDir(), Plugins: c.plugins}))), [2]bool{c.imports, c.options})
		equal(t, hints(failure(core.Lookup(c.name, c.plugins))), [2]bool{})
	}
}

// usedFolder returns a node's options, and the engine's folder, which has files.
func usedFolder(t *testing.T) (core.Options, string) {
	options := core.Options{Dir: t.TempDir(), Log: handDriven{owner: "node"}, Logger: slog.New(slog.DiscardHandler)}
	wantErr(t, must(core.OpenProvider(ctx, leveldb.Provider, options)).Close(), nil)
	return options, filepath.Join(options.Dir, "keelson-leveldb")
}

func openWith(options core.Options, fail func() error) error {
	return failure(core.OpenProvider(ctx, core.Provider{Name: "leveldb", Open: func(context.Context, core.EngineConfig) (core.Engine, error) {
		return nil, fail()
	}}, options))
}

func TestRemovingTheFolderIsAdvisedOnlyWhereItIsSafeAndMayHelp(t *testing.T) {
	t.Parallel()
	node, folder := usedFolder(t)
	advises := func(options core.Options, cause error) bool {
		err := openWith(options, func() error { return cause })
		wantErr(t, err, cause)
		return strings.Contains(err.Error(), "move that folder aside")
	}
	equal(t, advises(node, errInjected), true)
	equal(t, advises(node, errors.Join(core.ErrUnavailable, core.ErrCrashed)), true)
	for _, cause := range []error{core.ErrInvalid, core.ErrUnavailable, core.ErrForbidden, core.ErrNewerFormat, core.ErrNoURL, fs.ErrPermission, syscall.EWOULDBLOCK} {
		equal(t, advises(node, cause), false)
	}

	alone, database, fresh := node, node, node
	alone.Log, database.URL, fresh.Dir = nil, "db://127.0.0.1", t.TempDir()
	for _, options := range []core.Options{alone, database, fresh} {
		equal(t, advises(options, errInjected), false)
	}
	equal(t, strings.Contains(openWith(node, func() error { return errInjected }).Error(), folder), true)
	equal(t, strings.Contains(openWith(alone, func() error { return core.ErrCorrupt }).Error(), folder+" are this store's only copy"), true)
}

func TestPanicAtOpenIsLoggedWithTheAdvice(t *testing.T) {
	t.Parallel()
	node, folder := usedFolder(t)
	var logged strings.Builder
	node.Logger = slog.New(slog.NewTextHandler(&logged, nil))
	defer func() {
		equal(t, recover(), any("bad page"))
		equal(t, strings.Contains(logged.String(), filepath.Base(folder)+" are damaged, move"), true)
	}()
	_ = openWith(node, func() error { panic("bad page") })
}

func TestTheManualsProgramPrintsWhatItShows(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	page := string(must(os.ReadFile("../docs/embedding.md")))
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(page)[1]
	}
	dir := t.TempDir()
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "main.exe")
	wantErr(t, os.WriteFile(source, []byte(block("go")), 0o600), nil)
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := exec.CommandContext(t.Context(), program)
	run.Dir = dir
	output, err := run.CombinedOutput()
	equal(t, string(output), block("text"))
	wantErr(t, err, nil)
}
