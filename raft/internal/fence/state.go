package fence

import (
	"fmt"
	"slices"
	"time"
)

// State is what a node stores of its Fence.
type State struct {
	// Fenced, if set, keeps the node from starting.
	Fenced *Error `json:"fenced,omitempty"`
	// Ignores lists the other clusters that are known to be no reason for this node to stop.
	Ignores []string `json:"ignores,omitempty"`
	// Answered is when each other voter last answered as a member, as far as that has been saved.
	Answered map[string]time.Time `json:"answered,omitempty"`
}

// Lift lets the node start, and keeps the same cluster from stopping it again.
func (s *State) Lift() {
	s.ignore(s.Fenced.Cluster)
	s.Fenced = nil
}

func (s *State) ignore(cluster string) {
	if !slices.Contains(s.Ignores, cluster) {
		s.Ignores = append(slices.Clone(s.Ignores), cluster)
	}
}

// Cause is why a node was fenced.
type Cause string

// The causes.
const (
	// Emptied means that the node founded a cluster at the address of another cluster's member.
	Emptied Cause = "emptied"
	// Replaced means that one of the voters of the node's cluster was recovered as a new cluster.
	Replaced Cause = "replaced"
)

// Error is the error with which a fenced node stops, and refuses to start.
type Error struct {
	Cause Cause `json:"cause"`
	// Cluster is the other cluster. For Emptied, Node is the member that this node used to be. For Replaced, it is
	// the voter that was recovered, and Address is where that is.
	Cluster string `json:"cluster"`
	Node    string `json:"node"`
	Address string `json:"address,omitempty"`
}

func (e *Error) Error() string {
	if e.Cause == Emptied {
		return fmt.Sprintf("this node is fenced: it founded a cluster of its own, "+
			"but the cluster %s calls its address for the member %s, "+
			"so it is most likely that member with an emptied data folder. "+
			"Nothing was erased, and any write that it took is in that folder alone. "+
			"To rejoin, move the folder aside and start with --peers or --join. "+
			"To read those writes, or to serve as a cluster of its own, start once with --unfence",
			e.Cluster, e.Node)
	}
	return fmt.Sprintf("this node is fenced: its cluster lost its quorum, "+
		"and the voter %s at %s has been recovered as the new cluster %s. "+
		"Nothing was erased. The old cluster may hold writes that the new one lacks, "+
		"from before the recovery or since, so keep this data folder. "+
		"To join the new cluster, move it aside and start again. "+
		"To read those writes, or to serve the old cluster after all, start each of its nodes once with --unfence",
		e.Node, e.Address, e.Cluster)
}
