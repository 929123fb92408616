package shipping

import (
	"regexp"
	"strings"
	"testing"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

func startUnit(m *machines, machine int, environmentFile string) {
	var command, variables []string
	for _, option := range must(unit.DeserializeOptions(strings.NewReader(read(m.t, "deploy/systemd/keelson.service"))))(m.t) {
		switch option.Name {
		case "ExecStart":
			command = strings.Fields(option.Value)
		case "Environment":
			variables = append(variables, option.Value)
		}
	}
	m.start(machine, command, append(variables, regexp.MustCompile(`(?m)^\w+=.*$`).FindAllString(environmentFile, -1)...))
}

func TestTheUnitIsValid(t *testing.T) {
	need(t, "systemd-analyze", "systemd")
	dir := t.TempDir()
	write(t, dir, "keelson.service", strings.ReplaceAll(read(t, "deploy/systemd/keelson.service"), "/usr/local/bin", installed(t)))
	// An unknown key is only a warning to systemd.
	if printed := must(output(shell(dir, "systemd-analyze verify ./keelson.service 2>&1")))(t); strings.Contains(printed, "keelson") {
		t.Fatal(printed)
	}
}

func TestTheUnitStartsALoneNode(t *testing.T) {
	m := newMachines(t, installed(t), "kv1")
	startUnit(m, 0, read(t, "deploy/systemd/keelson.env")+"KEELSON_LISTEN=kv1:7091\n")
	m.nodes[0].AwaitLog("Keelson is listening")
	must(output(m.keelson(0, "login", "--password-file", m.localize(0, "/var/lib/keelson/admin-password"))))(t)
	m.nodes[0].Stop()
}

func TestTheUnitStartsACluster(t *testing.T) {
	filledIn := strings.NewReplacer("#KEELSON", "KEELSON", "SECRET=", "SECRET="+harness.Secret, "PASSWORD=", "PASSWORD="+harness.Password).Replace(read(t, "deploy/systemd/keelson.env"))
	m := newMachines(t, installed(t), "kv1", "kv2", "kv3")
	for machine := range m.nodes {
		startUnit(m, machine, filledIn)
	}
	m.requireService("leveldb")
}
