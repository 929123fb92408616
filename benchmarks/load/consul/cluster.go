// Package consul runs real Consul servers on loopback, as a workload.System.
package consul

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/nodes"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// System is Consul with the Raft timing that its manual advises for production.
type System struct {
	Program string
	// Dir is where the temporary folders go. Empty means the system's place for them.
	Dir string
}

type cluster struct{ *nodes.Group }

// All load comes from one address, which Consul would hold to 200 connections.
const settings = `
server = true
bind_addr = "127.0.0.1"
client_addr = "127.0.0.1"
disable_update_check = true
disable_host_node_id = true
log_level = "warn"
performance { raft_multiplier = 1 }
limits { http_max_conns_per_client = 20000 }
node_name = "node%d"
data_dir = %q
bootstrap_expect = %d
retry_join = %s
retry_interval = "100ms"
ports { http = %s, server = %s, serf_lan = %s, serf_wan = -1, dns = -1, grpc = -1 }
`

// Name implements workload.System.
func (System) Name() string { return "consul" }

// Traits implements workload.System.
func (System) Traits() workload.Traits {
	return workload.Traits{Can: workload.Replicates | workload.Linearizes | workload.LongPolls}
}

// Start implements workload.System.
func (s System) Start(ctx context.Context, layout workload.Layout) (workload.Cluster, error) {
	group, err := nodes.New(ctx, s.Dir, layout.Nodes, os.Kill)
	if err != nil {
		return nil, err
	}
	c := cluster{group}
	gossip, _ := json.Marshal(c.Gossip) // Strings cannot fail.
	for i := 0; i < layout.Nodes && err == nil; i++ {
		text := fmt.Sprintf(settings, i, c.DataDir(i), layout.Nodes, gossip,
			nodes.Port(c.Clients[i]), nodes.Port(c.Peers[i]), nodes.Port(c.Gossip[i]))
		err = c.Launch(slices.Concat(layout.Launcher, []string{s.Program, "agent", "-hcl", text}),
			nodes.EnvironmentWithout("CONSUL_"))
	}
	if err == nil {
		err = c.Await(c.ready)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c cluster) ask(node int, method, target string, answer any) error {
	return httpconn.New(context.Background(), c.Clients[node], workload.Patience).Ask(method, target, "", answer)
}

// ready succeeds once every node has passed a write on.
func (c cluster) ready() error {
	for node := range c.Clients {
		if err := c.ask(node, http.MethodPut, "/v1/kv/ready", new(bool)); err != nil {
			return err
		}
	}
	return nil
}

func (c cluster) Leader() (workload.Leader, error) {
	for node := range c.Clients {
		var self struct {
			Stats struct{ Raft struct{ State, Term string } }
		}
		if err := c.ask(node, http.MethodGet, "/v1/agent/self", &self); err != nil {
			return workload.Leader{}, err
		}
		if raft := self.Stats.Raft; raft.State == "Leader" {
			term, err := strconv.ParseUint(raft.Term, 10, 64)
			return workload.Leader{Node: node, Term: term}, err
		}
	}
	return workload.Leader{}, workload.ErrNoLeader
}

func (c cluster) Connect(node int, timeout time.Duration) workload.Client {
	return &client{Conn: httpconn.New(context.Background(), c.Clients[node], timeout)}
}
