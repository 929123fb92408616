package shipping

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// machines stands in for hosts, containers or pods: each is a pair of loopback ports and a folder.
type machines struct {
	t        *testing.T
	programs string
	names    []string
	nodes    []*harness.Node
}

func newMachines(t *testing.T, programs string, names ...string) *machines {
	m := &machines{t: t, programs: programs, names: names}
	for range names {
		m.nodes = append(m.nodes, harness.NewNode(t))
	}
	return m
}

// localize rewrites a deployment's text for one machine. An address that it does not know stays, and fails the test.
func (m *machines) localize(machine int, text string) string {
	own := m.nodes[machine]
	pairs := []string{"0.0.0.0:7091", own.HTTP, "0.0.0.0:9091", own.Raft, "/var/lib/keelson", filepath.Join(own.Dir, "data"), "/usr/local/bin", m.programs}
	for i, name := range m.names {
		pairs = append(pairs, name+":7091", m.nodes[i].HTTP, name+".shop.svc:7091", m.nodes[i].HTTP, name+":9091", m.nodes[i].Raft)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// start runs a command with these variables alone: the harness's own credentials are taken away.
func (m *machines) start(machine int, command, variables []string) {
	node := m.nodes[machine]
	node.Env = []string{"KEELSON_ADMIN_PASSWORD=", "KEELSON_CLUSTER_SECRET="}
	for _, variable := range variables {
		variable = m.localize(machine, variable)
		if strings.Contains(variable, ":9091") || strings.Contains(variable, ":7091") {
			m.t.Fatalf("%s names a machine that the deployment does not have", variable)
		}
		node.Env = append(node.Env, variable)
	}
	program := m.localize(machine, command[0])
	if !filepath.IsAbs(program) {
		program = filepath.Join(m.programs, program)
	}
	node.StartProgram(program, command[1:]...)
}

// keelson returns a client command for one machine's node, run outside any checkout.
func (m *machines) keelson(machine int, args ...string) *exec.Cmd {
	command := exec.CommandContext(m.t.Context(), filepath.Join(m.programs, "keelson"), args...)
	command.Dir = m.nodes[machine].Dir
	command.Env = []string{"HOME=" + command.Dir, "KEELSON_ADDR=" + m.nodes[machine].HTTP, "KEELSON_PASSWORD=" + harness.Password}
	return command
}

func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.New(response.Status + ": " + string(body))
	}
	return string(body), err
}

func awaitText(t testing.TB, printed func() string, wanted string) {
	t.Helper()
	harness.Eventually(t, wanted, func() error {
		if text := printed(); !strings.Contains(text, wanted) {
			return errors.New("there is only:\n" + text)
		}
		return nil
	})
}

// requireService wants one cluster of voters on the engine, which serves the console and takes a change from its first
// node to a watcher on its last.
func (m *machines) requireService(engine string) {
	t, last := m.t, len(m.nodes)-1
	t.Helper()
	for machine, node := range m.nodes {
		must(output(m.keelson(machine, "health", "--wait", harness.Patience.String())))(t)
		must(output(m.keelson(machine, "login")))(t)
		page := must(fetch("http://" + node.HTTP + "/"))(t)
		_, script, _ := strings.Cut(page, `src="./`)
		script, _, _ = strings.Cut(script, `"`)
		mentions(t, must(fetch("http://"+node.HTTP+"/"+script))(t), "v1/")
	}
	var cluster sdk.Cluster
	if err := json.Unmarshal([]byte(must(output(m.keelson(last, "cluster", "status", "--json")))(t)), &cluster); err != nil || len(cluster.Nodes) != len(m.nodes) {
		t.Fatalf("the cluster is %+v: %v", cluster, err)
	}
	for _, member := range cluster.Nodes {
		if member.Engine != engine || member.Role == "non-voter" || !strings.HasPrefix(member.Version, "v") {
			t.Errorf("%+v is not a voter on %s, with a version", member, engine)
		}
	}

	must(output(m.keelson(0, "set", "shop/prod.yaml", "pool", "10")))(t)
	var printed harness.Buffer
	watcher := m.keelson(last, "watch", "shop/prod.yaml")
	watcher.Stdout, watcher.Stderr = &printed, &printed
	if err := watcher.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = watcher.Process.Kill(), watcher.Wait() }()
	awaitText(t, printed.String, "pool: 10")
	must(output(m.keelson(0, "set", "shop/prod.yaml", "pool", "20")))(t)
	awaitText(t, printed.String, "pool: 20")
}

// requireClusterFrom starts three nodes from a folder of programs, on one of its plugins.
func requireClusterFrom(t *testing.T, programs string) *machines {
	t.Helper()
	m := newMachines(t, programs, "kv1", "kv2", "kv3")
	for machine := range m.nodes {
		m.start(machine, []string{"keelson", "serve", "--engine", "plugin:leveldb"}, []string{
			"KEELSON_PEERS=kv1:9091,kv2:9091,kv3:9091", "KEELSON_LISTEN=0.0.0.0:7091", "KEELSON_RAFT_ADDR=0.0.0.0:9091",
			"KEELSON_CLUSTER_SECRET=" + harness.Secret, "KEELSON_ADMIN_PASSWORD=" + harness.Password,
		})
	}
	m.requireService("leveldb")
	return m
}
