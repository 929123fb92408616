package shipping

import (
	"errors"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

func TestEachAlertFiresAndRests(t *testing.T) {
	need(t, "promtool", "prometheus")
	cases := read(t, "tests/shipping/testdata/alerts.yml")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, "deploy/prometheus/alerts.yml"), -1) {
		mentions(t, cases, `alertname="`+alert[1]+`"`)
	}
	must(output(shell("testdata", "promtool test rules alerts.yml")))(t)
}

func TestPrometheusFindsWhatTheAlertsUse(t *testing.T) {
	need(t, "prometheus", "prometheus")
	m := requireClusterFrom(t, installed(t))
	dir, address, rules := m.nodes[0].Dir, harness.FreeAddress(), read(t, "deploy/prometheus/alerts.yml")
	write(t, dir, "alerts.yml", rules)
	write(t, dir, "prometheus.yml", strings.ReplaceAll(m.localize(0, read(t, "deploy/prometheus/prometheus.yml")), "15s", "1s"))
	must(output(shell(dir, `PATH="$PROGRAMS:$PATH"`+"\n"+commands(t, "docs/deploy.md", "alerts")+"promtool check config prometheus.yml", "PROGRAMS="+m.programs, "HOME="+dir)))(t)

	server := exec.Command("prometheus", "--config.file", "prometheus.yml", "--storage.tsdb.path", t.TempDir(), "--web.listen-address", address)
	server.Dir = dir
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	queries := regexp.MustCompile(`keelson_\w+(\{[^}]*\})?`).FindAllString(rules, -1)
	for _, query := range append(queries, `sum(up{job=~"keelson.*"}) == 3`) {
		// Nothing has failed, so any status stands in for a failure's.
		query = strings.Replace(query, "429|5..", ".+", 1)
		harness.Eventually(t, query, func() error {
			answer, err := fetch("http://" + address + "/api/v1/query?query=" + url.QueryEscape(query))
			if !strings.Contains(answer, `"value"`) {
				return errors.Join(errors.New(answer), err)
			}
			return nil
		})
	}
}
