package clientcmd

import "github.com/spf13/cobra"

func reviewCommand() *cobra.Command {
	rule := func(use, short, done string, required bool) *cobra.Command {
		return newCommand(use, short, 1, 1, func(s *session, args []string) error {
			result, err := s.RequireReview(s.ctx, args[0], required)
			return s.reportWrite("changes in "+args[0]+" "+done, result, err)
		})
	}
	return group("review", "Choose the namespaces whose changes need a second person",
		rule("require NAMESPACE", "Take only proposals, which a second person must approve", "now need approval", true),
		rule("lift NAMESPACE", "Take ordinary writes again", "no longer need approval", false),
		newCommand("list", "List the namespaces that require review", 0, 0, func(s *session, _ []string) error {
			namespaces, err := s.ReviewedNamespaces(s.ctx)
			if err != nil {
				return err
			}
			return s.printNames(namespaces)
		}))
}
