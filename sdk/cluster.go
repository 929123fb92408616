package sdk

import "context"

// Cluster is one node's view of its cluster.
type Cluster struct {
	ID string `json:"id"`
	// Self is the id of the node that answered.
	Self string `json:"self"`
	// Leader is a node's id, or empty while there is none.
	Leader string `json:"leader"`
	Term   uint64 `json:"term"`
	// ClusterVersion is the version that the whole cluster speaks. It rises once every member has been upgraded.
	ClusterVersion int    `json:"clusterVersion"`
	Nodes          []Node `json:"nodes"`
}

// Node is one member of a cluster.
type Node struct {
	ID string `json:"id"`
	// Address is the HTTP host:port.
	Address     string `json:"address"`
	RaftAddress string `json:"raftAddress"`
	// Role is "leader", "follower" or "non-voter".
	Role   string `json:"role"`
	Engine string `json:"engine"`
	// Version is the node's release of Keelson. It is empty for a node that does not answer.
	Version string `json:"version,omitempty"`
	// MaxClusterVersion is the latest that the node speaks. It is 0 for a node that does not answer.
	MaxClusterVersion int    `json:"maxClusterVersion,omitempty"`
	Revision          uint64 `json:"revision"`
	// Lag is how many revisions the node is behind the one that is furthest.
	Lag uint64 `json:"lag"`
	// Watchers counts the watches that are open on the node.
	Watchers int64 `json:"watchers"`
	Healthy  bool  `json:"healthy"`
	// State is the code for its health, such as "healthy", "catching_up" or "unreachable".
	State string `json:"state"`
	// Reason says why the node is not healthy.
	Reason string `json:"reason,omitempty"`
	// Alarm describes another cluster that claims this one's place.
	Alarm string `json:"alarm,omitempty"`
}

// Cluster returns the state of every member.
func (c *Client) Cluster(ctx context.Context) (cluster Cluster, err error) {
	err = c.decode(ctx, call{path: "/v1/cluster"}, &cluster)
	return cluster, err
}
