package clientcmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/sdk"
)

// followsWith names the annotation that lists the flags, one of which makes a command read as an application.
const followsWith = "follows-with"

// applicationFlags marks a command that reads as an application does: it is listed as a client, and may be a canary.
// If it does so only with one of some flags, they are given.
// Without, it reads once, and could not give a candidate back.
func applicationFlags(command *cobra.Command, onlyWith ...string) *cobra.Command {
	command.Flags().String("client-name", "",
		"the `name` to be listed and picked for rollouts by (default: KEELSON_CLIENT_NAME, or HOST/keelson)")
	command.Flags().StringSlice("client-label", nil,
		"a `KEY=VALUE` to be picked for rollouts by (default: KEELSON_CLIENT_LABELS)")
	command.Flags().Bool("stable", false, "never take a rollout's candidate, and do not be listed as a client")
	command.Annotations = map[string]string{followsWith: strings.Join(onlyWith, " ")}
	return command
}

// identify gives an application its name and labels.
// Every other command reads the stable text, and leaves the variables alone.
func (s *session) identify(config *sdk.Config) error {
	flags := s.command.Flags()
	listed, application := s.command.Annotations[followsWith]
	if needed := strings.Fields(listed); len(needed) > 0 && !slices.ContainsFunc(needed, s.flag) {
		application = false
		if flags.Changed("client-name") || flags.Changed("client-label") {
			return fmt.Errorf("a command that reads once takes no part in rollouts, "+
				"so --client-name and --client-label need --%s", strings.Join(needed, " or --"))
		}
	}
	if config.Stable = !application || s.flag("stable"); config.Stable {
		return nil
	}
	name, _ := flags.GetString("client-name")
	inherited := sdk.FromEnv()
	config.Name, config.Labels = cmp.Or(name, inherited.Name), inherited.Labels
	if flags.Changed("client-label") {
		config.Labels, _ = flags.GetStringSlice("client-label")
	}
	return nil
}

// follow subscribes to a view. The channel holds one signal, however many changes it stands for.
func (s *session) follow(view string, options ...sdk.SubscribeOption) (sdk.Configuration, <-chan struct{}, error) {
	config, err := s.Subscribe(s.ctx, view, options...)
	if err != nil {
		return nil, nil, err
	}
	changed := make(chan struct{}, 1)
	config.OnChange(func(sdk.Event) {
		wake.Up(changed)
	})
	return config, changed, nil
}

func treeOf(values *sdk.Values) (format.Node, error) {
	return format.FromJSON(values.JSON(), values.Annotations())
}

// namesFlag adds the flag that session.naming reads.
func namesFlag(command *cobra.Command) {
	command.Flags().String("names", string(format.UpperCase),
		"how keys name variables: upper, as in DB_HOST, or dotnet, as in Db__Host")
}

func (s *session) naming() (format.Naming, error) {
	name, _ := s.command.Flags().GetString("names")
	return format.NamingNamed(name)
}

// reject reports that the program failed on some values. If they are a rollout's candidate, the view goes back to the
// stable ones. It reports whether other values are then at hand, and the cluster has heard.
func (s *session) reject(config sdk.Configuration, failed *sdk.Values, reason error) bool {
	s.Confirm(failed, reason)
	var stuck error
	if rollouts := failed.Candidates(); len(rollouts) > 0 {
		stuck = config.Validate(func(values *sdk.Values) error {
			if slices.Equal(values.Candidates(), rollouts) {
				return reason
			}
			return nil
		})
	}
	const timeout = 5 * time.Second
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	if err := s.SendReports(ctx); err != nil {
		s.say("keelson: the rejection has not been delivered: %v", err)
		return false
	}
	return stuck == nil
}
