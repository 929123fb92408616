package enginecmd_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/enginecmd"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/engines/leveldb"
)

// unflushed holds every batch back until Close, so only a real kill shows its flaw.
type unflushed struct {
	core.Engine
	pending []core.Mutation
}

func (u *unflushed) Write(_ context.Context, batch []core.Mutation) error {
	u.pending = append(u.pending, batch...)
	return nil
}

func (u *unflushed) Close() error {
	defer u.Engine.Close()
	return u.Engine.Write(context.Background(), u.pending)
}

func root() *cobra.Command {
	command := &cobra.Command{Use: "keelson", SilenceUsage: true, SilenceErrors: true}
	command.AddCommand(enginecmd.New())
	return command
}

// TestMain lets the test binary stand in for keelson when that starts itself, as a plugin or a worker.
func TestMain(m *testing.M) {
	core.RegisterAbsent("exotic", "Ask its maker")
	core.Register(core.Provider{Name: "unflushed", Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		switch config.Options["open"] {
		case "never":
			<-ctx.Done()
			return nil, ctx.Err()
		case "panic":
			panic("bad page")
		}
		sound, err := leveldb.Open(ctx, config)
		return &unflushed{Engine: sound}, err
	}})
	if len(os.Args) > 1 && os.Args[1] == "engine" {
		cobra.CheckErr(root().Execute())
		return
	}
	m.Run()
}

func engine(t *testing.T, arguments ...string) (stdout, stderr string, err error) {
	var out, messages strings.Builder
	command := root()
	command.SetArgs(append([]string{"engine"}, arguments...))
	command.SetOut(&out)
	command.SetErr(&messages)
	err = command.ExecuteContext(t.Context())
	return out.String(), messages.String(), err
}

func succeed(t *testing.T, arguments ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr, err := engine(t, arguments...)
	if err != nil {
		t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}
	return stdout, stderr
}

func expectMentions(t *testing.T, text string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			t.Errorf("%q is missing from:\n%s", mention, text)
		}
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

type report struct {
	Passed bool
	Checks []struct {
		Name    string
		Failure *enginetest.Failure
	}
}

func TestList(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "keelson-engine-mine")
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KEELSON_PLUGIN_DIR", dir)

	table, advice := succeed(t, "list")
	expectMentions(t, table, "leveldb", "plugin:mine", program)
	expectMentions(t, advice, "exotic", "Ask its maker")

	type row struct{ Name, Form, Program string }
	text, _ := succeed(t, "list", "--json")
	want := []row{{"leveldb", "linked", ""}, {"unflushed", "linked", ""}, {"plugin:mine", "plugin", program}}
	if got := decode[[]row](t, text); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestLinkedEnginePasses(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	stdout, stderr := succeed(t, "test", "leveldb", "--only", "order,crash", "-o", "write-buffer=64KiB")
	expectMentions(t, stdout, "ok    order", "ok    crash")
	expectMentions(t, stderr, "passed 2 of 2")
}

func TestFailuresAreExplained(t *testing.T) {
	t.Parallel()
	stdout, _, err := engine(t, "test", "unflushed", "--only", "empty,crash", "--seed", "7")
	if err == nil {
		t.Fatal("it passed")
	}
	expectMentions(t, stdout, "ok    empty", "FAIL  crash", "observed: after kill 1", "rule: After kill -9")
	expectMentions(t, err.Error(), "failed 1 of 2", "--only crash --seed 7")

	stdout, _, err = engine(t, "test", "unflushed", "--only", "read-write", "--json")
	if got := decode[report](t, stdout); err == nil || got.Passed || got.Checks[0].Failure.Seed == 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// serveAsProgram makes a linked engine a plugin in dir.
func serveAsProgram(t *testing.T, dir, name string) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	script := "#!/bin/sh\nGORACE=atexit_sleep_ms=0 exec " + shellquote.Join(self) + " engine serve-as-plugin " + name + "\n"
	if err := os.WriteFile(filepath.Join(dir, "keelson-engine-"+name), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestPluginsPanicIsShownAsAStack(t *testing.T) {
	dir := t.TempDir()
	serveAsProgram(t, dir, "unflushed")
	_, stderr, err := engine(t, "test", "plugin:unflushed", "--plugin-dir", dir, "-o", "open=panic", "--timeout", "3m")
	if !errors.Is(err, core.ErrCrashed) {
		t.Errorf("got %v", err)
	}
	expectMentions(t, stderr, `msg="panic: bad page"`, "\n      goroutine ", "enginecmd_test.go:")
}

func TestMistakesNameTheirCure(t *testing.T) {
	t.Parallel()
	empty := t.TempDir()
	for cure, arguments := range map[string][]string{
		"available engines: leveldb": {"test", "levledb"},
		"Ask its maker":              {"test", "exotic"},
		"keelson-engine-leveldb in":  {"test", "plugin:leveldb", "--plugin-dir", empty},
		"block-cache, write-buffer":  {"test", "leveldb", "-o", "cache=1"},
		"the checks are: empty":      {"test", "leveldb", "--only", "ordre"},
		"--plugin-dir":               {"list", "--plugin-dir", filepath.Join(empty, "absent")},
		"use letters":                {"new", "../mine"},
		"is not empty":               {"new", "mine", "--dir", "."},
		"not a checkout":             {"new", "mine", "--keelson", empty},
		"above zero":                 {"test", "leveldb", "--timeout", "0"},
		"Open did not return within 1ms; if the engine is only slow, raise --timeout": {"test", "unflushed", "-o", "open=never", "--timeout", "1ms"},
		"unknown command": {"lsit"},
	} {
		if _, _, err := engine(t, arguments...); err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("%q: got %v", arguments, err)
		}
	}
}

func TestNewOutsideACheckoutAsksForOne(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, _, err := engine(t, "new", "mine"); err == nil || !strings.Contains(err.Error(), "--keelson DIR") {
		t.Fatalf("got %v", err)
	}
}

func TestNewEngineBuildsAndPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a new folder")
	if stdout, _ := succeed(t, "new", "mine", "--dir", dir); stdout != dir+"\n" {
		t.Errorf("printed %q", stdout)
	}
	run := func(program string, arguments ...string) string {
		command := exec.CommandContext(t.Context(), program, arguments...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %s: %v\n%s", program, arguments[0], err, output)
		}
		return string(output)
	}
	run("go", "build", "-buildvcs=false")
	run("go", "test", "-run", "/^order$")
	stdout, _ := succeed(t, "test", "mine", "--plugin-dir", dir, "--json", "--timeout", "3m", "-o", "capacity=256MiB")
	if got := decode[report](t, stdout); !got.Passed || len(got.Checks) != len(enginetest.Checks()) {
		t.Errorf("got %+v", got)
	}

	// The guide's main links the same engine into a keelson of one's own.
	const guide = "../../../docs/writing-an-engine.md"
	if err := os.WriteFile(filepath.Join(dir, "main.go"), find(t, guide, "(?s)```go\n(package main\n.*?)```"), 0o600); err != nil {
		t.Fatal(err)
	}
	run("go", "mod", "tidy")
	run("go", "build", "-buildvcs=false", "-o", "keelson")
	expectMentions(t, run("./keelson", "engine", "test", "mine", "--only", "ownership", "--plugin-dir", t.TempDir(), "--timeout", "3m"), "ok    ownership")
	if shown, used := find(t, guide, "-tags '(.*?)'"), find(t, "../../../Makefile", "(?m)^TAGS = (.*)"); !slices.Equal(shown, used) {
		t.Errorf("the guide builds with the tags %s, and the Makefile with %s", shown, used)
	}
}

// find returns the pattern's group in a file.
func find(t *testing.T, path, pattern string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		t.Fatalf("%s lacks %s (%v)", path, pattern, err)
	}
	return match[1]
}
