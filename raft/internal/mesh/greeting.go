package mesh

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Purpose is what a connection will carry after the greeting.
type Purpose string

// A probe carries nothing: it only exchanges cards. A look is a probe that leaves the caller's address unlearnt.
const (
	ForRaft  Purpose = "raft"
	ForCalls Purpose = "calls"
	forProbe Purpose = "probe"
	forLook  Purpose = "look"
)

func (p Purpose) onlyGreets() bool { return p == forProbe || p == forLook }

// Card is how a node introduces itself.
type Card struct {
	ID    string `json:"id"`
	Group string `json:"group"`
	// Cluster is empty until the node has founded or joined one.
	Cluster  string   `json:"cluster,omitempty"`
	Founders []string `json:"founders,omitempty"`
	// Seen holds the ids of all of an empty node's peers, once they have all answered as empty.
	Seen        []string `json:"seen,omitempty"`
	Leader      string   `json:"leader,omitempty"`
	HTTPAddress string   `json:"httpAddress"`
	Engine      string   `json:"engine"`
	// Version is the cluster version in force on the node, and Speaks the latest that its release knows.
	// A release that knows only version 1 leaves Speaks out. Version travels as the greeting's Protocol.
	Version int `json:"-"`
	Speaks  int `json:"speaks,omitempty"`
	// Place names the node's machine and folder, which stay the same when that folder is emptied.
	Place string `json:"place,omitempty"`
	// Newcomer means that the node was told to join, rather than listed among the peers.
	Newcomer bool `json:"newcomer,omitempty"`
	Lineage

	// The Mesh fills in the rest. Process is new at each start, and Knows has the addresses of other nodes by id.
	Process string            `json:"process"`
	Listens string            `json:"listens"`
	Knows   map[string]string `json:"knows,omitempty"`
}

// Lineage is what nodes need to tell a cluster that replaces theirs from a drill. It has ages, not times, since clocks differ.
type Lineage struct {
	// Predecessors are the clusters from which the node's was recovered, and RecoveredAgo says when it last was.
	Predecessors []string      `json:"predecessors,omitempty"`
	RecoveredAgo time.Duration `json:"recoveredAgo,omitempty"`
	// The node's cluster is known to have had a quorum for QuorumFor without a break, until QuorumAgo.
	QuorumFor time.Duration `json:"quorumFor,omitempty"`
	QuorumAgo time.Duration `json:"quorumAgo,omitempty"`
	// Ignores are the other clusters for which the node's does not stop.
	Ignores []string `json:"ignores,omitempty"`
}

// greeting is the first message in each direction.
type greeting struct {
	// Protocol is the sender's cluster version.
	Protocol int     `json:"protocol"`
	Card     Card    `json:"card"`
	Purpose  Purpose `json:"purpose,omitempty"`
	To       string  `json:"to,omitempty"`
	Refused  string  `json:"refused,omitempty"`
	// Removed says that the refusal is of a node that has been taken out of the cluster.
	Removed bool `json:"removed,omitempty"`
}

func (g *greeting) speaks() int { return max(g.Card.Speaks, g.Protocol) }

// understands reports whether the sender and the node with this card could be members of one cluster.
func (g *greeting) understands(own *Card) bool {
	return g.Protocol <= own.Speaks && g.speaks() >= own.Version && g.Card.Group == own.Group
}

// isForeignTo reports whether the sender belongs to another cluster of the same group.
func (g *greeting) isForeignTo(own *Card) bool {
	return g.Card.Group == own.Group && g.Card.Cluster != "" && own.Cluster != "" && g.Card.Cluster != own.Cluster
}

// refusal says why the node with this card does not take the call, or nothing if it does.
func (g *greeting) refusal(own *Card) string {
	switch {
	case g.Protocol > own.Speaks:
		return fmt.Sprintf("its release speaks cluster version %d, and this node's cluster is at %d; upgrade it", own.Speaks, g.Protocol)
	case g.speaks() < own.Version:
		return fmt.Sprintf("its cluster is at version %d, and this node's release speaks only %d; upgrade this node", own.Version, g.speaks())
	case g.Card.Group != own.Group:
		return fmt.Sprintf("its server.raft.group is %q, not %q", own.Group, g.Card.Group)
	case g.Card.Cluster != "" && own.Cluster != "" && g.Card.Cluster != own.Cluster:
		return fmt.Sprintf("it belongs to another cluster, %s, not to %s", own.Cluster, g.Card.Cluster)
	case g.Purpose.onlyGreets():
		return ""
	case g.To != own.ID:
		return fmt.Sprintf("it is node %s, not %s", own.ID, g.To)
	case own.Cluster == "" || g.Card.Cluster == "":
		return "the cluster has not formed yet"
	}
	return ""
}

// A greeting goes with its length, so that reading it takes no byte of what follows.
func (g *greeting) write(w io.Writer) error {
	body, err := json.Marshal(g)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

func readGreeting(r io.Reader) (*greeting, error) {
	const maxSize = 1 << 20
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(min(size, maxSize))))
	if err != nil {
		return nil, err
	}
	read := &greeting{}
	return read, json.Unmarshal(body, read)
}
