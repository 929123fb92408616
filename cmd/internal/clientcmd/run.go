package clientcmd

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/hangup"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

var (
	secretVariables = []string{
		"KEELSON_TOKEN", "KEELSON_PASSWORD", "KEELSON_ADMIN_PASSWORD", "KEELSON_CLUSTER_SECRET", "KEELSON_DB_URL",
	}
	// loaderVariables choose what code runs, which a key such as path does not mean to do.
	loaderVariables = []string{
		"PATH", "LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "DYLD_INSERT_LIBRARIES", "DYLD_LIBRARY_PATH",
	}
)

// Exit is a failure with an exit status of its own. Without a cause, there is nothing to say.
type Exit struct {
	Status int
	Cause  error
}

func (e *Exit) Error() string {
	if e.Cause == nil {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return e.Cause.Error()
}

type runner struct {
	*session
	prefix          string
	passCredentials bool
	restart         bool
	grace           time.Duration
	probation       time.Duration
	spread          time.Duration
	names           format.Naming
	arguments       []string
	view            string
	config          sdk.Configuration
}

func runCommand() *cobra.Command {
	var r runner
	command := newCommand("run NAMESPACE/PROFILE,PROFILE -- COMMAND...",
		"Run a command with a merged view as environment variables", 2, -1, func(s *session, args []string) error {
			if s.command.ArgsLenAtDash() != 1 {
				return missingDashes(s.command)
			}
			r.session, r.arguments = s, args[1:]
			return r.run(args[0])
		})
	command.DisableFlagsInUseLine = true // they cannot follow the command
	command.Long = `Run a command with a merged view as environment variables: the key db.host is DB_HOST,
and a name in a .env document stays as it is written.
They replace inherited variables of the same names. Signals and the exit status are the command's.

With --restart, a change to the variables stops the command with SIGTERM and starts it again.
A version that cannot be passed as variables leaves it running.
Only then can the command be a canary of a rollout: without --restart it gets the stable values.
A canary whose command fails within --probation of its start rejects the candidate, and goes on
with the stable values if that aborts the rollout.`
	command.Flags().StringVar(&r.prefix, "prefix", "", "put this `text`, such as APP_, before each variable's name")
	command.Flags().BoolVar(&r.restart, "restart", false, "restart the command when its variables change")
	command.Flags().DurationVar(&r.grace, "grace", 10*time.Second,
		"how long the command has to stop for a restart before it is killed")
	command.Flags().DurationVar(&r.spread, "spread", 0,
		"wait a random part of this `time` before a restart, so that a fleet does not restart at once")
	namesFlag(command)
	command.Flags().DurationVar(&r.probation, "probation", 30*time.Second,
		"a command that fails within this `time` of starting on a rollout's candidate rejects it; 0: never")
	command.Flags().BoolVar(&r.passCredentials, "pass-credentials", false,
		"let the command inherit KEELSON_TOKEN and Keelson's other secret variables")
	command.Flags().String("cache", "", "keep the view in this `file`, and start from it when no node answers")
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		// After the view and a second word, the flag is probably the program's.
		if command.Flags().NArg() > 1 {
			return missingDashes(command)
		}
		return command.Parent().FlagErrorFunc()(command, err)
	})
	return applicationFlags(command, "restart")
}

func missingDashes(command *cobra.Command) error {
	return fmt.Errorf("put -- between the view and the command, so that the command's flags stay its own; %w",
		usageError(command))
}

func (r *runner) run(view string) (err error) {
	if strings.Contains(r.prefix, "=") {
		return errors.New("--prefix cannot hold =, which ends a variable's name")
	}
	if r.spread < 0 || r.spread > 0 && !r.restart {
		return errors.New("--spread takes a positive time, and needs --restart")
	}
	if r.names, err = r.naming(); err != nil {
		return err
	}
	stopCatching := hangup.Catch(func() {
		r.say("keelson: SIGHUP is for %s, and does not end keelson itself", r.arguments[0])
	})
	defer stopCatching()
	config, changed, err := r.follow(view, sdk.Confirmed(), sdk.ValidatedBy(func(values *sdk.Values) error {
		_, err := r.environment(values)
		return err
	}))
	if err != nil {
		return err
	}
	r.view, r.config = view, config
	if r.restart {
		return r.supervise(changed)
	}
	r.Close()
	return r.become()
}

// environmentOf turns values into variables. The subscription has already checked that it can.
func (r *runner) environmentOf(values *sdk.Values) []string {
	environment, _ := r.environment(values)
	return environment
}

// environment is sorted, so that a new order of keys is not a change.
func (r *runner) environment(values *sdk.Values) ([]string, error) {
	tree, err := treeOf(values)
	if err != nil {
		return nil, err
	}
	variables, err := tree.WithNaming(r.names).Variables()
	if err != nil {
		return nil, err
	}
	var own, hidden []string
	if !r.passCredentials {
		hidden = slices.Clone(secretVariables)
	}
	for _, variable := range variables {
		name := r.prefix + variable.Name
		if slices.Contains(loaderVariables, name) {
			return nil, fmt.Errorf("the key %q would set %s, which chooses the code that runs; "+
				"rename the key, or use --prefix", variable.Key, name)
		}
		own, hidden = append(own, name+"="+variable.Value), append(hidden, name)
	}
	slices.Sort(own)
	return append(environmentWithout(hidden), own...), nil
}

func environmentWithout(names []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}
