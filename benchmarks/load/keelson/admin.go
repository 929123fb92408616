package keelson

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"

	"github.com/keelson-config/keelson/benchmarks/load/nodes"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

var _ workload.Keelson = (*cluster)(nil)

func (c *cluster) Restart(node int) error {
	if err := c.Relaunch(node); err != nil {
		return err
	}
	return c.Await(func() error { return c.askAll("", "/v1/health") })
}

func (c *cluster) Metric(node int, name string) (float64, error) {
	conn := c.connect(node, c.login, workload.Patience)
	defer conn.Close()
	all, err := conn.Do(http.MethodGet, []byte("/metrics"), nil)
	if err != nil {
		return 0, err
	}
	found := regexp.MustCompile(`(?m)^keelson_` + regexp.QuoteMeta(name) + ` (\S+)$`).FindSubmatch(all)
	if found == nil {
		return 0, fmt.Errorf("/metrics has no keelson_%s", name)
	}
	return strconv.ParseFloat(string(found[1]), 64)
}

func (c *cluster) Search(node int, text string) (names []string, err error) {
	var page struct{ Results []struct{ DataID string } }
	err = c.connect(node, c.token, 10*workload.Patience).Ask(http.MethodGet,
		"/v1/search?q="+url.QueryEscape(text), "", &page)
	for _, hit := range page.Results {
		names = append(names, hit.DataID)
	}
	return names, err
}

func (c *cluster) Backup(ctx context.Context, node int) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*workload.Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Clients[node]+"/v1/backup", nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+c.login)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("a backup got %s", reply.Status)
	}
	return io.Copy(io.Discard, reply.Body)
}

func (c *cluster) Get(ctx context.Context, node int, doc workload.Document) ([]byte, error) {
	command := exec.CommandContext(ctx, c.program, "get", namespace+"/"+doc.String())
	command.Env = append(nodes.EnvironmentWithout("KEELSON_"),
		"KEELSON_ADDR="+c.Clients[node], "KEELSON_TOKEN="+c.token)
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("keelson get: %w: %.300s", err, output)
	}
	return output, nil
}
