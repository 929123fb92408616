// Package etcd runs real etcd processes on loopback, as a workload.System. It links only
// etcd's API; the module in the folder server builds the program.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/keelson-config/keelson/benchmarks/load/nodes"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// System is etcd on its defaults.
type System struct {
	Program string
	// Connections is how many a node's clients share. Watchers have their own.
	Connections int
	// Dir is where the temporary folders go. Empty means the system's place for them.
	Dir string
}

type cluster struct {
	*nodes.Group
	pools []pool
}

// pool is the connections to one node, which are dealt out in turn.
type pool struct {
	connections []*grpc.ClientConn
	dealt       atomic.Int64
}

// Name implements workload.System.
func (System) Name() string { return "etcd" }

// Traits implements workload.System.
func (System) Traits() workload.Traits {
	return workload.Traits{Can: workload.Replicates | workload.Linearizes | workload.Streams}
}

// Start implements workload.System.
func (s System) Start(ctx context.Context, layout workload.Layout) (workload.Cluster, error) {
	program, err := nodes.Program(s.Program)
	if err != nil {
		return nil, fmt.Errorf("%w; make bench builds etcd", err)
	}
	// Asked to stop, a leader would spend seconds on handing over to nodes that are stopping too.
	group, err := nodes.New(ctx, s.Dir, layout.Nodes, os.Kill)
	if err != nil {
		return nil, err
	}
	c := &cluster{Group: group, pools: make([]pool, layout.Nodes)}
	if err = c.launch(slices.Concat(layout.Launcher, []string{program})); err == nil {
		err = c.Await(func() error { return c.ready(ctx, s.Connections) })
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *cluster) launch(program []string) error {
	var members []string
	for i, address := range c.Peers {
		members = append(members, fmt.Sprintf("node%d=http://%s", i, address))
	}
	for i := range members {
		clients, peers := "http://"+c.Clients[i], "http://"+c.Peers[i]
		line := slices.Concat(program, []string{"--name", fmt.Sprint("node", i), "--data-dir", c.DataDir(i),
			"--listen-client-urls", clients, "--advertise-client-urls", clients,
			"--listen-peer-urls", peers, "--initial-advertise-peer-urls",
			peers, "--initial-cluster", strings.Join(members, ",")})
		if err := c.Launch(line, nodes.EnvironmentWithout("ETCD_")); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) dial(node int) (*grpc.ClientConn, error) {
	// With wide, fixed windows gRPC sends no pings to size them, and few updates.
	const window = 16 << 20
	return grpc.NewClient("passthrough:///"+c.Clients[node], grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window))
}

// ready fills the pools with connections that have each served a linearizable read.
func (c *cluster) ready(ctx context.Context, connections int) error {
	for node := range c.pools {
		for p := &c.pools[node]; len(p.connections) < connections; {
			connection, err := c.dial(node)
			if err != nil {
				return err
			}
			// A new connection is quicker than gRPC's back-off from a port that was not open yet.
			attempt, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
			_, err = etcdserverpb.NewKVClient(connection).Range(attempt,
				&etcdserverpb.RangeRequest{Key: []byte("ready")})
			cancel()
			if err != nil {
				connection.Close()
				return err
			}
			p.connections = append(p.connections, connection)
		}
	}
	return nil
}

func (c *cluster) Leader() (workload.Leader, error) {
	ctx, cancel := context.WithTimeout(context.Background(), workload.Patience)
	defer cancel()
	for node := range c.pools {
		status, err := etcdserverpb.NewMaintenanceClient(c.pools[node].connections[0]).Status(ctx,
			new(etcdserverpb.StatusRequest))
		if err != nil {
			return workload.Leader{}, err
		}
		if status.Leader == status.Header.MemberId {
			return workload.Leader{Node: node, Term: status.RaftTerm}, nil
		}
	}
	return workload.Leader{}, workload.ErrNoLeader
}

func (c *cluster) Connect(node int, timeout time.Duration) workload.Client {
	p := &c.pools[node]
	return newClient(etcdserverpb.NewKVClient(p.connections[int(p.dealt.Add(1))%len(p.connections)]), timeout)
}

func (c *cluster) Stop() error {
	for node := range c.pools {
		for _, connection := range c.pools[node].connections {
			connection.Close()
		}
	}
	return c.Group.Stop()
}
