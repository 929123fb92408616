// Package watch_test runs the watch loops, and holds the manual to their text.
package watch_test

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/internal/testkit/harness"
)

const useModule = `
import { watch } from "./watch.mjs";
for await (const values of watch(process.env.KEELSON_URL, process.env.KEELSON_TOKEN, process.argv[1])) console.log(JSON.stringify(values));`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLoops(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	manual, err := os.ReadFile("../../docs/other-languages.md")
	check(t, err)
	for file, loop := range map[string]struct {
		needs     map[string]string
		arguments []string
	}{
		"watch.sh":  {map[string]string{"curl": "curl", "jq": "jq"}, []string{"./watch.sh"}},
		"watch.py":  {map[string]string{"python3": "python3"}, []string{"./watch.py"}},
		"watch.mjs": {map[string]string{"node": "nodejs"}, []string{"node", "--input-type=module", "-e", useModule}},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			if check(t, err); !strings.Contains(string(manual), string(text)) {
				t.Errorf("docs/other-languages.md does not show %s as it is", file)
			}
			for program, debianPackage := range loop.needs {
				if _, err := exec.LookPath(program); err != nil {
					t.Skip("needs the package " + debianPackage)
				}
			}
			testLoop(t, loop.arguments)
		})
	}
}

func testLoop(t *testing.T, arguments []string) {
	server := keelsontest.New(t, map[string]string{"商店/base": `{city: 北京, dir: 'C:\new'}`, "商店/prod": "n: 1"})
	// With behind set, the node gets a revision that it has not reached, as the old cluster does after a recovery.
	var behind atomic.Bool
	front := httptest.NewServer(&httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: server.Address})
		if behind.Load() {
			r.Out.Header.Set("Last-Event-ID", "1000000")
		}
	}})
	t.Cleanup(front.Close)
	command := func(token string) *exec.Cmd {
		loop := exec.CommandContext(t.Context(), arguments[0], append(arguments[1:], "商店/base,prod")...)
		loop.Env = append(os.Environ(), "KEELSON_URL="+front.URL, "KEELSON_TOKEN="+token)
		loop.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		loop.Cancel = func() error { return syscall.Kill(-loop.Process.Pid, syscall.SIGKILL) }
		return loop
	}
	if output, err := command("wrong").CombinedOutput(); err == nil || !strings.Contains(string(output), "token") {
		t.Fatalf("with a wrong token: %v\n%s", err, output)
	}

	var stdout, stderr harness.Buffer
	loop := command(server.Token)
	loop.Stdout, loop.Stderr = &stdout, &stderr
	check(t, loop.Start())
	t.Cleanup(func() { _ = loop.Wait() }) // it is killed
	await := func(what string, done func() bool) {
		t.Helper()
		harness.Eventually(t, what, func() error {
			if !done() {
				return fmt.Errorf("it has printed:\n%s%s", &stdout, &stderr)
			}
			return nil
		})
	}
	var want string
	expect := func(n string) {
		t.Helper()
		want += `{"city":"北京","dir":"C:\\new","n":` + n + "}\n"
		await("version "+n, func() bool { return stdout.String() == want })
	}
	expect("1")
	_, err := server.Delete(t.Context(), "商店/prod")
	check(t, err)
	await("word of the deletion", func() bool { return strings.Contains(stderr.String(), "there is no profile") })
	before := stderr.String()
	check(t, server.Stop())
	await("word of the outage", func() bool { return stderr.String() != before })
	check(t, server.Restart())
	_, err = server.Put(t.Context(), "商店/prod", "n: 2")
	check(t, err)
	expect("2")

	behind.Store(true)
	front.CloseClientConnections()
	await("word of the other cluster", func() bool { return strings.Contains(stderr.String(), "has not reached revision") })
}
