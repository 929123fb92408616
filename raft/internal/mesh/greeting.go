package mesh

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// protocol is the version of all that nodes say to each other.
const protocol = 1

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

	// The Mesh fills in the rest. Process is new at each start, and Knows has the addresses of other nodes by id.
	Process string            `json:"process"`
	Listens string            `json:"listens"`
	Knows   map[string]string `json:"knows,omitempty"`
}

// greeting is the first message in each direction.
type greeting struct {
	Protocol int     `json:"protocol"`
	Card     Card    `json:"card"`
	Purpose  Purpose `json:"purpose,omitempty"`
	To       string  `json:"to,omitempty"`
	Refused  string  `json:"refused,omitempty"`
	// Removed says that the refusal is of a node that has been taken out of the cluster.
	Removed bool `json:"removed,omitempty"`
}

// refusal says why the node with this card does not take the call, or nothing if it does.
func (g *greeting) refusal(own *Card) string {
	switch {
	case g.Protocol != protocol:
		return fmt.Sprintf("it speaks version %d of the node protocol, not %d", protocol, g.Protocol)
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
