package settings_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-config/keelson/cmd/internal/settings"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft"
)

const secret = "KEELSON_CLUSTER_SECRET=0123456789abcdef0123456789abcdef"

// load takes the text of application.yml, then flags (--name=value) and variables (NAME=value).
func load(t *testing.T, file string, given ...string) (*settings.Settings, error) {
	t.Helper()
	sources := settings.Sources{File: filepath.Join(t.TempDir(), "application.yml"), Flags: map[string]string{}}
	if err := os.WriteFile(sources.File, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, item := range given {
		name, value, _ := strings.Cut(item, "=")
		if flag, isFlag := strings.CutPrefix(name, "--"); isFlag {
			sources.Flags[flag] = value
		} else {
			sources.Environment = append(sources.Environment, item)
		}
	}
	return settings.Load(sources)
}

func loaded(t *testing.T, file string, given ...string) *settings.Settings {
	t.Helper()
	s, err := load(t, file, given...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	s := loaded(t, "")
	equal(t, "basics", []string{s.Engine, s.DataDir, s.EngineDir, s.Listen, s.Admin, s.OwnDocument.String()},
		[]string{"leveldb", "data", filepath.Join("data", "engine"), "127.0.0.1:7091", "admin", "default/seata.properties"})
	equal(t, "tuning", s.Tuning, raft.DefaultTuning)
	equal(t, "limits", s.Limits, core.Limits{}.WithDefaults())
}

func TestPrecedence(t *testing.T) {
	t.Parallel()
	const file = "config.raft.db.type: fromfile"
	equal(t, "file", loaded(t, file).Engine, "fromfile")
	equal(t, "variable", loaded(t, file, "KEELSON_ENGINE=variable").Engine, "variable")
	equal(t, "flag", loaded(t, file, "KEELSON_ENGINE=variable", "--engine=flag").Engine, "flag")
	equal(t, "an empty flag undoes the file", len(loaded(t, "server.raft.server-addr: 127.0.0.1:1", "--peers=").Peers), 0)
}

func TestOtherVariablesDoNotStopANode(t *testing.T) {
	t.Parallel()
	s := loaded(t, "", "KEELSON_ADDR=a", "KEELSON_TOKEN=b", "KEELSON_PASSWORD=c", "KEELSON_PEER=", "KEELSON_PORT=tcp://127.0.0.1:7091", "KEELSON_SERVICE_HOST=127.0.0.1")
	equal(t, "ignored", s.IgnoredVariables, []string{"KEELSON_PORT", "KEELSON_SERVICE_HOST"})
}

func TestEverySpellingGivesTheSameSettings(t *testing.T) {
	t.Parallel()
	const kebab = `
config.raft.db: {data-id: own.yaml, options: {write-buffer: 8MiB}}
server:
  raft:
    server-addr: 127.0.0.1:9091, 127.0.0.1:9092
    snapshot-interval: 30
    apply-batch: 32
    max-append-bufferSize: 1024
    disruptor-buffer-size: 64
    election-timeout-ms: 2000
    reporter-enabled: true
    reporter-initial-delay: 5
    compressor: zstd
    sync: false
`
	want := raft.DefaultTuning
	want.SnapshotInterval, want.ApplyBatch, want.BatchBytes, want.QueueLength = 30*time.Second, 32, 1024, 64
	want.ElectionTimeout, want.ReportInterval, want.Compressor, want.NoSync = 2*time.Second, 5*time.Second, raft.Zstd, true
	camel := strings.NewReplacer("-id", "Id", "-buffer:", "Buffer:", "-addr", "Addr", "-interval", "Interval", "-batch", "Batch", "-enabled", "Enabled").Replace(kebab)
	for name, file := range map[string]string{
		"kebab-case":            kebab,
		"camelCase":             camel,
		"under a seata root":    "seata:" + strings.ReplaceAll(kebab, "\n", "\n  "),
		"a list of addresses":   strings.Replace(kebab, "127.0.0.1:9091, 127.0.0.1:9092", `["127.0.0.1:9091", "127.0.0.1:9092"]`, 1),
		"no spaces, last comma": strings.Replace(kebab, "9091, 127.0.0.1:9092", "9091,127.0.0.1:9092,", 1),
		"saved on Windows":      "\uFEFF" + strings.ReplaceAll(kebab, "\n", "\r\n"),
		"words for booleans":    strings.NewReplacer("true", "On", "false", "NO", "zstd", "ZSTD").Replace(kebab),
		"beside others' keys": kebab + `    ssl: {enabled: false, client: {keystore: {path: x.pfx}}, kmf-algorithm: SunX509}
  undo: {log-save-days: 7}
spring.application.name: seata-server
logging.file.path: ${log.home}
config.nacos.server-addr: 127.0.0.1:8848
config.raft.username: seata
keelson:
`,
	} {
		s := loaded(t, file, secret)
		equal(t, name, []any{s.Tuning, s.Peers, s.OwnDocument.DataID, s.EngineOptions},
			[]any{want, []string{"127.0.0.1:9091", "127.0.0.1:9092"}, "own.yaml", map[string]string{"write-buffer": "8MiB"}})
	}
}

func TestAddresses(t *testing.T) {
	t.Parallel()
	const peers = "--peers=127.0.0.1:9091,127.0.0.1:9092,127.0.0.1:9093"
	for name, c := range map[string]struct {
		file       string
		given      []string
		http, raft string
	}{
		"alone, no port is taken up": {"server.port: 8000", nil, "127.0.0.1:8000", "127.0.0.1:0"},
		"alone, but ready for more":  {"", []string{secret}, "127.0.0.1:7091", "127.0.0.1:9091"},
		"found by the HTTP port":     {"", []string{secret, peers, "--listen=127.0.0.1:7092"}, "127.0.0.1:7092", "127.0.0.1:9092"},
		"found by the service port":  {"server.service-port: 8093", []string{secret, peers}, "127.0.0.1:7091", "127.0.0.1:9093"},
		"HTTP follows Raft's host":   {"", []string{secret, peers, "--raft-addr=0.0.0.0:9091"}, "0.0.0.0:7091", "0.0.0.0:9091"},
	} {
		s := loaded(t, c.file, c.given...)
		equal(t, name, []string{s.Listen, s.RaftAddress}, []string{c.http, c.raft})
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file  string
		given []string
		want  string
	}{
		{"config:\n  type: nacos", nil, `line 2: config.type: Keelson is a configuration center of type raft, not "nacos"`},
		{"config.raft.db.tpye: rocksdb", nil, "did you mean config.raft.db.type?"},
		{"peers: 127.0.0.1:1", nil, "write server.raft.server-addr"},
		{"server.prot: 1", nil, "did you mean server.port?"},
		{"keelsn.data-dir: x", nil, "did you mean keelson.data-dir?"},
		{"raft.server-addr: 127.0.0.1:1", nil, "did you mean server.raft.server-addr?"},
		{"keelson.limits.documents: 1", nil, "did you mean keelson.limits.document-size?"},
		{"config.raft.db: rocksdb", nil, "a section"},
		{"server.raft.apply-batch: 1\nseata.server.raft.applyBatch: 2", nil, "another value at"},
		{"server.raft.apply-batch: 0", nil, "from 1 to"},
		{"server.raft.compressor: lz4", nil, "[none gzip zstd]"},
		{"keelson.limits.document-size: 1,5 MiB", nil, "not a size"},
		{"keelson.auth.token-lifetime: 12", nil, "such as 30s"},
		{"config.raft.db.namespace: config_version", nil, "reserved"},
		{"console.user.password: ${PASSWORD}", nil, "not resolved"},
		{"server.raft.ssl.enabled: true", nil, "keystore"},
		{"server.ssl.key-store: a.p12", nil, "keelson.tls"},
		{"keelson.tls.cert-file: a.pem", nil, "both"},
		{"keelson.trusted-proxies: [proxy.example.com]", nil, "not an address"},
		{"keelson.cors.origins: example.com", nil, "not an origin"},
		{"keelson.plugins.programs.rokcsdb.sha256: ab", nil, "no program keelson-engine-rokcsdb"},
		{"console.user.password: seata", []string{"--listen=0.0.0.0:7091"}, "published example"},
		{"", []string{"KEELSON_DB_URL=postgres://127.0.0.1/keelson"}, "KEELSON_DB_URL: a database's address is set, but no engine"},
		{"- a", nil, "not a settings file"},
		{"", []string{"--listen=7091"}, `--listen: "7091" is not host:port`},
		{"", []string{secret, "--peers=127.0.0.1:1,127.0.0.1:1"}, "twice"},
		{"", []string{secret, "--peers=127.0.0.1:1,127.0.0.1:2"}, "say which with --raft-addr"},
		{"", []string{"KEELSON_CLUSTER_SECRET=short"}, "at least 32"},
		{"", []string{"--non-voter=true"}, "--join"},
		{"", []string{secret, "--peers=127.0.0.1:7091"}, "both the HTTP and the Raft address"},
		{"", []string{secret, "--join=192.0.2.1:9091", "--raft-addr=localhost:9091"}, "on loopback, where 192.0.2.1:9091 cannot reach it"},
		{"", []string{"KEELSON_PEER=127.0.0.1:1"}, "KEELSON_PEER: there is no such variable; did you mean KEELSON_PEERS?"},
		{"", []string{"KEELSON_TLS_CERT_FILE=a.pem"}, "did you mean KEELSON_TLS_CERT?"},
		{"", []string{"KEELSON_RAFT_ADDRESS=127.0.0.1:1"}, "did you mean KEELSON_RAFT_ADDR?"},
		{"", []string{"KEELSON_ADMIN_PASSWORD_FILE=a"}, "did you mean KEELSON_ADMIN_PASSWORD?"},
		{"", []string{"KEELSON_ADMIN_PASS=a"}, "did you mean KEELSON_ADMIN_PASSWORD?"},
		{"", []string{"KEELSON_HISTORY_VERSIONS=5"}, "write keelson.history.versions in a settings file"},
	} {
		if _, err := load(t, c.file, c.given...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q %v: got %v, want %q", c.file, c.given, err, c.want)
		}
	}
}

func TestTheReferenceHasEverySetting(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)`").FindAllStringSubmatch(string(page), -1) {
		if !strings.Contains(row[1], "NAME") && !slices.ContainsFunc(settings.All, func(s settings.Setting) bool { return s.Key == row[1] }) {
			t.Errorf("there is no setting %s", row[1])
		}
	}
	for _, setting := range settings.All {
		_, row, _ := strings.Cut(string(page), "\n| `"+setting.Key+"` ")
		row, _, _ = strings.Cut(row, "\n")
		for _, fact := range []string{"|", setting.Flag, setting.Env, setting.Default} {
			if !strings.Contains(row, fact) {
				t.Errorf("the row of %s lacks %q", setting.Key, fact)
			}
		}
	}
}
