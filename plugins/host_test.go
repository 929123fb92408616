//go:build linux

package plugins_test

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/plugins"
	"github.com/keelson-config/keelson/plugins/enginepb"
)

// Under -race this covers the plugin's side too, which the programs' own tests do not.
func TestConformance(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	enginetest.Run(t, providerOf(t, puppetHost(t)))
}

func TestDiscovery(t *testing.T) {
	t.Parallel()
	host := puppetHost(t)
	must(t, os.WriteFile(filepath.Join(host.Dir, "keelson-engine-unrunnable"), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(host.Dir, "keelson"), nil, 0o700))
	must(t, os.Mkdir(filepath.Join(host.Dir, "keelson-engine-folder"), 0o700))
	if names := host.Names(); !slices.Equal(names, []string{"puppet"}) {
		t.Errorf("Names: %q", names)
	}

	_, err := host.Find("absent")
	expectError(t, err, core.ErrNotFound, "keelson-engine-absent", host.Dir)
	_, err = host.Find("unrunnable")
	expectError(t, err, core.ErrInvalid, "chmod +x")
	_, err = host.Find("folder/../keelson")
	expectError(t, err, core.ErrInvalid, "not an engine's name")
	_, err = new(plugins.Host).Find("absent")
	expectError(t, err, core.ErrNotFound, filepath.Dir(os.Args[0]))
}

func TestPinIsCheckedAtEveryStart(t *testing.T) {
	t.Parallel()
	host := puppetHost(t)
	program, err := os.ReadFile(programOf(host))
	must(t, err)
	host.Programs = map[string]plugins.Program{"puppet": {SHA256: fmt.Sprintf("%X", sha256.Sum256(program))}}
	provider := providerOf(t, host)
	for range 2 {
		engine, err := provider.Open(t.Context(), core.EngineConfig{})
		must(t, err)
		must(t, engine.Close())
	}

	program = append(program, "# changed\n"...)
	must(t, os.WriteFile(programOf(host), program, 0o700))
	_, err = provider.Open(t.Context(), core.EngineConfig{})
	expectError(t, err, core.ErrForbidden, fmt.Sprintf("%x", sha256.Sum256(program)))
}

func TestMalformedPinIsNoMismatch(t *testing.T) {
	t.Parallel()
	host := puppetHost(t)
	for _, pin := range []string{"abc", "abcd", strings.Repeat("g", 64), strings.Repeat("a", 64) + "  keelson-engine-puppet"} {
		host.Programs = map[string]plugins.Program{"puppet": {SHA256: pin}}
		_, err := providerOf(t, host).Open(t.Context(), core.EngineConfig{})
		expectError(t, err, core.ErrInvalid, "not 64 hex digits")
	}
}

func TestSettingsTravelOnlyOverTheConnection(t *testing.T) {
	t.Setenv("KEELSON_CLUSTER_SECRET", "hush-cluster")
	t.Chdir(t.TempDir())
	const url = "postgres://keelson:hush-password@127.0.0.1/config"
	engine := mustOpen(t, puppetHost(t), core.EngineConfig{Dir: "relative", URL: url, Options: map[string]string{"capacity": "31337001"}})

	dir, err := filepath.Abs("relative")
	must(t, err)
	if got := ask(t, engine, "settings"); got != dir+" "+url || engine.Traits().Capacity != 31337001 {
		t.Errorf("the plugin got %s and has %+v", got, engine.Traits())
	}
	if process := ask(t, engine, "process"); strings.Contains(process, "hush-") || strings.Contains(process, "31337001") {
		t.Errorf("the plugin's arguments and environment are %s", process)
	}
}

func TestLogsReachTheHostWithoutThePassword(t *testing.T) {
	t.Parallel()
	var logged sharedBuffer
	host := puppetHost(t)
	host.Logger = slog.New(slog.NewTextHandler(&logged, nil))
	engine := mustOpen(t, host, core.EngineConfig{URL: "db://me:hush%21@127.0.0.1"})
	ask(t, engine, "log")
	for _, line := range []string{
		`level=ERROR msg="logged db://me:xxxxx@127.0.0.1" plugin=puppet count=12345678901 url=db://me:xxxxx@127.0.0.1`,
		`msg="printed to standard output" plugin=puppet`,
		`msg="printed to standard error" plugin=puppet`,
	} {
		eventually(t, line, func() bool { return strings.Contains(logged.String(), line) })
	}
	if lines := strings.Count(logged.String(), "\n"); lines != 3 {
		t.Errorf("the log has more than the plugin said:\n%s", &logged)
	}
	expectError(t, calls["Get"](t, engine, "say wrong password hush!"), core.ErrInternal, "wrong password xxxxx")
}

func TestErrorCodesSurviveTheHop(t *testing.T) {
	t.Parallel()
	host := puppetHost(t)
	_, err := providerOf(t, host).Open(t.Context(), core.EngineConfig{Options: map[string]string{"open": "fail corrupt"}})
	expectError(t, err, core.ErrCorrupt, "plugin puppet: as ordered")

	engine := mustOpen(t, host, core.EngineConfig{})
	for _, call := range calls {
		for _, code := range []core.Code{core.ErrUnavailable, core.ErrFull, core.ErrCorrupt} {
			expectError(t, call(t, engine, "fail "+string(code)), code, "as ordered")
		}
	}
	must(t, calls["Write"](t, engine, "a sound bucket"))
}

// callAsStranger calls the plugin on its socket without the host's certificate.
func callAsStranger(t *testing.T, program plugins.Program, transport credentials.TransportCredentials) error {
	// The host would remove a socket in its own folder.
	dir, err := os.MkdirTemp("", "")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	host := hostOf(t, "export PLUGIN_UNIX_SOCKET_DIR='"+dir+"'; exec "+runPuppet(t))
	host.Programs = map[string]plugins.Program{"puppet": program}
	mustOpen(t, host, core.EngineConfig{})
	sockets, err := os.ReadDir(dir)
	must(t, err)
	connection, err := grpc.NewClient("unix://"+filepath.Join(dir, sockets[0].Name()), grpc.WithTransportCredentials(transport))
	must(t, err)
	defer connection.Close()
	_, err = enginepb.NewEngineClient(connection).Get(t.Context(), &enginepb.GetRequest{Bucket: "pid"})
	return err
}

func TestMutualTLSIsOnUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	for _, transport := range []credentials.TransportCredentials{insecure.NewCredentials(), credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})} {
		if err := callAsStranger(t, plugins.Program{}, transport); status.Code(err) != codes.Unavailable {
			t.Errorf("a stranger got %v", err)
		}
	}
	must(t, callAsStranger(t, plugins.Program{Plaintext: true}, insecure.NewCredentials()))
}

func TestFailuresToStartAreExplained(t *testing.T) {
	// A socket's path has little room, and the test's own folder has a long name.
	sockets, err := os.MkdirTemp("", "")
	must(t, err)
	defer os.RemoveAll(sockets)
	for script, mention := range map[string]string{
		"echo 'libfoo.so: cannot open' >&2; exit 127":    "libfoo.so: cannot open",
		"echo 'Hello, world'":                            "Hello, world",
		"echo '1|2|unix|/nowhere|grpc|'; read line":      "Plugin version: 2",
		"unset PLUGIN_CLIENT_CERT; exec " + runPuppet(t): "keelson.plugins.programs.puppet.plaintext",
	} {
		host := hostOf(t, script)
		t.Setenv("TMPDIR", sockets)
		if _, err := providerOf(t, host).Open(t.Context(), core.EngineConfig{}); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%s: got %v", script, err)
		}
	}
	_, err = new(plugins.Host).Command("puppet", filepath.Join(sockets, "absent")).Open(t.Context(), core.EngineConfig{})
	expectError(t, err, core.ErrUnavailable, "did not start", "no such file")

	if left, err := os.ReadDir(sockets); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
