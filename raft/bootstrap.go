package raft

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/keelson-config/keelson/raft/internal/logstore"
	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

const bootstrapPause = 100 * time.Millisecond

// bootstrapper gives a node that has no cluster one, by finding it among the peers or by founding it.
type bootstrapper struct {
	alive  context.Context
	self   string
	config *Config
	// raftConfig is the library's configuration for this node.
	raftConfig         *hashiraft.Config
	identity           *identityStore
	disk               *logstore.Store
	mesh               *mesh.Mesh
	logger, limitedLog *slog.Logger

	// seenPeers holds the ids of all peers, once each has answered that it has no cluster. Handshakes pass it on.
	seenPeers atomic.Pointer[[]string]
	// waiting is the reason why the node has no cluster yet.
	waiting atomic.Pointer[error]
}

// findCluster returns once the node has a cluster. It adopts one that any peer already has. A new cluster is founded
// only when every peer has answered that it has none and has the same list of peers. Then the node with the lowest id
// founds it, so that there cannot be two.
func (b *bootstrapper) findCluster() error {
	if len(b.mesh.Seeds) == 0 {
		// This may be the emptied first node of a cluster that others joined. It has no peers to ask, but their
		// leader keeps dialling it, so wait for such a call.
		if len(b.config.Secret) > 0 && !wait.Sleep(b.alive, 4*redialPause) {
			return errStopping
		}
		if caller := b.mesh.MissedCaller(); caller != nil {
			return b.adopt(caller)
		}
		if len(b.config.Secret) > 0 {
			b.logger.Warn("founding a new, empty cluster; " +
				"if this node was a member of one, stop it, empty its data folder and give it --peers or --join")
		}
		return b.adopt(&mesh.NodeInfo{Cluster: newID(), Founders: []string{b.self}})
	}
	for {
		answers := b.mesh.Search(b.alive)
		existing, waiting := clusterAmong(answers)
		if existing != nil {
			return b.adopt(existing)
		}
		var founders []string
		if waiting == nil {
			var err error
			founders, waiting, err = b.agreeOnFounders(answers)
			if err != nil {
				return err
			}
		}
		if waiting == nil && founders[0] == b.self {
			return b.adopt(&mesh.NodeInfo{Cluster: newID(), Founders: founders})
		}
		if waiting != nil {
			b.waiting.Store(&waiting)
			b.limitedLog.Info("waiting for the other nodes", "reason", waiting)
		}
		if !wait.Sleep(b.alive, bootstrapPause) {
			return errStopping
		}
	}
}

// clusterAmong returns a peer that has a cluster, or nil. It returns an error if the peers belong to several.
func clusterAmong(answers []mesh.ProbeResult) (*mesh.NodeInfo, error) {
	var found mesh.ProbeResult
	for _, answer := range answers {
		switch {
		case answer.Err != nil || answer.Info.Cluster == "":
		case found.Info == nil:
			found = answer
		case found.Info.Cluster != answer.Info.Cluster:
			return nil, fmt.Errorf("%s and %s belong to different clusters; "+
				"stop the one that you do not want, or name the other with --join",
				found.Address, answer.Address)
		}
	}
	return found.Info, nil
}

// agreeOnFounders returns the peers' ids in order, once all peers agree on them. Until then, waiting says what is
// missing. err is a mistake in the settings that waiting cannot cure.
func (b *bootstrapper) agreeOnFounders(answers []mesh.ProbeResult) (founders []string, waiting, err error) {
	var silent []string
	for _, answer := range answers {
		if answer.Err != nil {
			silent = append(silent, answer.Err.Error())
		} else {
			founders = append(founders, answer.Info.ID)
		}
	}
	if len(b.config.Join) > 0 || b.config.NonVoter {
		return nil, errors.New(strings.Join(append([]string{"found no cluster to join yet"}, silent...), "; ")), nil
	}
	if len(silent) > 0 {
		b.seenPeers.Store(nil)
		return nil, fmt.Errorf("a new cluster forms once all of its peers answer: %s",
			strings.Join(silent, "; ")), nil
	}
	slices.Sort(founders)
	if !slices.Contains(founders, b.self) {
		return nil, nil, fmt.Errorf("this node listens on %s, which is none of its peers (%s); "+
			"correct --raft-addr or --peers",
			b.config.Listener.Addr(), strings.Join(b.config.Peers, ", "))
	}
	if len(slices.Compact(slices.Clone(founders))) < len(founders) {
		return nil, nil, fmt.Errorf("two of the peers (%s) are the same node; list each once",
			strings.Join(b.config.Peers, ", "))
	}
	b.seenPeers.Store(new(founders))
	for _, answer := range answers {
		switch {
		case answer.Info.ID == b.self:
		case answer.Info.SeenPeers == nil:
			return nil, fmt.Errorf("%s has not heard from all of its peers yet", answer.Address), nil
		case !slices.Equal(answer.Info.SeenPeers, founders):
			return nil, fmt.Errorf("%s has other peers than this node; "+
				"every node needs the same --peers", answer.Address), nil
		}
	}
	return founders, nil, nil
}

// adopt records that this node belongs to a cluster: as a founder if it is named as one, and otherwise as a node that
// has yet to join.
func (b *bootstrapper) adopt(from *mesh.NodeInfo) error {
	cluster, founders := from.Cluster, from.Founders
	founder := slices.Contains(founders, b.self)
	if founder {
		if err := b.writeFirstEntry(founders); err != nil {
			return fmt.Errorf("cannot start the Raft log in %s: %w", b.disk.Dir, err)
		}
	}
	b.logger.Info("this node has a cluster", "cluster", cluster, "node", b.self, "founder", founder)
	return b.identity.update(func(id *identity) {
		id.Cluster, id.Group, id.Founders, id.Joining = cluster, b.config.Group, founders, !founder
		id.Predecessors = from.Predecessors
	})
}

// rejoin is findCluster for a node that has run before and has lost its Raft folder. It adopts the cluster that its
// peers have, and never founds one.
func (b *bootstrapper) rejoin() error {
	// This node does not accept connections yet, so probing its own address among the peers takes the whole time-out.
	ctx, cancel := context.WithTimeout(b.alive, 2*b.config.ElectionTimeout)
	defer cancel()
	existing, err := clusterAmong(b.mesh.Search(ctx))
	if existing != nil {
		return b.adopt(existing)
	}
	if err == nil && len(b.mesh.Seeds) > 0 {
		err = errors.New("none of its peers answers with a cluster to rejoin")
	}
	return errors.Join(fmt.Errorf("this node has run before, as %s shows, "+
		"but its Raft folder %s is missing or empty. %s",
		strings.Join(b.config.EngineFolders, " and "), b.disk.Dir, lostLogAdvice), err)
}

// writeFirstEntry stores the membership that every founder starts from. Raft has not run in a folder
// without a cluster id, so whatever a crash left of an earlier attempt can be replaced.
func (b *bootstrapper) writeFirstEntry(founders []string) error {
	if err := b.disk.DeleteRange(1, 1); err != nil {
		return err
	}
	if err := b.disk.SetUint64(currentTermKey, 0); err != nil {
		return err
	}
	return hashiraft.BootstrapCluster(b.raftConfig, b.disk, b.disk, b.disk.Snapshots, nil,
		configurationOf(founders...))
}

func configurationOf(voters ...string) (members hashiraft.Configuration) {
	for _, id := range voters {
		members.Servers = append(members.Servers,
			hashiraft.Server{ID: hashiraft.ServerID(id), Address: hashiraft.ServerAddress(id)})
	}
	return members
}
