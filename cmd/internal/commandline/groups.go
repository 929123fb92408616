// Package commandline catches typing mistakes in the same way for every command:
// a mistyped subcommand, and a flag that stands where a value was left out. Start with [Root].
package commandline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
)

// aliases are names that stand for each other.
var aliases = [][]string{{"add", "create"}, {"rm", "remove"}, {"ls", "list"}}

// synonyms are what other tools call our commands. They are only suggested.
var synonyms = map[string][]string{
	"put":    {"publish", "upload", "push", "add", "create"},
	"set":    {"add", "create", "update"},
	"get":    {"cat", "show", "read"},
	"rm":     {"delete", "del", "unset"},
	"remove": {"delete"},
	"revoke": {"delete", "rm", "remove"},
	"new":    {"add", "create"},
	"start":  {"add", "create"},
}

// Root installs the checks on the program's root command. Call it after adding all the subcommands.
func Root(root *cobra.Command) {
	Group(root)
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error { return refuseSwallowedFlags(command) }
	root.SetFlagErrorFunc(func(failed *cobra.Command, err error) error {
		// The flags of a mistyped subcommand are unknown to its group.
		if failed.HasSubCommands() && failed.Flags().NArg() > 0 {
			return unknownCommand(failed, failed.Flags().Arg(0))
		}
		return fmt.Errorf("%w; see %s --help", err, failed.CommandPath())
	})
}

// CheckHelp refuses a request for help on a command that does not exist.
// Cobra would print the help of its group, and succeed.
func CheckHelp(root *cobra.Command, words []string) error {
	if len(words) > 0 && words[0] == "help" {
		words = words[1:]
	} else if !slices.Contains(words, "--help") && !slices.Contains(words, "-h") {
		return nil
	}
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	command := root
	for _, word := range words {
		if !command.HasSubCommands() {
			break
		}
		if word == "--help" || word == "-h" {
			continue
		}
		// After any other flag, a word may be its value.
		if strings.HasPrefix(word, "-") {
			break
		}
		at := slices.IndexFunc(command.Commands(), func(sub *cobra.Command) bool {
			return sub.Name() == word || sub.HasAlias(word)
		})
		if at < 0 {
			return unknownCommand(command, word)
		}
		command = command.Commands()[at]
	}
	return nil
}

// Group adds commands to one that does nothing but hold them.
func Group(group *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	group.AddCommand(commands...)
	// Without Args and RunE, cobra answers a mistyped subcommand with help and success.
	group.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return unknownCommand(group, args[0])
		}
		return nil
	}
	group.RunE = func(*cobra.Command, []string) error { return group.Help() }
	for _, command := range group.Commands() {
		for _, names := range aliases {
			if at := slices.Index(names, command.Name()); at >= 0 {
				command.Aliases = slices.Delete(slices.Clone(names), at, at+1)
			}
		}
	}
	return group
}

func unknownCommand(group *cobra.Command, word string) error {
	var names, meant []string
	for _, command := range group.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		names = append(names, command.Name())
		spellings := slices.Concat([]string{command.Name()}, command.Aliases, synonyms[command.Name()])
		if slices.ContainsFunc(spellings, func(name string) bool { return resembles(word, name) }) {
			meant = append(meant, command.CommandPath())
		}
	}
	if meant == nil {
		meant = commandsNamed(group.Root(), word)
	}
	message := fmt.Sprintf("unknown command %q for %q", word, group.CommandPath())
	if meant != nil {
		message += "; did you mean `" + strings.Join(meant, "` or `") + "`?"
	}
	if !group.HasParent() {
		return fmt.Errorf("%s\n`%s --help` lists the commands", message, group.Name())
	}
	return fmt.Errorf("%s\nIts commands are: %s", message, strings.Join(names, ", "))
}

// resembles allows one typo, or two in a longer name. Letters in the wrong order count as one.
func resembles(word, name string) bool {
	word = strings.ToLower(word)
	shuffled := slices.Equal(slices.Sorted(strings.SplitSeq(word, "")), slices.Sorted(strings.SplitSeq(name, "")))
	return shuffled || levenshtein.ComputeDistance(word, name) <= 1+len(name)/7
}

func commandsNamed(parent *cobra.Command, name string) (paths []string) {
	for _, command := range parent.Commands() {
		if command.Name() == name && command.IsAvailableCommand() {
			paths = append(paths, command.CommandPath())
		}
		paths = append(paths, commandsNamed(command, name)...)
	}
	return paths
}
