package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/sdk"
)

// The credentials of every node that the harness starts.
const (
	Password = "a password for tests"
	Secret   = "a cluster secret for tests, 32 bytes or more"
)

// Node is one `keelson serve`. Its exported fields may change between starts.
type Node struct {
	t testing.TB
	// Dir is the process's working folder. Its data folder is Dir/data.
	Dir        string
	HTTP, Raft string
	Peers      []string
	// Args follow the ones that the fields above make. Env follows the credentials.
	Args, Env []string
	// Settings is the text of the settings file, if there is to be one.
	Settings string
	// Launch, if set, starts the process in place of its Start method.
	Launch func(*exec.Cmd) error

	process *exec.Cmd
	exited  chan struct{}
	log     Buffer
}

// Buffer collects a process's output while a test reads it.
type Buffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// NewNode returns a node that has not started. It is killed when the test ends.
func NewNode(t testing.TB) *Node {
	n := &Node{t: t, Dir: t.TempDir(), HTTP: FreeAddress(), Raft: FreeAddress()}
	t.Cleanup(func() {
		n.Kill()
		log := n.Log()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") ||
			strings.Contains(log, Password) || strings.Contains(log, Secret) {
			t.Errorf("the log of %s shows a race, a panic or a secret", n.HTTP)
		}
		if t.Failed() {
			t.Logf("log of %s:\n%s", n.HTTP, n.Log())
		}
	})
	return n
}

// environment keeps the developer's own KEELSON_* variables and logins out.
func environment(home string) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + os.TempDir(), "GORACE=atexit_sleep_ms=0"}
}

// Start launches the process, and does not wait for it to be ready.
func (n *Node) Start() *Node {
	n.t.Helper()
	args := []string{"serve", "--listen", n.HTTP, "--raft-addr", n.Raft}
	if len(n.Peers) > 0 {
		args = append(args, "--peers", strings.Join(n.Peers, ","))
	}
	if n.Settings != "" {
		args = append(args, "--config", n.WriteFile("application.yml", n.Settings))
	}
	return n.StartWith(append(args, n.Args...)...)
}

// StartWith launches the process with exactly these arguments.
func (n *Node) StartWith(args ...string) *Node {
	n.t.Helper()
	return n.StartProgram(Binary(n.t), args...)
}

// StartProgram is StartWith for another build of keelson.
func (n *Node) StartProgram(program string, args ...string) *Node {
	n.t.Helper()
	process := exec.Command(program, args...)
	process.Dir, process.Stdout, process.Stderr = n.Dir, &n.log, &n.log
	process.Env = append(append(environment(n.Dir),
		"KEELSON_ADMIN_PASSWORD="+Password, "KEELSON_CLUSTER_SECRET="+Secret), n.Env...)
	launch := n.Launch
	if launch == nil {
		launch = (*exec.Cmd).Start
	}
	if err := launch(process); err != nil {
		n.t.Fatal(err)
	}
	exited := make(chan struct{})
	n.process, n.exited = process, exited
	go func() {
		defer close(exited)
		_ = process.Wait() // ProcessState has the verdict
	}()
	return n
}

// WriteFile puts a file in the node's working folder, and returns its path.
func (n *Node) WriteFile(name, text string) string {
	n.t.Helper()
	path := filepath.Join(n.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		n.t.Fatal(err)
	}
	return path
}

// Log is all that the node has printed, over all of its starts.
func (n *Node) Log() string { return n.log.String() }

// AwaitLog waits until the node has printed a text.
func (n *Node) AwaitLog(text string) {
	n.t.Helper()
	Eventually(n.t, "the log to say "+text, func() error {
		if !strings.Contains(n.Log(), text) {
			return errors.New("it does not")
		}
		return nil
	})
}

// PID is the id of the latest process.
func (n *Node) PID() int { return n.process.Process.Pid }

// Running reports whether the process has started and not exited.
func (n *Node) Running() bool {
	select {
	case <-n.exited:
		return false
	default:
		return n.process != nil
	}
}

// Signal sends a signal, such as SIGSTOP.
func (n *Node) Signal(signal os.Signal) {
	n.t.Helper()
	if err := n.process.Process.Signal(signal); err != nil {
		n.t.Fatal(err)
	}
}

// Kill is kill -9, and waits for the end.
func (n *Node) Kill() {
	if n.process != nil {
		_ = n.process.Process.Kill() // it may have exited
		<-n.exited
	}
}

// Stop asks for a graceful stop, and requires a clean exit.
func (n *Node) Stop() {
	n.t.Helper()
	n.Signal(syscall.SIGTERM)
	if code := n.AwaitExit(); code != 0 {
		n.t.Fatalf("%s stopped with status %d", n.HTTP, code)
	}
}

// AwaitExit returns the exit status.
func (n *Node) AwaitExit() int {
	n.t.Helper()
	select {
	case <-n.exited:
	case <-time.After(Patience):
		n.t.Fatalf("%s did not exit", n.HTTP)
	}
	return n.process.ProcessState.ExitCode()
}

var probes = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// Health returns nil for 200, and else the answer.
func (n *Node) Health() error {
	response, err := probes.Get("http://" + n.HTTP + "/v1/health")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	return nil
}

// AwaitHealthy fails at once if the node has exited.
func (n *Node) AwaitHealthy() *Node {
	n.t.Helper()
	Eventually(n.t, n.HTTP+" to be healthy", func() error {
		if !n.Running() {
			n.t.Fatalf("%s is not running", n.HTTP)
		}
		return n.Health()
	})
	return n
}

// Client returns the administrator's client of this node alone.
func (n *Node) Client() *sdk.Client { return newClient(n.t, n.HTTP) }

func newClient(t testing.TB, addresses ...string) *sdk.Client {
	t.Helper()
	client, err := sdk.New(sdk.Config{Addresses: addresses, Username: "admin", Password: Password, RetryFor: Patience})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// Token logs in as the administrator.
func (n *Node) Token() string {
	n.t.Helper()
	session, err := n.Client().Login(n.t.Context(), "admin", Password)
	if err != nil {
		n.t.Fatal(err)
	}
	return session.Token
}
