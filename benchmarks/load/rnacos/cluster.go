// Package rnacos runs real r-nacos processes on loopback, as a workload.System.
package rnacos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/nodes"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// System is r-nacos without its console, and without a line in the log for each request.
type System struct {
	Program string
	// Dir is where the temporary folders go. Empty means the system's place for them.
	Dir string
}

type cluster struct{ *nodes.Group }

// Name implements workload.System.
func (System) Name() string { return "rnacos" }

// Traits implements workload.System.
func (System) Traits() workload.Traits {
	return workload.Traits{Can: workload.Replicates | workload.LongPolls}
}

// Now and then the first node of 0.8.8 panics while the cluster forms, and lets no other join.
const (
	attempts    = 3
	attemptTime = 10 * time.Second
)

// Start implements workload.System.
func (s System) Start(ctx context.Context, layout workload.Layout) (started workload.Cluster, err error) {
	for range attempts {
		life, giveUp := context.WithCancel(ctx)
		limit := time.AfterFunc(attemptTime, giveUp)
		started, err = s.start(life, layout)
		if inTime := limit.Stop(); inTime || err == nil {
			return started, err
		}
	}
	return nil, fmt.Errorf("no cluster formed in %d attempts of %v: %w", attempts, attemptTime, err)
}

func (s System) start(ctx context.Context, layout workload.Layout) (workload.Cluster, error) {
	group, err := nodes.New(ctx, s.Dir, layout.Nodes, os.Kill)
	if err != nil {
		return nil, err
	}
	c := cluster{group}
	// A node asks only once to join, so they come one at a time.
	for i := 0; i < layout.Nodes && err == nil; i++ {
		// Named no settings file, it would look for one in the working folder and above.
		err = c.Launch(slices.Concat(layout.Launcher, []string{s.Program, "--env-file", os.DevNull}), c.environment(i))
		if err == nil {
			err = c.Await(func() error { return c.joined(i) })
		}
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c cluster) environment(node int) []string {
	variables := append(nodes.EnvironmentWithout("RNACOS_"), "RUST_LOG=warn",
		"RNACOS_SDK_HOST=127.0.0.1", "RNACOS_HTTP_CONSOLE_PORT=0",
		"RNACOS_HTTP_PORT="+nodes.Port(c.Clients[node]),
		"RNACOS_GRPC_PORT="+nodes.Port(c.Peers[node]), "RNACOS_DATA_DIR="+c.DataDir(node),
		fmt.Sprint("RNACOS_RAFT_NODE_ID=", node+1), "RNACOS_RAFT_NODE_ADDR="+c.Peers[node])
	if node > 0 {
		variables = append(variables, "RNACOS_RAFT_JOIN_ADDR="+c.Peers[0])
	}
	return variables
}

type status struct {
	State      string
	Term       uint64 `json:"current_term"`
	Membership struct {
		Members []int
		Pending []int `json:"members_after_consensus"`
	} `json:"membership_config"`
}

func (c cluster) status(node int) (s status, err error) {
	err = httpconn.New(context.Background(), c.Clients[node], workload.Patience).Ask(http.MethodGet,
		"/nacos/v1/raft/metrics", "", &s)
	return s, err
}

// joined succeeds once the newest node votes, and passes a write on.
func (c cluster) joined(node int) error {
	s, err := c.status(node)
	if err != nil {
		return err
	}
	if len(s.Membership.Members) <= node || s.Membership.Pending != nil {
		return fmt.Errorf("node %d has not joined: %+v", node, s)
	}
	client := c.Connect(node, workload.Patience)
	defer client.Close()
	_, err = client.Put(workload.Document{Name: "ready", Format: "txt"}, []byte("ready"))
	return err
}

func (c cluster) Leader() (workload.Leader, error) {
	for node := range c.Clients {
		if s, err := c.status(node); err != nil || s.State == "Leader" {
			return workload.Leader{Node: node, Term: s.Term}, err
		}
	}
	return workload.Leader{}, workload.ErrNoLeader
}

func (c cluster) Connect(node int, timeout time.Duration) workload.Client {
	return &client{Conn: httpconn.New(context.Background(), c.Clients[node], timeout, form)}
}
