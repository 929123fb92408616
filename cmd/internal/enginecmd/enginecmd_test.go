package enginecmd_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
	stdout, stderr := succeed(t, "test", "leveldb", "--only", "order,crash", "-o", "write-buffer=64KiB")
	expectMentions(t, stdout, "ok    order", "ok    crash")
	expectMentions(t, stderr, "passed 2 of 2")
}

func TestFailuresAreExplained(t *testing.T) {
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

func TestMistakesNameTheirCure(t *testing.T) {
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
		"unknown command":            {"lsit"},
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
	dir := filepath.Join(t.TempDir(), "a new folder")
	if stdout, _ := succeed(t, "new", "mine", "--dir", dir); stdout != dir+"\n" {
		t.Errorf("printed %q", stdout)
	}
	for _, arguments := range [][]string{{"build", "-buildvcs=false"}, {"test", "-run", "/^order$"}} {
		command := exec.CommandContext(t.Context(), "go", arguments...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", arguments[0], err, output)
		}
	}
	stdout, _ := succeed(t, "test", "mine", "--plugin-dir", dir, "--json", "--timeout", "3m")
	if got := decode[report](t, stdout); !got.Passed || len(got.Checks) != len(enginetest.Checks()) {
		t.Errorf("got %+v", got)
	}
}
