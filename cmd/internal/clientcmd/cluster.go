package clientcmd

import (
	"cmp"

	"github.com/spf13/cobra"
)

// adminCommands are for those who run the cluster, or decide who may use it.
func adminCommands() []*cobra.Command {
	return []*cobra.Command{userCommand(), tokenCommand(), accessCommand(), auditCommand(), clusterCommand()}
}

func clusterCommand() *cobra.Command {
	return group("cluster", "Inspect the cluster", clusterStatusCommand())
}

func clusterStatusCommand() *cobra.Command {
	return newCommand("status", "Show each node's role, engine, revision and health", 0, 0, func(s *session, _ []string) error {
		cluster, err := s.Cluster(s.ctx)
		if err != nil {
			return err
		}
		if cluster.Leader == "" {
			s.say("the node that answered knows of no leader")
		}
		var rows [][]any
		for _, node := range cluster.Nodes {
			rows = append(rows, []any{node.ID, node.Role, node.Address, node.RaftAddress, node.Engine, node.Revision, cmp.Or(node.Reason, "ok")})
		}
		return s.printTable(cluster, "NODE ROLE ADDRESS RAFT ENGINE REVISION HEALTH", rows)
	})
}
