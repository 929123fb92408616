package clientcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/folder"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

// namespacesPerRead keeps a request's URL within what proxies take.
const namespacesPerRead = 200

// published returns the documents of some namespaces. Up to namespacesPerRead of them are read at one revision.
func (s *session) published(namespaces []string) (docs []sdk.Change, err error) {
	for chunk := range slices.Chunk(namespaces, namespacesPerRead) {
		var selection sdk.Selection
		for _, namespace := range chunk {
			selection.Docs = append(selection.Docs, namespace+"/"+core.AnyDataID)
		}
		state, err := s.Changes(s.ctx, selection, sdk.Linearizable())
		if err != nil {
			return nil, err
		}
		if state.Withheld != nil {
			return nil, fmt.Errorf("address rules keep %s from this machine; "+
				"run this from an allowed address, or change them with `keelson access`",
				strings.Join(state.Withheld, ", "))
		}
		docs = append(docs, state.Changes...)
	}
	return docs, nil
}

func exportCommand() *cobra.Command {
	var named []string
	var force bool
	command := newCommand("export DIR", "Save documents as DIR/NAMESPACE/DATAID", 1, 1,
		func(s *session, args []string) (err error) {
			namespaces := named
			if len(named) == 0 {
				if namespaces, err = s.Namespaces(s.ctx); err != nil {
					return err
				}
			}
			published, err := s.published(namespaces)
			if err != nil {
				return err
			}
			for _, namespace := range named {
				if !slices.ContainsFunc(published, func(doc sdk.Change) bool { return doc.Namespace == namespace }) {
					s.say("warning: %s has no document that you may read", oneLine(namespace))
				}
			}
			docs := make([]folder.Document, len(published))
			for i, doc := range published {
				docs[i] = folder.Document{
					ID:   core.DocID{Namespace: doc.Namespace, DataID: doc.DataID},
					Text: doc.Content, Format: format.Format(doc.Format),
				}
				if err := docs[i].ID.Check(); err != nil {
					return fmt.Errorf("the server sent a document that cannot be a file: %w", err)
				}
			}
			if err := folder.Write(args[0], docs, force); err != nil {
				return err
			}
			if s.json {
				return s.printJSON(map[string]int{"documents": len(docs)})
			}
			s.say("exported %s to %s", documents(len(docs)), args[0])
			return nil
		})
	command.Flags().StringSliceVar(&named, "namespace", nil, "export only these `namespaces`")
	command.Flags().BoolVar(&force, "force", false, "overwrite files that have other content")
	return command
}

func documents(count int) string {
	if count == 1 {
		return "1 document"
	}
	return fmt.Sprintf("%d documents", count)
}
