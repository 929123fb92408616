package core

import "context"

// Cluster is what a node knows of the nodes that replicate its store.
type Cluster interface {
	// Health returns nil when this node is caught up and in touch with a leader,
	// and otherwise the reason. It is cheap enough to call for every request.
	Health() error
	// HasLeader reports whether this node knows of a leader, caught up with it or not.
	HasLeader() bool
	// Spread returns once every other member has applied what this one has, or has had a second to.
	Spread(ctx context.Context)
	// Status asks every member for its state.
	Status(ctx context.Context) ClusterStatus
}

// ClusterStatus is one node's view of its cluster.
type ClusterStatus struct {
	ID string `json:"id"`
	// Self is the id of the node whose view this is.
	Self string `json:"self"`
	// Leader is a node's id, or empty while there is none.
	Leader string       `json:"leader"`
	Term   uint64       `json:"term"`
	Nodes  []NodeStatus `json:"nodes"`
}

// The roles of a node.
const (
	RoleLeader   = "leader"
	RoleFollower = "follower"
	RoleNonVoter = "non-voter"
)

// NodeStatus describes one member. Of one that does not answer, it has the last known addresses.
type NodeStatus struct {
	ID string `json:"id"`
	// Address is the HTTP host:port.
	Address     string `json:"address"`
	RaftAddress string `json:"raftAddress"`
	Role        string `json:"role"`
	Engine      string `json:"engine"`
	Revision    uint64 `json:"revision"`
	Healthy     bool   `json:"healthy"`
	// Reason says why the node is not healthy.
	Reason string `json:"reason,omitempty"`
}
