package tests

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// desk is a user's commands, and an administrator who looks on.
type desk struct {
	*harness.CLI
	admin *sdk.Client
}

func TestKeepingFilesAndCommandsCurrent(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	environment, admin := node.CLI().Env, node.Client()
	for name, test := range map[string]func(*testing.T, desk){
		"bytes of a document or a value":  testRawFiles,
		"links and pipes stay":            testOutputKinds,
		"readers keep their access":       testOutputAccess,
		"a mount point":                   testMountedOutput,
		"a reload that hangs":             testHangingReload,
		"a canary whose reload fails":     testCanaryReload,
		"a restart after a failed reload": testRestartAfterFailedReload,
		"a command that dies":             testDyingCommand,
		"a client that is killed":         testKilledClient,
		"as the first process":            testAsFirstProcess,
		"spread restarts":                 testSpread,
		"SIGHUP": func(t *testing.T, d desk) {
			testHangup(t, d)
			node.Signal(syscall.SIGHUP)
			node.AwaitLog("ignoring SIGHUP")
			must(0, node.Health())(t)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := harness.NewCLI(t)
			cli.Env = environment
			test(t, desk{cli, admin})
		})
	}
}

func (d desk) put(t *testing.T, doc, text string, options ...sdk.Option) uint64 {
	return must(d.admin.Put(t.Context(), doc, text, options...))(t).Version
}

func (d desk) awaitFile(t *testing.T, name, want string) {
	t.Helper()
	harness.Eventually(t, name+" to be written", func() error {
		if got := fileText(filepath.Join(d.Dir, name))(); got != want {
			return fmt.Errorf("it has %q", got)
		}
		return nil
	})
}

// awaitClient waits until the document's one client is listed as "CONNECTED VERSION STATUS
// REPORTED-VERSION REASON" begins.
func (d desk) awaitClient(t *testing.T, doc string, want ...any) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("the client to be listed as ", want), func() error {
		clients := must(d.admin.Clients(t.Context(), doc))(t).Clients
		if len(clients) != 1 {
			return fmt.Errorf("there are %d", len(clients))
		}
		c := clients[0]
		if got := fmt.Sprintln(c.Connected, c.Version, c.Status, c.ReportedVersion, c.Reason); !strings.HasPrefix(got, strings.TrimSpace(fmt.Sprintln(want...))) {
			return errors.New(got)
		}
		return nil
	})
}

func testRawFiles(t *testing.T, d desk) {
	const pem = "-----BEGIN-----\r\nMIIB\n-----END-----\n"
	d.put(t, "raw/tls.pem", "first")
	d.put(t, "raw/tls.yaml", "cert: first\nrule: !Keep {a: 1}")
	startInBackground(t, d.CLI, "render", "raw/tls.pem", "--raw", "--out", "doc.pem", "--watch")
	startInBackground(t, d.CLI, "render", "raw/tls", "--raw", "--key", "cert", "--out", "key.json", "--watch", "--stable")
	startInBackground(t, d.CLI, "render", "raw/tls", "--key", "rule", "--out", "rule.yaml", "--watch", "--stable")
	d.awaitFile(t, "doc.pem", "first")
	version := d.put(t, "raw/tls.pem", "\x00\xff"+pem, sdk.Format("binary"))
	must(d.admin.Set(t.Context(), "raw/tls.yaml", "cert", pem))(t)
	d.awaitFile(t, "doc.pem", "\x00\xff"+pem)
	d.awaitFile(t, "key.json", pem)
	d.awaitClient(t, "raw/tls.pem", true, version, "applied", version)
	d.awaitFile(t, "rule.yaml", "!Keep\na: 1\n")
	d.put(t, "raw/tls.yaml", "cert: \""+strings.NewReplacer("\r", `\r`, "\n", `\n`).Replace(pem)+"\"\nrule: !Other {a: 1}")
	d.awaitFile(t, "rule.yaml", "!Other\na: 1\n")
	mentions(t, d.Fail("render", "raw/absent.pem", "--raw", "--out", "x", "--watch"), "there is no document raw/absent.pem")
	mentions(t, d.Fail("render", "raw/tls", "--raw", "--key", "rule"), "holds a map")
}

func testOutputKinds(t *testing.T, d desk) {
	d.put(t, "kinds/a.pem", "new")
	at := func(name string) string { return filepath.Join(d.Dir, name) }
	writeFiles(t, d.Dir, map[string]string{"real/target": "older", "linked": "older"})
	must(0, errors.Join(os.Symlink("real/target", at("link")), os.Symlink("real/unborn", at("dangling")), os.Link(at("linked"), at("twin")), unix.Mkfifo(at("pipe"), 0o600)))(t)
	piped := make(chan string)
	go func() { piped <- fileText(at("pipe"))() }()
	for _, name := range []string{"link", "dangling", "linked", "pipe"} {
		kind := must(os.Lstat(at(name)))(t).Mode().Type()
		d.Run("render", "kinds/a.pem", "--raw", "--out", name)
		equal(t, "the kind of "+name, must(os.Lstat(at(name)))(t).Mode().Type(), kind)
	}
	equal(t, "what the readers get", []string{fileText(at("real/target"))(), fileText(at("real/unborn"))(), fileText(at("twin"))(), <-piped}, []string{"new", "new", "new", "new"})
	equal(t, "standard output", d.Run("render", "kinds/a.pem", "--raw", "--out", "/dev/stdout"), "new")
	mentions(t, d.Fail("render", "kinds/a.pem", "--raw", "--out", "real"), "is a folder")
}

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
}

func testOutputAccess(t *testing.T, d desk) {
	needRoot(t)
	d.put(t, "access/a", "n: 1")
	path, trap := filepath.Join(d.Dir, "app.json"), filepath.Join(d.Dir, "trap")
	writeFiles(t, d.Dir, map[string]string{"app.json": "{}", "roots": "kept"})
	must(0, errors.Join(os.Chown(path, 1234, 5678), os.Chmod(path, 0o640)))(t)
	hasAttributes := unix.Setxattr(path, "user.label", []byte("app"), 0) == nil
	old := must(os.Stat(path))(t)
	d.Run("render", "access/a", "--out", path)
	info := must(os.Stat(path))(t)
	owner := info.Sys().(*syscall.Stat_t)
	equal(t, "owner, group, mode and whether it is the same file", fmt.Sprint(owner.Uid, owner.Gid, info.Mode(), os.SameFile(old, info)), "1234 5678 -rw-r----- false")
	_, err := unix.Getxattr(path, "user.label", make([]byte, 8))
	equal(t, "it has its attribute", err == nil, hasAttributes)

	must(0, errors.Join(os.Symlink("roots", trap), os.Lchown(trap, 1234, 5678)))(t)
	mentions(t, d.Fail("render", "access/a", "--out", trap), "another user's link")
	equal(t, "root's file", fileText(filepath.Join(d.Dir, "roots"))(), "kept")
}

// inNamespaces has a command start in new ones, as a container's does.
func inNamespaces(t *testing.T, command *exec.Cmd, kinds uintptr) *exec.Cmd {
	needRoot(t)
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: kinds &^ syscall.CLONE_NEWNS, Unshareflags: kinds & syscall.CLONE_NEWNS}
	trial := exec.Command("true")
	if trial.SysProcAttr = command.SysProcAttr; trial.Run() != nil {
		t.Skip("needs the right to make namespaces")
	}
	return command
}

func testMountedOutput(t *testing.T, d desk) {
	d.put(t, "mounted/a", "n: 1")
	writeFiles(t, d.Dir, map[string]string{"host.json": "an older and longer text", "app.json": ""})
	command := d.Command("render", "mounted/a", "--out", "app.json")
	command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", `mount --bind host.json app.json && exec "$@"`, "sh"}, command.Args...)
	mentions(t, string(must(inNamespaces(t, command, syscall.CLONE_NEWNS).CombinedOutput())(t)), "mount its folder")
	d.awaitFile(t, "host.json", "{\"n\":1}\n")
}

func testHangingReload(t *testing.T, d desk) {
	first := d.put(t, "hang/a", "n: fine")
	render := startInBackground(t, d.CLI, "render", "hang/a", "--out", "a.yaml", "--watch", "--reload-timeout", "3s", "--reload", "if grep -q stuck a.yaml; then exec sleep 600; fi")
	d.awaitClient(t, "hang/a", true, first, "applied", first)
	second := d.put(t, "hang/a", "n: stuck")
	harness.Eventually(t, "the rejection, and no other report before it", func() error {
		client := must(d.admin.Clients(t.Context(), "hang/a"))(t).Clients[0]
		if client.ReportedVersion != second {
			return errors.New("it has not reported")
		}
		equal(t, "the first report", client.Status, "rejected")
		return nil
	})
	d.awaitClient(t, "hang/a", true, second, "rejected", second, "the reload command failed: it timed out after 3s")
	awaitOutput(t, &render.stderr, "--reload-timeout")
	third := d.put(t, "hang/a", "n: cured")
	d.awaitClient(t, "hang/a", true, third, "applied", third)
}

func testCanaryReload(t *testing.T, d desk) {
	d.put(t, "canary/a.conf", "good", sdk.Format("text"))
	startInBackground(t, d.CLI, "render", "canary/a.conf", "--raw", "--out", "a.conf", "--watch", "--reload", "cat a.conf >>seen; grep -q good a.conf")
	d.awaitFile(t, "seen", "good")
	must(d.admin.StartRollout(t.Context(), "canary/a.conf", sdk.Candidate{Text: "bad"}, sdk.RolloutPlan{Audience: sdk.Audience{Percent: 100}}))(t)
	mentions(t, awaitAbort(t, d.admin, "canary/a.conf").Reason, "the reload command failed")
	d.awaitFile(t, "seen", "goodbadgood")
	version := must(d.admin.Get(t.Context(), "canary/a.conf"))(t).Version
	d.awaitClient(t, "canary/a.conf", true, version, "applied", version)
}

func testRestartAfterFailedReload(t *testing.T, d desk) {
	d.put(t, "again/a", "n: 1")
	args := []string{"render", "again/a", "--out", "a.yaml", "--watch", "--reload", "printf x >>tries; test -e cured"}
	failing := startInBackground(t, d.CLI, args...)
	awaitOutput(t, &failing.stderr, "the reload command failed")
	failing.end(t, syscall.SIGTERM)
	writeFiles(t, d.Dir, map[string]string{"cured": ""})
	startInBackground(t, d.CLI, args...)
	d.awaitFile(t, "tries", "xx")
	harness.Eventually(t, "the reload to be due no more", func() error {
		if _, err := os.Stat(filepath.Join(d.Dir, ".a.yaml.reload-pending")); err == nil {
			return errors.New("it still is")
		}
		return nil
	})
}

func testDyingCommand(t *testing.T, d desk) {
	first := d.put(t, "dying/a", "status: 0")
	run := startInBackground(t, d.CLI, "run", "dying/a", "--restart", "--", "sh", "-c", `[ "$STATUS" = 0 ] && exec sleep 600; exit "$STATUS"`)
	d.awaitClient(t, "dying/a", true, first, "applied", first)
	second := d.put(t, "dying/a", "status: 7")
	_ = run.Wait() // ProcessState has the verdict
	equal(t, "the status", run.ProcessState.ExitCode(), 7)
	d.awaitClient(t, "dying/a", false, second, "rejected", second, "sh ended after")
	mentions(t, d.Run("clients", "dying/a"), "exit status 7")
}

func testKilledClient(t *testing.T, d desk) {
	first := d.put(t, "killed/a", "n: fine")
	startInBackground(t, d.CLI, "render", "killed/a", "--out", "a.yaml", "--watch", "--reload", `if grep -q fatal a.yaml; then kill -9 "$PPID"; fi`)
	d.awaitClient(t, "killed/a", true, first, "applied", first)
	d.awaitClient(t, "killed/a", false, d.put(t, "killed/a", "n: fatal"), "applied", first)
}

func testAsFirstProcess(t *testing.T, d desk) {
	d.put(t, "init/a", "n: 1")
	// The orphan is gone only once its new parent has reaped it.
	const orphan = `(sh -c 'echo $$ >orphan' &); until [ -s orphan ]; do sleep 0.01; done; while kill -0 "$(cat orphan)" 2>/dev/null; do sleep 0.01; done; rm orphan; echo "reaped by $PPID"`
	for _, args := range [][]string{
		{"run", "init/a", "--restart", "--", "sh", "-c", orphan + "; exec sleep 600"},
		{"render", "init/a", "--out", "a.json", "--watch", "--reload", orphan},
	} {
		var output harness.Buffer
		command := inNamespaces(t, d.Command(args...), syscall.CLONE_NEWPID)
		command.Stdout = &output
		must(0, command.Start())(t)
		awaitOutput(t, &output, "reaped by 1\n")
		must(0, command.Process.Signal(syscall.SIGTERM))(t)
		_ = command.Wait() // ProcessState has the verdict
		equal(t, args[0]+" exits by itself", command.ProcessState.Exited(), true)
	}
}

func testSpread(t *testing.T, d desk) {
	first := d.put(t, "spread/a", "n: 1")
	const report = `echo "started on $N"; exec sleep 600`
	soon := startInBackground(t, d.CLI, "run", "spread/a", "--restart", "--stable", "--spread", "50ms", "--", "sh", "-c", report)
	late := startInBackground(t, d.CLI, "run", "spread/a", "--restart", "--spread", "1000000h", "--", "sh", "-c", report)
	awaitOutput(t, &soon.stdout, "started on 1")
	d.awaitClient(t, "spread/a", true, first, "applied", first)
	second := d.put(t, "spread/a", "n: 2")
	awaitOutput(t, &soon.stdout, "started on 2")
	awaitOutput(t, &late.stderr, "restarts in")
	d.awaitClient(t, "spread/a", true, second, "applied", first)
	late.end(t, syscall.SIGTERM)
	equal(t, "the starts of the one that waits", late.stdout.String(), "started on 1\n")
}

func testHangup(t *testing.T, d desk) {
	d.put(t, "hangup/a", "n: 1")
	render := startInBackground(t, d.CLI, "render", "hangup/a", "--out", "a.json", "--watch")
	d.awaitFile(t, "a.json", "{\"n\":1}\n")
	must(0, errors.Join(os.Remove(filepath.Join(d.Dir, "a.json")), render.Process.Signal(syscall.SIGHUP)))(t)
	awaitOutput(t, &render.stderr, "SIGHUP")
	d.awaitFile(t, "a.json", "{\"n\":1}\n")

	run := startInBackground(t, d.CLI, "run", "hangup/a", "--restart", "--", "sh", "-c", "echo started; exec sleep 600")
	awaitOutput(t, &run.stdout, "started")
	equal(t, "the status", run.end(t, syscall.SIGHUP).ExitCode(), 128+int(syscall.SIGHUP))
	mentions(t, run.stderr.String(), "sh was ended by the signal: hangup")
}
