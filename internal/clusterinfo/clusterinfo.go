// Package clusterinfo describes a cluster and its nodes. Package raft fills these types in, and other packages read
// them without importing it. Start with [Cluster].
package clusterinfo

import (
	"context"
	"sync/atomic"
	"time"
)

// Cluster is what a node knows of the nodes that replicate its store.
type Cluster interface {
	// NodeID is this node's id.
	NodeID() string
	// ClusterID is empty until the node has founded or joined a cluster.
	ClusterID() string
	// Predecessors are the ids of the clusters from which this one was recovered, the oldest first.
	Predecessors() []string
	// Health returns nil when this node is caught up and in touch with a leader,
	// and otherwise the reason. It is cheap enough to call for every request.
	Health() error
	// CanCatchUp reports whether this node knows of a leader, caught up with it or not, and its storage works.
	CanCatchUp() bool
	// WaitReplicated returns once every other member has applied all that this one has, or after a second.
	WaitReplicated(ctx context.Context)
	// Status asks every member for its state.
	Status(ctx context.Context) Status
	// Stats returns this node's metrics.
	Stats() NodeStats
	// ReportWatchers sets the counter of open watches that this node's status shows.
	ReportWatchers(count *atomic.Int64)
	// Ask sends a question to every other member, and returns their answers by id. The answer is nil for a member
	// that gives none.
	Ask(ctx context.Context, question []byte) map[string][]byte
	// AnswerWith sets the function with which this node answers another member's Ask.
	AnswerWith(answer func(question []byte) []byte)

	// Remove takes a member out for good. It is ErrRefused if the rest would lack a quorum.
	Remove(ctx context.Context, id string) error
	// Promote gives a vote to a non-voter that is caught up.
	Promote(ctx context.Context, id string) error
	// Transfer makes a voter the leader or, for an empty id, any other that is healthy.
	Transfer(ctx context.Context, id string) error
	// Verify has every member check what it stores, and compares their states at one revision.
	Verify(ctx context.Context) (Verification, error)
}

// NodeStats are for metrics. The counts are since the node started.
type NodeStats struct {
	Leads                         bool
	Term, LastIndex, AppliedIndex uint64
	QueuedWrites, ClusterVersion  int
	// Alarm is set while NodeStatus.Alarm is.
	Alarm                             bool
	LeaderChanges, Snapshots, Entries uint64
	// EngineRestarts counts attempts to reopen the engine, which for a plugin start a new process.
	EngineFailures, EngineRestarts uint64
	// Applying is the total time that the store and its engine took to apply Entries.
	Applying time.Duration
}

// Verification is the outcome of Cluster.Verify.
type Verification struct {
	OK       bool        `json:"ok"`
	Revision uint64      `json:"revision"`
	Nodes    []NodeCheck `json:"nodes"`
}

// NodeCheck is one member's result in a Verification: its state checksum, and any problem that was found.
type NodeCheck struct {
	ID      string `json:"id"`
	Hash    string `json:"hash"`
	Problem string `json:"problem,omitempty"`
}

// Status is one node's view of its cluster.
type Status struct {
	ID string `json:"id"`
	// Self is the id of the node whose view this is.
	Self string `json:"self"`
	// Leader is a node's id, or empty while there is none.
	Leader string `json:"leader"`
	Term   uint64 `json:"term"`
	// ClusterVersion is the version of the formats that the whole cluster stores and sends.
	ClusterVersion int          `json:"clusterVersion"`
	Nodes          []NodeStatus `json:"nodes"`
}

// The roles of a node.
const (
	RoleLeader   = "leader"
	RoleFollower = "follower"
	RoleNonVoter = "non-voter"
)

// NodeStatus describes one member. For a member that does not answer, it has the last known addresses.
type NodeStatus struct {
	ID string `json:"id"`
	// Address is the HTTP host:port.
	Address     string `json:"address"`
	RaftAddress string `json:"raftAddress"`
	Role        string `json:"role"`
	Engine      string `json:"engine"`
	// Version is the node's release of Keelson. It is empty for a node that does not answer.
	Version string `json:"version,omitempty"`
	// MaxClusterVersion is the latest cluster version that the node supports. It is 0 for a node that does not
	// answer.
	MaxClusterVersion int    `json:"maxClusterVersion,omitempty"`
	Revision          uint64 `json:"revision"`
	// Lag is how many revisions the node is behind the most advanced one. It is 0 for a node that does not answer.
	Lag uint64 `json:"lag"`
	// Watchers counts the watches that are open on the node.
	Watchers int64 `json:"watchers"`
	Healthy  bool  `json:"healthy"`
	// State is a code for programs. Reason says to people why the node is not healthy.
	State  NodeState `json:"state"`
	Reason string    `json:"reason,omitempty"`
	// Alarm tells people of another cluster that claims this one's place. It does not make the node unhealthy.
	Alarm string `json:"alarm,omitempty"`
}

// NodeState is the code for a node's health.
type NodeState string

// The states of a node.
const (
	NodeHealthy       NodeState = "healthy"
	NodeCatchingUp    NodeState = "catching_up"
	NodeNoLeader      NodeState = "no_leader"
	NodeStorageFailed NodeState = "storage_failed"
	NodeLogFailed     NodeState = "log_failed"
	NodeStalled       NodeState = "stalled"
	NodeDiverged      NodeState = "diverged"
	NodeStopping      NodeState = "stopping"
	// NodeUnreachable is a node that could not be asked.
	NodeUnreachable NodeState = "unreachable"
	// NodeUnhealthy is an unhealthy node whose release is too old to report a more exact state.
	NodeUnhealthy NodeState = "unhealthy"
)

// Answers reports whether the node is up, caught up or not.
func (s NodeStatus) Answers() bool { return s.State != NodeUnreachable }
