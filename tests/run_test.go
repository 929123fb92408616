package tests

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// background is a command that runs while its test goes on.
type background struct {
	*exec.Cmd
	stdout, stderr harness.Buffer
}

func startInBackground(t *testing.T, cli *harness.CLI, args ...string) *background {
	b := &background{Cmd: cli.Command(args...)}
	b.Stdout, b.Stderr, b.WaitDelay = &b.stdout, &b.stderr, harness.Patience
	b.Cancel = func() error { return b.Process.Signal(syscall.SIGTERM) }
	must(0, b.Start())(t)
	t.Cleanup(func() { _ = b.Wait() }) // a test that cares has asked already
	return b
}

func (b *background) end(t *testing.T, signal os.Signal) *os.ProcessState {
	must(0, b.Process.Signal(signal))(t)
	_ = b.Wait() // ProcessState has the verdict
	return b.ProcessState
}

func TestProgramsWithoutAnSDK(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	admin, environment := node.Client(), node.CLI().Env
	for _, c := range []struct {
		name string
		test func(t *testing.T, cli *harness.CLI, put func(doc, text string))
	}{
		{"run passes variables", testRunVariables},
		{"run refuses", testRunRefusals},
		{"run passes on signals and the status", testRunSignals},
		{"run restarts", testRunRestart},
		{"run kills a command that will not stop", testRunGrace},
		{"render keeps a file current", testRenderWatch},
		{"render writes the same with and without --watch", testRenderWatchAgrees},
		{"completion", testCompletion},
		{"run starts from its cache", func(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
			put("cached/prod", "n: 1")
			args := []string{"run", "--cache", "cache.json", "cached/prod", "--", "printenv", "N"}
			cli.Run(args...)
			node.Kill()
			output := cli.Try(args...)
			equal(t, "output", output.Stdout, "1\n")
			mentions(t, output.Stderr, "starting from the cache")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			cli := harness.NewCLI(t)
			cli.Env = append(cli.Env, environment...)
			c.test(t, cli, func(doc, text string) { must(admin.Put(t.Context(), doc, text))(t) })
		})
	}
}

func testRunVariables(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	put("vars/base.yaml", "db: {host: a}\nhosts: [x]\nver: 1.10\ntext: \"北京 $(id) 'q'\\nline\"")
	put("vars/prod.properties", "db.host=b")
	cli.Env = append(cli.Env, "DB_HOST=inherited", "OTHER=kept", "KEELSON_PASSWORD=secret")
	for _, flags := range [][]string{nil, {"--restart"}} {
		run := func(args ...string) string { return cli.Run(append(append([]string{"run"}, flags...), args...)...) }
		equal(t, "variables", run("vars/base,prod", "--", "printenv", "DB_HOST", "HOSTS_0", "VER", "TEXT", "OTHER"), "b\nx\n1.10\n北京 $(id) 'q'\nline\nkept\n")
		equal(t, "with a prefix", run("--prefix", "APP_", "vars/prod", "--", "printenv", "APP_DB_HOST", "DB_HOST"), "b\ninherited\n")
		equal(t, "credentials", run("vars/prod", "--", "sh", "-c", `echo "$KEELSON_TOKEN$KEELSON_PASSWORD"`), "\n")
		equal(t, "credentials, when asked for", run("--pass-credentials", "vars/prod", "--", "printenv", "KEELSON_PASSWORD"), "secret\n")
		cli.Stdin = "input"
		equal(t, "standard input", run("vars/prod", "--", "cat"), "input")
	}
}

func testRunRefusals(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	put("bad/twice", "db.host: a\ndb-host: b")
	put("bad/path", "path: /data")
	mentions(t, cli.Fail("run", "bad/twice", "--", "true"), `"db.host"`, `"db-host"`, "DB_HOST")
	mentions(t, cli.Fail("run", "bad/path", "--", "true"), "PATH", "--prefix")
	mentions(t, cli.Fail("run", "bad/typo", "--", "true"), "no profile bad/typo")
	mentions(t, cli.Fail("run", "bad/path", "true"), "usage")
	mentions(t, cli.Fail("run", "--prefix", "A=", "bad/path", "--", "true"), "--prefix")
}

// waiting is the end of a shell script that stays, and runs its traps promptly.
const waiting = `; while :; do sleep 1 & wait; done`

func testRunSignals(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	put("signals/prod", "n: 1")
	for _, flag := range []string{"--restart=false", "--restart"} {
		args := func(command ...string) []string {
			return append([]string{"run", flag, "signals/prod", "--"}, command...)
		}
		equal(t, "a failing command", cli.Try(args("sh", "-c", "exit 42")...), harness.Output{Status: 42})
		equal(t, "a missing command", cli.Try(args("./missing")...).Status, 127)
		equal(t, "a folder as the command", cli.Try(args(cli.Dir)...).Status, 126)

		// The second INT would end keelson itself, in its other commands.
		command := startInBackground(t, cli, args("sh", "-c", `trap 'echo hup' HUP; trap 'echo int' INT; trap 'exit 7' TERM; echo ready`+waiting)...)
		heard := "ready\n"
		awaitText(t, command.stdout.String, heard)
		for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGINT} {
			must(0, command.Process.Signal(signal))(t)
			heard += map[syscall.Signal]string{syscall.SIGHUP: "hup\n", syscall.SIGINT: "int\n"}[signal]
			awaitText(t, command.stdout.String, heard)
		}
		equal(t, "status", command.end(t, syscall.SIGTERM).ExitCode(), 7)
		equal(t, "signals", command.stdout.String(), heard)
	}
	equal(t, "a killed command", cli.Try("run", "--restart", "signals/prod", "--", "sh", "-c", "kill -KILL $$").Status, 128+9)
}

func testRunRestart(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	put("restart/prod", "n: 1\nm: 1")
	command := startInBackground(t, cli, "run", "--restart", "restart/prod", "--", "sh", "-c", `trap 'echo stop $N; exit' TERM; echo start $N`+waiting)
	awaitText(t, command.stdout.String, "start 1\n")
	put("restart/prod", "m: 1\nn: 1")
	put("restart/prod", "n: 9\nN: 9")
	awaitText(t, command.stderr.String, "both the variable N")
	put("restart/prod", "n: 2")
	want := "start 1\nstop 1\nstart 2\n"
	awaitText(t, command.stdout.String, want)
	// No system starts a program with a variable of this size.
	put("restart/prod", "n: "+strings.Repeat("x", 1<<20+1000))
	awaitText(t, command.stdout.String, want+"stop 2\nstart 2\n")
	command.end(t, syscall.SIGTERM)
	equal(t, "the command's life", command.stdout.String(), want+"stop 2\nstart 2\nstop 2\n")
}

func testRunGrace(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	// The stubborn process is the command itself, and then a child of it. Either holds the output open while it lives.
	const stubborn = `trap '' TERM; [ $N = 1 ] || trap exit TERM; echo start $N` + waiting
	for _, script := range []string{stubborn, "(" + stubborn + ") & wait"} {
		put("grace/prod", "n: 1")
		command := startInBackground(t, cli, "run", "--restart", "--grace", "100ms", "grace/prod", "--", "sh", "-c", script)
		awaitText(t, command.stdout.String, "start 1\n")
		put("grace/prod", "n: 2")
		awaitText(t, command.stdout.String, "start 1\nstart 2\n")
		must(0, command.Process.Signal(syscall.SIGTERM))(t)
		closed := make(chan struct{})
		go func() {
			_ = command.Wait() // it returns when the output closes
			close(closed)
		}()
		select {
		case <-closed:
		case <-time.After(harness.Patience / 2):
			t.Fatal("a process of the first start is still running")
		}
	}
}

func fileText(path string) func() string {
	return func() string {
		text, _ := os.ReadFile(path)
		return string(text)
	}
}

func testRenderWatch(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	mentions(t, cli.Fail("render", "file/prod", "--watch"), "--out")
	mentions(t, cli.Fail("render", "file/prod", "--watch", "--out", "app.env"), "no profile")
	put("file/prod", "n: 1")
	mentions(t, cli.Fail("render", "file/prod", "--watch", "--out", "conf/app.env"), "cannot write")
	folder := filepath.Join(cli.Dir, "conf")
	must(0, os.Mkdir(folder, 0o700))(t)
	file := filepath.Join(folder, "app.env")
	command := startInBackground(t, cli, "render", "file/prod", "--format", "env", "--out", file, "--watch", "--reload", `cat conf/app.env; printf %s "$KEELSON_TOKEN"; exit 3`)
	awaitText(t, command.stderr.String, "reload command failed")
	equal(t, "mode", must(os.Stat(file))(t).Mode().Perm(), 0o600)
	must(0, os.Chmod(file, 0o640))(t)
	opened := must(os.Open(file))(t)
	defer opened.Close()

	put("file/prod", "n: '1'")
	put("file/prod", "n: 9\nN: 9")
	awaitText(t, command.stderr.String, "both the variable N")
	cli.Run("rm", "file/prod")
	awaitText(t, command.stderr.String, "no profile")
	equal(t, "the last good file", fileText(file)(), "N=1\n")
	put("file/prod", "n: 2")
	awaitText(t, command.stdout.String, "N=1\nN=2\n")
	equal(t, "what a reader of the old file sees", string(must(io.ReadAll(opened))(t)), "N=1\n")
	equal(t, "mode", must(os.Stat(file))(t).Mode().Perm(), 0o640)

	must(0, os.RemoveAll(folder))(t)
	put("file/prod", "n: 3")
	awaitText(t, command.stderr.String, "cannot write")
	must(0, os.Mkdir(folder, 0o700))(t)
	awaitText(t, command.stdout.String, "N=3\n")
	equal(t, "status", command.end(t, syscall.SIGTERM).ExitCode(), 0)
	equal(t, "reloads", command.stdout.String(), "N=1\nN=2\nN=3\n")
}

func testRenderWatchAgrees(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	put("same/base.yaml", "z: {mode: on, pin: 0071, ver: 1.10, e: 1e3, none: [], l: [a, null]}\nz.dotted: \"北京 <&>\\n\"")
	put("same/prod.properties", "log.app=INFO\nlog.app.db=DEBUG\nz.ver=2.50")
	for i, flags := range [][]string{{"--format=json"}, {"--format=yaml"}, {"--format=properties"}, {"--format=env", "--key=z"}, {"--key=z.l"}} {
		args, file := append([]string{"render", "same/base,prod"}, flags...), filepath.Join(cli.Dir, fmt.Sprint(i))
		awaitText(t, startInBackground(t, cli, append(args, "--watch", "--out", file)...).stderr.String, "wrote")
		equal(t, fmt.Sprint(flags), fileText(file)(), cli.Run(args...))
	}
}

func testCompletion(t *testing.T, cli *harness.CLI, put func(doc, text string)) {
	put("tab/base.yaml", "db: {host: a, port: 1}\n\"db.two\\nlines\": 1\nother: 1")
	put("tab/prod.yaml", "n: 1")
	for typed, want := range map[string]string{
		"get ta":                    "tab/\n:6\n",
		"ls ta":                     "tab\n:4\n",
		"rollback tab/":             "tab/base.yaml\ntab/prod.yaml\n:4\n",
		"watch tab/base.yaml tab/p": "tab/prod.yaml\n:4\n",
		"set tab/base.yaml db":      "db.host\ndb.port\n:4\n",
		"set tab/base.yaml other ":  ":4\n",
		"run tab/base,p":            "tab/base,prod.yaml\n:4\n",
		"put tab/base.yaml ":        ":0\n",
		"get --addr " + harness.FreeAddress() + " ta": ":4\n",
	} {
		equal(t, typed, cli.Run(append([]string{"__complete"}, strings.Split(typed, " ")...)...), want)
	}
	mentions(t, cli.Run("__complete", "ren"), "render")
	mentions(t, cli.Run("completion", "bash"), "complete ")
}
