// Package dbserver runs real database servers on loopback, in temporary folders.
// Tests start with [For], and programs with [New].
package dbserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// Password is that of the user keelson, who has rights in the database shop only. A URL must escape it.
const Password = "hush@/:?#%word"

// ErrMissing is New's error where the server is not installed.
var ErrMissing = errors.New("needs a database server")

// Kind is one make of server.
type Kind struct {
	// Engine is the one that speaks to it.
	Name, Engine string
	// program is the server's file, in PATH or a folder that matches a pattern.
	program string
	folders []string
	install string
	// create fills the data folder, and arguments are the server's.
	create    func(*Server) error
	arguments func(*Server) []string
	// tlsArguments make the server offer TLS, and still take plain connections.
	tlsArguments func(Certificates) []string
	// ready fails until the server takes writes. admit then makes the user and the database, once.
	ready, admit func(context.Context, *Server) error
	// stop ends the server without waiting for its clients.
	stop syscall.Signal
	// refusesRoot servers run as nobody when the caller is root.
	refusesRoot bool
	// dump and load are commands that write the database to their output, and replace it from their input.
	dump, load func(*Server) []string
}

// Server is one server and its data. It ends with this process at the latest.
type Server struct {
	Kind
	// Address is the host:port.
	Address string

	dir, bin, port string
	moreArguments  []string
	account        *syscall.Credential
	process        *os.Process
	exited         chan struct{}
	log            harness.Buffer
}

// For starts a server that is removed when the test ends. It skips the test if there is none to start.
func For(t testing.TB, kind Kind) *Server {
	t.Helper()
	s, err := New(kind)
	if errors.Is(err, ErrMissing) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Remove(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// New starts a server with an empty database. The caller calls Remove.
func New(kind Kind) (_ *Server, err error) {
	s := &Server{Kind: kind, Address: harness.FreeAddress()}
	_, s.port, _ = net.SplitHostPort(s.Address)
	if s.bin = kind.find(); s.bin == "" {
		return nil, fmt.Errorf("%w, %s: %s", ErrMissing, kind.program, kind.install)
	}
	if s.dir, err = os.MkdirTemp("", "keelson-db-"); err != nil {
		return nil, err
	}
	for _, step := range []func() error{
		s.dropRoot, func() error { return s.create(s) }, s.Start, func() error { return s.await(s.admit) },
	} {
		if err := step(); err != nil {
			return nil, errors.Join(err, s.Remove())
		}
	}
	return s, nil
}

func (k Kind) find() string {
	cache, _ := os.UserCacheDir() // without one, the other folders remain
	patterns := append([]string{filepath.Join(cache, "keelson-ci", k.Name, "bin")}, k.folders...)
	for _, pattern := range append(patterns, filepath.SplitList(os.Getenv("PATH"))...) {
		found, _ := filepath.Glob(filepath.Join(pattern, k.program))
		for _, program := range found {
			// MariaDB has a link named mysqld.
			if target, err := filepath.EvalSymlinks(program); err == nil && filepath.Base(target) == k.program {
				return filepath.Dir(target)
			}
		}
	}
	return ""
}

func (s *Server) dropRoot() error {
	if !s.refusesRoot || os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	s.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(s.dir, uid, gid)
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

// command prefers the programs beside the server, and keeps the caller's own database settings out.
func (s *Server) command(line ...string) *exec.Cmd {
	program := line[0]
	if beside, err := exec.LookPath(filepath.Join(s.bin, program)); err == nil {
		program = beside
	}
	command := exec.Command(program, line[1:]...)
	command.Dir, command.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir}
	command.SysProcAttr = processAttributes(s.account)
	return command
}

func (s *Server) run(input []byte, line ...string) ([]byte, error) {
	var complaints bytes.Buffer
	command := s.command(line...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaints
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", line[0], err, output, &complaints)
	}
	return output, nil
}

// Start runs a stopped server again, and waits until it takes writes.
func (s *Server) Start() error {
	command := s.command(slices.Concat([]string{s.program}, s.arguments(s), s.moreArguments)...)
	command.Stdout, command.Stderr = &s.log, &s.log
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The parent-death signal comes when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- command.Start()
		_ = command.Wait() // the log says why it ended
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process, s.exited = command.Process, exited
	return s.await(s.ready)
}

func (s *Server) await(step func(context.Context, *Server) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*harness.Patience)
	defer cancel()
	for {
		err := step(ctx, s)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-s.exited:
		case <-ctx.Done():
		}
		log := s.log.String()
		return fmt.Errorf("%s is not ready: %w\n%s", s.Name, err, log[max(0, len(log)-4000):])
	}
}

// Stop cuts the clients off and ends the server, which recovers at its next start.
func (s *Server) Stop() error {
	if s.process == nil {
		return nil
	}
	err := errors.Join(s.Resume(), s.process.Signal(s.stop))
	<-s.exited
	s.process = nil
	return err
}

// Remove stops the server and erases its data.
func (s *Server) Remove() error { return errors.Join(s.Stop(), os.RemoveAll(s.dir)) }

// Hang leaves connections open and unanswered, until Resume.
func (s *Server) Hang() error { return s.signalAll(syscall.SIGSTOP) }

// Resume ends a Hang.
func (s *Server) Resume() error { return s.signalAll(syscall.SIGCONT) }

// signalAll finds the children by their parent, since PostgreSQL's each leave the process group.
func (s *Server) signalAll(signal syscall.Signal) error {
	if err := s.process.Signal(signal); err != nil {
		return err
	}
	listed, err := exec.Command("ps", "-A", "-o", "pid=,ppid=").Output()
	for line := range strings.Lines(string(listed)) {
		if ids := strings.Fields(line); ids[1] == strconv.Itoa(s.process.Pid) {
			child, _ := strconv.Atoi(ids[0])
			_ = syscall.Kill(child, signal) // it may have exited
		}
	}
	return err
}

// CopyFiles keeps a copy of a stopped server's data folder.
func (s *Server) CopyFiles() error {
	_, err := s.run(nil, "cp", "-a", "data", "copy")
	return err
}

// RestoreFiles puts that copy in the place of a stopped server's data folder.
func (s *Server) RestoreFiles() error {
	return errors.Join(os.RemoveAll(s.path("data")), os.Rename(s.path("copy"), s.path("data")))
}

// CanDump reports whether the server's package comes with the tools for Dump and Load.
func (k Kind) CanDump() bool { return k.dump != nil }

// Dump runs the server's own backup tool.
func (s *Server) Dump() ([]byte, error) { return s.run(nil, s.dump(s)...) }

// Load restores a dump while the server runs, and its clients stay connected.
func (s *Server) Load(dump []byte) error {
	_, err := s.run(dump, s.load(s)...)
	return err
}
