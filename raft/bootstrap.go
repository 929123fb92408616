package raft

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/mesh"
)

const bootstrapPause = 100 * time.Millisecond

// findCluster gives an empty node a cluster. It adopts one that any peer already has.
// A new one is founded only when every peer has answered that it is empty and has the
// same peers, and then by the node with the lowest id, so that there is only one.
func (n *Node) findCluster() error {
	if len(n.mesh.Seeds) == 0 {
		// A node that others joined has no peers of its own to ask, but their leader keeps dialling it.
		if len(n.config.Secret) > 0 && !mesh.Pause(n.alive, 4*redialPause) {
			return errStopping
		}
		if caller := n.mesh.MissedBy(); caller != nil {
			return n.adopt(caller)
		}
		if len(n.config.Secret) > 0 {
			n.logger.Warn("founding a new, empty cluster; if this node was a member of one, stop it, empty its data folder and give it --peers or --join")
		}
		return n.adopt(&mesh.Card{Cluster: newID(), Founders: []string{n.NodeID()}})
	}
	for {
		answers := n.mesh.Search(n.alive)
		existing, waiting := clusterAmong(answers)
		if existing != nil {
			return n.adopt(existing)
		}
		var founders []string
		if waiting == nil {
			var err error
			if founders, waiting, err = n.agreeOnFounders(answers); err != nil {
				return err
			}
		}
		if waiting == nil && founders[0] == n.NodeID() {
			return n.adopt(&mesh.Card{Cluster: newID(), Founders: founders})
		}
		if waiting != nil {
			n.forming.Store(&waiting)
			n.noisyLog.Info("waiting for the other nodes", "reason", waiting)
		}
		if !mesh.Pause(n.alive, bootstrapPause) {
			return errStopping
		}
	}
}

// clusterAmong returns the card of a peer that has a cluster, or nil. If they have several, it does not guess.
func clusterAmong(answers []mesh.Answer) (*mesh.Card, error) {
	var found mesh.Answer
	for _, answer := range answers {
		switch {
		case answer.Err != nil || answer.Card.Cluster == "":
		case found.Card == nil:
			found = answer
		case found.Card.Cluster != answer.Card.Cluster:
			return nil, fmt.Errorf("%s and %s belong to different clusters; stop the one that you do not want, or name the other with --join",
				found.Address, answer.Address)
		}
	}
	return found.Card, nil
}

// agreeOnFounders returns the peers' ids in order, or what is still being waited for.
func (n *Node) agreeOnFounders(answers []mesh.Answer) (founders []string, waiting, err error) {
	var silent []string
	for _, answer := range answers {
		if answer.Err != nil {
			silent = append(silent, answer.Err.Error())
		} else {
			founders = append(founders, answer.Card.ID)
		}
	}
	if len(n.config.Join) > 0 || n.config.NonVoter {
		return nil, errors.New(strings.Join(append([]string{"found no cluster to join yet"}, silent...), "; ")), nil
	}
	if len(silent) > 0 {
		n.seen.Store(nil)
		return nil, fmt.Errorf("a new cluster forms once all of its peers answer: %s", strings.Join(silent, "; ")), nil
	}
	slices.Sort(founders)
	if !slices.Contains(founders, n.NodeID()) {
		return nil, nil, fmt.Errorf("this node listens on %s, which is none of its peers (%s); correct --raft-addr or --peers",
			n.config.Listener.Addr(), strings.Join(n.config.Peers, ", "))
	}
	if len(slices.Compact(slices.Clone(founders))) < len(founders) {
		return nil, nil, fmt.Errorf("two of the peers (%s) are the same node; list each once", strings.Join(n.config.Peers, ", "))
	}
	n.seen.Store(new(founders))
	for _, answer := range answers {
		switch {
		case answer.Card.ID == n.NodeID():
		case answer.Card.Seen == nil:
			return nil, fmt.Errorf("%s has not heard from all of its peers yet", answer.Address), nil
		case !slices.Equal(answer.Card.Seen, founders):
			return nil, fmt.Errorf("%s has other peers than this node; every node needs the same --peers", answer.Address), nil
		}
	}
	return founders, nil, nil
}

// adopt makes this node part of a cluster: as a founder if it is named as one, and else as a newcomer.
func (n *Node) adopt(from *mesh.Card) error {
	cluster, founders := from.Cluster, from.Founders
	founder := slices.Contains(founders, n.NodeID())
	if founder {
		if err := n.writeFirstEntry(founders); err != nil {
			return fmt.Errorf("cannot start the Raft log in %s: %w", n.disk.Dir, err)
		}
	}
	n.logger.Info("this node has a cluster", "cluster", cluster, "node", n.NodeID(), "founder", founder)
	return n.updateIdentity(func(id *identity) {
		id.Cluster, id.Group, id.Founders, id.Joining = cluster, n.config.Group, founders, !founder
		id.Predecessors = from.Predecessors
	})
}

// refuseForeignPeers stops a cluster of one that was told to be part of another: it would serve its own data as theirs.
// A node that was restored or recovered expects to meet what is left of its old cluster, and carries on: it raises an alarm if that is at work.
func (n *Node) refuseForeignPeers() error {
	own := n.identity.Load()
	if len(n.members()) != 1 || own.Joining || own.Copy != "" {
		return nil
	}
	for _, answer := range n.mesh.Search(n.alive) {
		if refusal, refused := errors.AsType[*mesh.RefusedError](answer.Err); refused && refusal.Foreign {
			var documents int
			n.fsm.store.Read(func(v core.View) { documents = v.DocumentCount() })
			return fmt.Errorf("the peer %w. This node is a cluster of its own, whose documents number %d, and two clusters cannot merge. "+
				"To keep this one, stop the other's nodes and move their data folders aside. To join the other, move this node's aside. "+
				"To keep both, take the peer off this node's list", answer.Err, documents)
		}
	}
	return nil
}

// writeFirstEntry stores the membership that every founder starts from. Raft has not run in a folder
// without a cluster id, so whatever a crash left of an earlier attempt can be replaced.
func (n *Node) writeFirstEntry(founders []string) error {
	if err := n.disk.DeleteRange(1, 1); err != nil {
		return err
	}
	if err := n.disk.SetUint64(currentTermKey, 0); err != nil {
		return err
	}
	return hashiraft.BootstrapCluster(n.raftConfig(), n.disk, n.disk, n.disk.Snapshots, nil, configurationOf(founders...))
}

func configurationOf(voters ...string) (members hashiraft.Configuration) {
	for _, id := range voters {
		members.Servers = append(members.Servers, hashiraft.Server{ID: hashiraft.ServerID(id), Address: hashiraft.ServerAddress(id)})
	}
	return members
}
