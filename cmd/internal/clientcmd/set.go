package clientcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/commandline"
	"github.com/keelson-config/keelson/sdk"
)

func setCommand() *cobra.Command {
	const count = 3
	var args []string
	var fromInput bool
	command := newCommand("set DOC KEY VALUE|-", "Change one key, and leave the rest of the text alone", count, count,
		func(s *session, _ []string) error {
			value := args[2]
			if fromInput {
				var err error
				if value, err = s.readValue(); err != nil {
					return err
				}
			}
			options := append(s.writeOptions(), sdk.Part(s.part()))
			if s.flag("string") {
				options = append(options, sdk.AsString())
			}
			what := s.describeSet(args[0], args[1])
			result, err := s.Set(s.ctx, args[0], args[1], value, options...)
			return s.reportWrite(what, result, err)
		})
	command.Long = command.Short + `.
A value may start with a dash, as -1 and -Xmx2g do. One that is a flag of this command must follow --, which ends the flags.
A lone - reads the value from standard input, which keeps it out of the shell's history; -- - is a dash itself.`
	stringFlag(partFlag(command))
	command.DisableFlagParsing = true
	command.Args = func(_ *cobra.Command, words []string) (err error) {
		if args, err = commandline.ParseWithText(command, words, count); err != nil || len(args) == count {
			fromInput = err == nil && args[2] == "-" && !slices.Equal(words[len(words)-2:], []string{"--", "-"})
			return err
		}
		switch {
		case len(args) == 2 && strings.Contains(args[1], "="):
			key, value, _ := strings.Cut(args[1], "=")
			return fmt.Errorf("%w\nThe key and the value are two words: keelson set %s",
				usageError(command), shellquote.Join(args[0], key, value))
		case len(args) == 2:
			return fmt.Errorf("%w\nThe value is missing. "+
				"Write '' for an empty one, and -- before one that is also a flag", usageError(command))
		case len(args) > count:
			return fmt.Errorf("%w\nPut quotes around a value with spaces, and flags before any --", usageError(command))
		}
		return usageError(command)
	}
	command.ValidArgsFunction = func(_ *cobra.Command, words []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		args, err := commandline.ParseWithText(command, words, count)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, typed)
	}
	return writeFlags(command)
}

func stringFlag(command *cobra.Command) {
	command.Flags().Bool("string", false,
		"store the value as a string, even if it looks like a number or a boolean, as 1.10 does")
}

// describeSet looks first, so that a misspelt name does not read like an edit.
// A failure is left for the write to report.
func (s *session) describeSet(doc, key string) string {
	if s.tellsOfWrite() {
		keys, err := s.Keys(s.ctx, doc, sdk.Local())
		if errors.Is(err, sdk.ErrNotFound) {
			return s.describeCreation(doc) + " with the key " + oneLine(key)
		}
		if _, found := keys[key]; err == nil && !found && s.part() == 0 {
			return "added the key " + oneLine(key) + " to " + doc
		}
	}
	return "set " + oneLine(key) + " in " + doc
}

func (s *session) describeCreation(doc string) string {
	namespace, _, _ := strings.Cut(doc, "/")
	if known, err := s.Namespaces(s.ctx, sdk.Local()); err == nil && !slices.Contains(known, namespace) {
		return "created " + doc + " in a new namespace"
	}
	return "created " + doc
}

// tellsOfWrite is false when reportWrite will have no use for a description.
func (s *session) tellsOfWrite() bool { return !s.json && !s.flag("dry-run") && !s.flag("propose") }
