package mesh

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Purpose is what a connection will carry after the handshake.
type Purpose string

// A probe ends after the handshake. A silent probe does too, and the node that is called does not record the caller's
// address.
const (
	ForRaft        Purpose = "raft"
	ForCalls       Purpose = "calls"
	forProbe       Purpose = "probe"
	forSilentProbe Purpose = "look"
)

func (p Purpose) isProbe() bool { return p == forProbe || p == forSilentProbe }

// NodeInfo is what a node says of itself in a handshake.
type NodeInfo struct {
	ID    string `json:"id"`
	Group string `json:"group"`
	// Cluster is empty until the node has founded or joined one.
	Cluster  string   `json:"cluster,omitempty"`
	Founders []string `json:"founders,omitempty"`
	// SeenPeers is set by a node that has no cluster yet. It holds the ids of all its peers, once each of them has
	// answered that it has no cluster either.
	SeenPeers   []string `json:"seen,omitempty"`
	Leader      string   `json:"leader,omitempty"`
	HTTPAddress string   `json:"httpAddress"`
	Engine      string   `json:"engine"`
	// Version is the cluster version in force on the node, and is sent as the handshake's Protocol. MaxVersion is the
	// latest that the node's release supports; a release that supports only version 1 leaves it out.
	Version    int `json:"-"`
	MaxVersion int `json:"speaks,omitempty"`
	// Location names the node's machine and folder. It stays the same when that folder is emptied.
	Location string `json:"place,omitempty"`
	// Joiner means that the node was told to join, rather than listed among the founding peers.
	Joiner bool `json:"newcomer,omitempty"`
	Lineage

	// The Mesh fills in the rest. Process is a random id that is new at each start. Addresses holds the addresses of
	// other nodes, by id.
	Process   string            `json:"process"`
	Listens   string            `json:"listens"`
	Addresses map[string]string `json:"knows,omitempty"`
}

// Lineage is what package fence needs to tell a cluster that has replaced this one from a recovery drill. It holds
// durations rather than times, because the nodes' clocks may differ.
type Lineage struct {
	// Predecessors are the clusters from which this one was recovered. The last recovery was RecoveredAgo.
	Predecessors []string      `json:"predecessors,omitempty"`
	RecoveredAgo time.Duration `json:"recoveredAgo,omitempty"`
	// The node's cluster is known to have had a quorum for QuorumFor without a break, until QuorumAgo.
	QuorumFor time.Duration `json:"quorumFor,omitempty"`
	QuorumAgo time.Duration `json:"quorumAgo,omitempty"`
	// Ignores lists the other clusters that are known to be no reason for this one to stop.
	Ignores []string `json:"ignores,omitempty"`
}

// handshake is the first message in each direction.
type handshake struct {
	// Protocol is the sender's cluster version.
	Protocol int      `json:"protocol"`
	Info     NodeInfo `json:"card"`
	Purpose  Purpose  `json:"purpose,omitempty"`
	To       string   `json:"to,omitempty"`
	Refused  string   `json:"refused,omitempty"`
	// Removed says that the refusal is of a node that has been taken out of the cluster.
	Removed bool `json:"removed,omitempty"`
}

func (h *handshake) maxVersion() int { return max(h.Info.MaxVersion, h.Protocol) }

// isCompatibleWith reports whether the sender and the node that own describes could be members of one cluster.
func (h *handshake) isCompatibleWith(own *NodeInfo) bool {
	return h.Protocol <= own.MaxVersion && h.maxVersion() >= own.Version && h.Info.Group == own.Group
}

// isForeignTo reports whether the sender belongs to another cluster of the same group.
func (h *handshake) isForeignTo(own *NodeInfo) bool {
	return h.Info.Group == own.Group && h.Info.Cluster != "" && own.Cluster != "" && h.Info.Cluster != own.Cluster
}

// refusal returns the reason why the node that own describes refuses this call, or "" if it accepts it.
func (h *handshake) refusal(own *NodeInfo) string {
	switch {
	case h.Protocol > own.MaxVersion:
		return fmt.Sprintf("its release speaks cluster version %d, and this node's cluster is at %d; upgrade it",
			own.MaxVersion, h.Protocol)
	case h.maxVersion() < own.Version:
		return fmt.Sprintf("its cluster is at version %d, and this node's release speaks only %d; upgrade this node",
			own.Version, h.maxVersion())
	case h.Info.Group != own.Group:
		return fmt.Sprintf("its server.raft.group is %q, not %q", own.Group, h.Info.Group)
	case h.Info.Cluster != "" && own.Cluster != "" && h.Info.Cluster != own.Cluster:
		return fmt.Sprintf("it belongs to another cluster, %s, not to %s", own.Cluster, h.Info.Cluster)
	case h.Purpose.isProbe():
		return ""
	case h.To != own.ID:
		return fmt.Sprintf("it is node %s, not %s", own.ID, h.To)
	case own.Cluster == "" || h.Info.Cluster == "":
		return "the cluster has not formed yet"
	}
	return ""
}

// write sends the length first, so that the reader can avoid consuming any byte that follows the handshake.
func (h *handshake) write(w io.Writer) error {
	body, err := json.Marshal(h)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

func readHandshake(r io.Reader) (*handshake, error) {
	const maxSize = 1 << 20
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(min(size, maxSize))))
	if err != nil {
		return nil, err
	}
	read := &handshake{}
	return read, json.Unmarshal(body, read)
}
