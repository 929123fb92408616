// Package keelson runs real `keelson serve` processes on loopback, as a workload.System.
package keelson

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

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
}

const (
	startTime = time.Minute
	stopTime  = 15 * time.Second
)

type cluster struct {
	dir   string
	nodes []*node
	token string
	// stopNodes asks all nodes to stop, and kills those that take over stopTime.
	stopNodes context.CancelFunc
}

type node struct {
	address, log string
	command      *exec.Cmd
	exited       chan struct{}
}

// Name is the engine's.
func (s System) Name() string { return s.Engine }

// Start implements workload.System.
func (s System) Start(ctx context.Context, layout workload.Layout) (workload.Cluster, error) {
	dir, err := os.MkdirTemp(s.Dir, "keelson-load-")
	if err != nil {
		return nil, err
	}
	life, stopNodes := context.WithCancel(ctx)
	c := &cluster{dir: dir, stopNodes: stopNodes}
	password := rand.Text()
	if err = c.launch(life, s, layout, password); err == nil {
		err = c.await(ctx, password)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *cluster) launch(ctx context.Context, s System, layout workload.Layout, password string) error {
	program, err := filepath.Abs(filepath.Join(s.Bin, "keelson"))
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%w; run make build, or name the folder with --bin", err)
	}
	addresses, err := freeAddresses(2 * layout.Nodes)
	if err != nil {
		return err
	}
	peers := addresses[layout.Nodes:]
	settings := filepath.Join(c.dir, "application.yml")
	if err := os.WriteFile(settings, []byte(s.Settings), 0o600); err != nil {
		return err
	}
	// The caller's own variables might lead to a real cluster or database.
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "KEELSON_") })
	environment = append(environment, "KEELSON_ADMIN_PASSWORD="+password, "KEELSON_CLUSTER_SECRET="+rand.Text()+rand.Text())

	for i, address := range addresses[:layout.Nodes] {
		data := filepath.Join(c.dir, fmt.Sprint("node", i))
		line := slices.Concat(layout.Launcher, []string{program, "serve", "--config", settings, "--engine", s.Engine,
			"--data-dir", data, "--listen", address, "--raft-addr", peers[i], "--peers", strings.Join(peers, ",")})
		n := &node{address: address, log: data + ".log", command: exec.CommandContext(ctx, line[0], line[1:]...), exited: make(chan struct{})}
		n.command.Env = environment
		if err := n.start(); err != nil {
			return err
		}
		c.nodes = append(c.nodes, n)
	}
	return nil
}

func freeAddresses(count int) (addresses []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func (n *node) start() error {
	log, err := os.Create(n.log)
	if err != nil {
		return err
	}
	defer log.Close()
	n.command.Stdout, n.command.Stderr, n.command.SysProcAttr = log, log, processAttributes()
	n.command.Cancel, n.command.WaitDelay = func() error { return n.command.Process.Signal(syscall.SIGTERM) }, stopTime
	if err := n.command.Start(); err != nil {
		return err
	}
	go func() {
		_ = n.command.Wait() // failure reports how it ended.
		close(n.exited)
	}()
	return nil
}

// failure describes a node that has exited.
func (n *node) failure() error {
	select {
	case <-n.exited:
		log, _ := os.ReadFile(n.log) // The exit is worth reporting without it.
		return fmt.Errorf("a node ended early (%s); its log ends: %s", n.command.ProcessState, bytes.TrimSpace(log[max(0, len(log)-600):]))
	default:
		return nil
	}
}

// await returns once every node is healthy and accepts the token.
func (c *cluster) await(ctx context.Context, password string) error {
	for deadline := time.Now().Add(startTime); ; time.Sleep(50 * time.Millisecond) {
		err := c.tryNodes(password)
		switch {
		case err == nil || ctx.Err() != nil:
			return ctx.Err()
		case slices.ContainsFunc(c.nodes, func(n *node) bool { return n.failure() != nil }):
			return errors.New("the cluster did not start")
		case time.Now().After(deadline):
			return fmt.Errorf("the cluster was not ready in %v: %w", startTime, err)
		}
	}
}

func (c *cluster) tryNodes(password string) error {
	for i := range c.nodes {
		if err := c.ask(i, http.MethodGet, "/v1/health", "", new(any)); err != nil {
			return err
		}
	}
	if c.token == "" {
		var login struct{ Token string }
		if err := c.ask(0, http.MethodPost, "/v1/login", fmt.Sprintf(`{"username":"admin","password":%q}`, password), &login); err != nil {
			return err
		}
		c.token = login.Token
	}
	for i := range c.nodes {
		if err := c.ask(i, http.MethodGet, "/v1/docs", "", new(any)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) ask(node int, method, path, body string, answer any) error {
	client := newClient(c.nodes[node].address, c.token)
	defer client.Close()
	reply, err := client.do(method, route{prefix: path}, []byte(body))
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, answer)
}

func (c *cluster) Leader() (int, error) {
	var status struct {
		Leader string
		Nodes  []struct{ ID, Address string }
	}
	if err := c.ask(0, http.MethodGet, "/v1/cluster", "", &status); err != nil {
		return 0, err
	}
	for _, member := range status.Nodes {
		for i, n := range c.nodes {
			if member.ID == status.Leader && member.Address == n.address {
				return i, nil
			}
		}
	}
	return 0, errors.New("the cluster has no leader")
}

func (c *cluster) Connect(node int) workload.Client { return newClient(c.nodes[node].address, c.token) }

func (c *cluster) PID(node int) int { return c.nodes[node].command.Process.Pid }

// Stop reports a node that had ended by itself, which spoils whatever was measured.
func (c *cluster) Stop() (err error) {
	for _, n := range c.nodes {
		err = cmp.Or(err, n.failure())
	}
	c.stopNodes()
	for _, n := range c.nodes {
		<-n.exited
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}
