package clientcmd

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

// completionTimeout keeps a dead cluster from freezing the shell.
const completionTimeout = 2 * time.Second

const viewPlaceholder = "NAMESPACE/PROFILE,PROFILE"

// addCompletions completes each command's arguments by the words of its usage line, such as DOC and KEY.
func addCompletions(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		addCompletions(command)
		if command.Flags().Lookup("addr") != nil && command.ValidArgsFunction == nil {
			command.ValidArgsFunction = complete
		}
	}
}

// placeholder returns the usage line's word for the argument at an index.
func placeholder(use string, index int) string {
	words := strings.Fields(use)[1:]
	if len(words) == 0 || index >= len(words) && !strings.HasSuffix(use, "...") {
		return ""
	}
	return strings.Trim(words[min(index, len(words)-1)], "[].")
}

func complete(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return completeWord(command, placeholder(command.Use, len(args)), args, typed)
}

// completeDocumentOrView is for a command whose first argument may be either.
func completeDocumentOrView(
	command *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return completeWord(command, viewPlaceholder, args, typed)
	}
	return complete(command, args, typed)
}

func completeWord(
	command *cobra.Command, word string, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	var list func(s *session) []string
	switch word {
	case "DOC", "NEW-DOC":
		list = func(s *session) []string { return knownDocuments(s, typed) }
	case viewPlaceholder:
		list = func(s *session) []string { return knownViews(s, typed) }
	case "NAMESPACE":
		list = func(s *session) []string { return knownNamespaces(s, "") }
	case "PROPOSAL":
		list = knownProposals
	case "KEY":
		list = func(s *session) []string {
			keys, _ := s.Keys(s.ctx, args[0], sdk.Local())
			return slices.Sorted(maps.Keys(keys))
		}
	case "FILE", "FILE|-", "--", "COMMAND":
		return nil, cobra.ShellCompDirectiveDefault
	case "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	default:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	s, err := newSession(command)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer s.Close()
	ctx, cancel := context.WithTimeout(s.ctx, completionTimeout)
	defer cancel()
	s.ctx = ctx
	// A key may hold anything, and a line break in it would start another completion.
	names := slices.DeleteFunc(list(s),
		func(name string) bool { return !strings.HasPrefix(name, typed) || oneLine(name) != name })
	if len(names) > 0 && strings.HasSuffix(names[0], "/") {
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeNamespace, like the others here, answers a failure with nothing: there is no place for a message.
func knownNamespaces(s *session, suffix string) []string {
	names, _ := s.Namespaces(s.ctx, sdk.Local())
	for i := range names {
		names[i] += suffix
	}
	return names
}

func knownDocuments(s *session, typed string) (names []string) {
	namespace, _, found := strings.Cut(typed, "/")
	if !found {
		return knownNamespaces(s, "/")
	}
	documents, _ := s.Documents(s.ctx, namespace, sdk.Local())
	for _, document := range documents {
		names = append(names, namespace+"/"+document.DataID)
	}
	return names
}

func knownProposals(s *session) (ids []string) {
	proposals, _ := s.Proposals(s.ctx, sdk.Local())
	for _, proposal := range slices.DeleteFunc(proposals, closed) {
		ids = append(ids, proposal.ID)
	}
	return ids
}

// knownViews completes the last profile, as a document's full name.
func knownViews(s *session, typed string) []string {
	names := knownDocuments(s, typed)
	if comma := strings.LastIndex(typed, ","); comma >= 0 {
		for i, name := range names {
			_, dataID, _ := strings.Cut(name, "/")
			names[i] = typed[:comma+1] + dataID
		}
	}
	return names
}
