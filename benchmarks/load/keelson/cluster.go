// Package keelson runs real `keelson serve` processes on loopback, as a workload.System.
package keelson

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/nodes"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// System is Keelson on one engine, and otherwise on its defaults.
type System struct {
	// Bin is the folder of keelson and its plugins.
	Bin    string
	Engine string
	// Settings is the text of a settings file for every node.
	Settings string
	// Dir is where the temporary folders go. Empty means the system's place for them.
	Dir string
	// Rollout keeps one in progress, of the document that is read, with every client a canary.
	Rollout bool
}

const bearer = "Authorization: Bearer "

type cluster struct {
	*nodes.Group
	program string
	rollout bool
	// login is the administrator's. The load carries token, as an application would.
	login, token string
	updates      decoder
}

// Name includes the engine's.
func (s System) Name() string {
	if s.Rollout {
		return "keelson/" + s.Engine + "+rollout"
	}
	return "keelson/" + s.Engine
}

// Traits implements workload.System.
func (System) Traits() workload.Traits {
	return workload.Traits{Can: workload.Replicates | workload.Linearizes | workload.Streams | workload.LongPolls | workload.KeelsonsOwn}
}

// Start implements workload.System.
func (s System) Start(ctx context.Context, layout workload.Layout) (workload.Cluster, error) {
	program, err := nodes.Program(filepath.Join(s.Bin, "keelson"))
	if err != nil {
		return nil, fmt.Errorf("%w; run make build, or name the folder with --bin", err)
	}
	group, err := nodes.New(ctx, s.Dir, layout.Nodes+layout.Replicas, syscall.SIGTERM)
	if err != nil {
		return nil, err
	}
	c, password := &cluster{Group: group, program: program, rollout: s.Rollout}, rand.Text()
	if err = c.launch(s, layout, password); err == nil {
		err = c.Await(func() error { return c.ready(password) })
	}
	// A document that is watched is also written, so it cannot be the one.
	if other := (workload.Document{Name: "canary", Format: "json"}); err == nil && s.Rollout {
		err = errors.Join(c.ask(0, c.token, http.MethodPut, docPath(other), "{}", new(any)),
			c.Offer(other, []byte("{}")))
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *cluster) launch(s System, layout workload.Layout, password string) error {
	if layout.SnapshotEverySecond {
		s.Settings += "\nserver.raft.snapshot-interval: 1\n"
	}
	settings := filepath.Join(c.Dir, "application.yml")
	if err := os.WriteFile(settings, []byte(s.Settings), 0o600); err != nil {
		return err
	}
	environment := append(nodes.EnvironmentWithout("KEELSON_"),
		"KEELSON_ADMIN_PASSWORD="+password, "KEELSON_CLUSTER_SECRET="+rand.Text()+rand.Text())
	voters := strings.Join(c.Peers[:layout.Nodes], ",")
	for i, address := range c.Clients {
		membership := []string{"--peers", voters}
		if i >= layout.Nodes {
			membership = []string{"--join", voters, "--non-voter"}
		}
		line := slices.Concat(layout.Launcher, []string{c.program, "serve", "--config", settings, "--engine", s.Engine,
			"--data-dir", c.DataDir(i), "--listen", address, "--raft-addr", c.Peers[i]}, membership)
		if err := c.Launch(line, environment); err != nil {
			return err
		}
	}
	return nil
}

// ready succeeds once every node is healthy and accepts the access token.
func (c *cluster) ready(password string) error {
	if err := c.askAll("", "/v1/health"); err != nil {
		return err
	}
	if c.token == "" {
		var login, created struct{ Token string }
		if err := c.ask(0, "", http.MethodPost, "/v1/login",
			fmt.Sprintf(`{"username":"admin","password":%q}`, password), &login); err != nil {
			return err
		}
		grant := fmt.Sprintf(`{"name":"load","role":"editor","scopes":[%q]}`, namespace+"/*")
		if err := c.ask(0, login.Token, http.MethodPost, "/v1/tokens", grant, &created); err != nil {
			return err
		}
		c.login, c.token = login.Token, created.Token
	}
	return c.askAll(c.token, "/v1/docs")
}

func docPath(doc workload.Document) string {
	return "/v1/docs/" + namespace + "/" + doc.Name + "." + doc.Format
}

// Offer implements workload.Releaser.
func (c *cluster) Offer(doc workload.Document, candidate []byte) error {
	if !c.rollout {
		return nil
	}
	body, err := json.Marshal(map[string]any{"content": string(candidate), "percent": 100})
	return errors.Join(err, c.ask(0, c.token, http.MethodPost, docPath(doc)+"/rollout", string(body), new(any)))
}

func (c *cluster) askAll(token, path string) error {
	for node := range c.Clients {
		if err := c.ask(node, token, http.MethodGet, path, "", new(any)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) ask(node int, token, method, path, body string, answer any) error {
	return c.connect(node, token, workload.Patience).Ask(method, path, body, answer)
}

func (c *cluster) connect(node int, token string, timeout time.Duration) *httpconn.Conn {
	if token == "" {
		return httpconn.New(context.Background(), c.Clients[node], timeout)
	}
	return httpconn.New(context.Background(), c.Clients[node], timeout, bearer+token)
}

func (c *cluster) Leader() (workload.Leader, error) {
	var status struct {
		Leader string
		Term   uint64
		Nodes  []struct{ ID, Address string }
	}
	if err := c.ask(0, c.login, http.MethodGet, "/v1/cluster", "", &status); err != nil {
		return workload.Leader{}, err
	}
	for _, member := range status.Nodes {
		if node := slices.Index(c.Clients, member.Address); member.ID == status.Leader && node >= 0 {
			return workload.Leader{Node: node, Term: status.Term}, nil
		}
	}
	return workload.Leader{}, workload.ErrNoLeader
}

func (c *cluster) Connect(node int, timeout time.Duration) workload.Client {
	return &client{Conn: c.connect(node, c.token, timeout)}
}
