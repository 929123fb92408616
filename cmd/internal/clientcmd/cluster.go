package clientcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

func clusterCommand() *cobra.Command {
	return group("cluster", "Inspect and change the cluster",
		clusterStatusCommand(), clusterVerifyCommand(), recoverCommand(),
		nodeCommand("remove NODE", "Take a node out for good", 1, "removed", (*sdk.Client).RemoveNode),
		nodeCommand("promote NODE", "Give a read replica a vote", 1, "promoted", (*sdk.Client).PromoteNode),
		nodeCommand("transfer [NODE]", "Make another node the leader",
			0, "transferred leadership", (*sdk.Client).TransferLeadership))
}

func nodeCommand(
	use, short string, least int, done string, order func(*sdk.Client, context.Context, string) error,
) *cobra.Command {
	command := newCommand(use, short, least, 1, func(s *session, args []string) error {
		id := append(args, "")[0]
		cluster, err := s.Cluster(s.ctx)
		if err != nil {
			return err
		}
		address := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(id, "http://"), "https://"), "/")
		var named, members []string
		for _, node := range cluster.Nodes {
			if id != "" && (id == node.ID || address == node.Address || address == node.RaftAddress) {
				named = append(named, node.ID)
			}
			members = append(members, node.ID+" at "+node.Address)
		}
		if id != "" && len(named) == 0 {
			return fmt.Errorf("the cluster has no node %q; it has %s", id, strings.Join(members, ", "))
		}
		if len(named) > 1 {
			return fmt.Errorf("the nodes %s were all last seen at %s; name one by its id",
				strings.Join(named, " and "), id)
		}
		if err := order(s.Client, s.ctx, append(named, id)[0]); err != nil {
			return err
		}
		s.say("%s", strings.TrimSpace(done+" "+id))
		return nil
	})
	command.Long = short + ". NODE is its id, or its HTTP or Raft address."
	return command
}

func clusterVerifyCommand() *cobra.Command {
	return newCommand("verify", "Check every node's files, and that all hold the same state", 0, 0,
		func(s *session, _ []string) error {
			result, err := s.Verify(s.ctx)
			if err != nil {
				return err
			}
			var rows [][]any
			for _, node := range result.Nodes {
				rows = append(rows, []any{node.ID, result.Revision, node.Hash, cmp.Or(node.Problem, "ok")})
			}
			if err := s.printTable(result, "NODE REVISION HASH CHECK", rows); err != nil || result.OK {
				return err
			}
			return errors.New("not every node passed")
		})
}

func clusterStatusCommand() *cobra.Command {
	return newCommand("status", "Show each node's role, engine, version, revision, lag, open watches and health", 0, 0,
		func(s *session, _ []string) error {
			cluster, err := s.Cluster(s.ctx)
			if err != nil {
				return err
			}
			if cluster.Leader == "" {
				s.say("the node that answered knows of no leader")
			}
			// A node of the first release sends no version.
			if cluster.ClusterVersion != 0 && !s.json {
				s.say("%s", describeVersion(cluster))
			}
			var rows [][]any
			for _, node := range cluster.Nodes {
				if node.Alarm != "" {
					s.say("alarm on %s: %s", node.ID, node.Alarm)
				}
				var revision, lag, watches any = node.Revision, node.Lag, node.Watchers
				if node.State == "unreachable" {
					revision, lag, watches = "-", "-", "-"
				}
				rows = append(rows, []any{
					node.ID, node.Role, node.Address, node.RaftAddress, node.Engine,
					cmp.Or(node.Version, "-"), revision, lag, watches, cmp.Or(node.Reason, "ok"),
				})
			}
			return s.printTable(cluster, "NODE ROLE ADDRESS RAFT ENGINE VERSION REVISION LAG WATCHES HEALTH", rows)
		})
}

// describeVersion also names the nodes that hold the cluster version back.
func describeVersion(cluster sdk.Cluster) string {
	latest := 0
	for _, node := range cluster.Nodes {
		latest = max(latest, node.MaxClusterVersion)
	}
	var behind []string
	for _, node := range cluster.Nodes {
		if node.MaxClusterVersion < latest {
			behind = append(behind, node.ID)
		}
	}
	if latest <= cluster.ClusterVersion || behind == nil {
		return fmt.Sprintf("the cluster version is %d", cluster.ClusterVersion)
	}
	return fmt.Sprintf("the cluster version is %d; it rises to %d once these run the new release too: %s",
		cluster.ClusterVersion, latest, strings.Join(behind, ", "))
}
