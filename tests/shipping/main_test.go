// Package shipping tests what users get: the manual's commands, the installed programs, the archives and the files in
// deploy/. It is a module of its own, so that the validators of those files stay out of the product's.
package shipping

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const checkout = "../.."

var scratch string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "keelson-shipping-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	scratch = dir
	m.Run()
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func mentions(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(checkout, path)))(t))
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func need(t testing.TB, program, debianPackage string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("needs %s: install %s", program, debianPackage)
	}
}

// userEnvironment is the developer's, without their Keelson settings and what `make test-all` hands down.
var userEnvironment = sync.OnceValue(func() (environment []string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "KEELSON_") && !strings.HasPrefix(name, "MAKE") && !strings.HasPrefix(name, "GIT_") {
			environment = append(environment, variable)
		}
	}
	// Go keeps its caches and settings when a test changes the home folder.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"} {
		value, _ := exec.Command("go", "env", name).Output()
		environment = append(environment, name+"="+strings.TrimSpace(string(value)))
	}
	return append(environment, "XDG_CONFIG_HOME=", "GIT_CONFIG_GLOBAL="+filepath.Join(scratch, "gitconfig"))
})

func shell(dir, script string, variables ...string) *exec.Cmd {
	command := exec.Command("bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = dir, append(append([]string{}, userEnvironment()...), variables...)
	return command
}

func output(command *exec.Cmd) (string, error) {
	printed, err := command.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%s: %w\n%s%s", command, err, printed, failure.Stderr)
	}
	return string(printed), err
}

// commitTree gives the working tree a repository of its own, so that what is tested need not be committed.
var commitTree = sync.OnceValues(func() (string, error) {
	repository := filepath.Join(scratch, "keelson.git")
	_, err := output(shell(checkout, `git init -q --bare -b main "$GIT_DIR"
		export GIT_WORK_TREE=.
		git add --all
		git -c user.name=test -c user.email=test@localhost commit -qm test`, "GIT_DIR="+repository))
	return "file://" + repository, err
})

func gitURL(t testing.TB) string {
	t.Helper()
	need(t, "git", "git")
	return must(commitTree())(t)
}

// clone returns a clone with nothing built or stored in it.
// It is always at one path, since RocksDB's binding is compiled again for each.
func clone(t testing.TB) string {
	t.Helper()
	must(output(shell(scratch, `rm -rf 'my clone' && git clone -q "$URL" 'my clone'`, "URL="+gitURL(t))))(t)
	return filepath.Join(scratch, "my clone")
}

// installed returns the folder that `make install` filled, from a clone that is gone.
func installed(t testing.TB) string {
	t.Helper()
	prefix := filepath.Join(scratch, "prefix")
	if _, err := os.Stat(prefix); err != nil {
		must(output(shell(clone(t), `make install && rm -rf "$PWD"`, "PREFIX="+prefix)))(t)
	}
	return filepath.Join(prefix, "bin")
}

func needRocksDB(t testing.TB) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(installed(t), "keelson-engine-rocksdb")); err != nil {
		t.Skip("needs RocksDB: install librocksdb-dev")
	}
}
