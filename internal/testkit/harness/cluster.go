package harness

import (
	"errors"
	"slices"
	"testing"

	"github.com/keelson-config/keelson/sdk"
)

// Cluster is a set of nodes that are each other's peers.
type Cluster struct {
	t     testing.TB
	Nodes []*Node
}

// NewCluster returns nodes that have not started, all with the same settings file, if there is one.
func NewCluster(t testing.TB, size int, settings string) *Cluster {
	c := &Cluster{t: t}
	for range size {
		node := NewNode(t)
		node.Settings = settings
		c.Nodes = append(c.Nodes, node)
	}
	c.SharePeers()
	return c
}

// SharePeers gives every node the Raft addresses that all have now.
func (c *Cluster) SharePeers() {
	var peers []string
	for _, node := range c.Nodes {
		peers = append(peers, node.Raft)
	}
	for _, node := range c.Nodes {
		node.Peers = peers
	}
}

// Start launches the nodes that are not running, and waits until all are healthy.
func (c *Cluster) Start() *Cluster {
	c.t.Helper()
	for _, node := range c.Nodes {
		if !node.Running() {
			node.Start()
		}
	}
	for _, node := range c.Nodes {
		node.AwaitHealthy()
	}
	return c
}

// Kill is kill -9 of every node.
func (c *Cluster) Kill() {
	for _, node := range c.Nodes {
		node.Kill()
	}
}

// Client returns the administrator's client of all nodes.
func (c *Cluster) Client() *sdk.Client {
	var addresses []string
	for _, node := range c.Nodes {
		addresses = append(addresses, node.HTTP)
	}
	return newClient(c.t, addresses...)
}

// Roles waits for a running leader, and returns it with the other nodes.
func (c *Cluster) Roles() (leader *Node, others []*Node) {
	c.t.Helper()
	client := c.Client()
	Eventually(c.t, "a leader", func() error {
		status, err := client.Cluster(c.t.Context())
		for _, member := range status.Nodes {
			for _, node := range c.Nodes {
				if member.ID == status.Leader && member.Healthy && member.Address == node.HTTP && node.Running() {
					leader = node
					return nil
				}
			}
		}
		return errors.Join(errors.New("there is none"), err)
	})
	return leader, slices.DeleteFunc(slices.Clone(c.Nodes), func(node *Node) bool { return node == leader })
}
