package clientcmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/sdk"
)

const schemasHint = "`keelson schema list` shows what has one"

func schemaCommand() *cobra.Command {
	return group("schema", "Manage the JSON Schemas that writes must satisfy", schemaListCommand(), schemaSetCommand(),
		targetCommand("get DOC", "Print a schema; with --json, also its version", 1,
			func(s *session, target sdk.SchemaTarget, _ []string) error {
				schema, err := s.Schema(s.ctx, target)
				if err != nil {
					return withListHint(err, schemasHint)
				}
				if s.json {
					return s.printJSON(schema)
				}
				return s.print(schema.Text)
			}),
		ifVersionFlag(targetCommand("rm DOC", "Remove a schema", 1,
			func(s *session, target sdk.SchemaTarget, args []string) error {
				result, err := s.DeleteSchema(s.ctx, target, s.condition()...)
				return s.reportWrite("removed the schema of "+args[0], result, withListHint(err, schemasHint))
			}), "schema"))
}

// namesView is true of a name that no document can have, but a merged view can.
func namesView(name string) bool { return strings.ContainsAny(name, ",~") }

// targetCommand returns a command whose first argument is a document or a merged view.
func targetCommand(use, short string, count int, run func(*session, sdk.SchemaTarget, []string) error) *cobra.Command {
	var view bool
	command := newCommand(use, short, count, count, func(s *session, args []string) error {
		if view || namesView(args[0]) {
			return run(s, sdk.SchemaTarget{View: args[0]}, args)
		}
		return run(s, sdk.SchemaTarget{Document: args[0]}, args)
	})
	command.Long = short + ".\nNAMESPACE/PROFILE,PROFILE in the place of DOC is a merged view, " +
		"whose schema checks the merged result."
	command.Flags().BoolVar(&view, "view", false, "take DOC for a merged view of one profile")
	command.ValidArgsFunction = completeDocumentOrView
	return command
}

func schemaSetCommand() *cobra.Command {
	var charset string
	command := targetCommand("set DOC FILE|-", "Attach a schema, unless today's content fails it", 2,
		func(s *session, target sdk.SchemaTarget, args []string) error {
			raw, err := s.readInput(args[1])
			if err != nil {
				return err
			}
			result, err := s.SetSchema(s.ctx, target, string(raw), append(s.condition(), sdk.Charset(charset))...)
			if failure, ok := errors.AsType[*sdk.Error](err); ok && failure.Code == sdk.ErrSchema {
				return fmt.Errorf("the schema was not attached: %s\nChange the content first, or loosen the schema",
					violationLines(failure, failure.Detail))
			}
			return s.reportWrite("set the schema of "+args[0], result, err)
		})
	charsetFlag(command, &charset)
	return ifVersionFlag(command, "schema")
}

func schemaListCommand() *cobra.Command {
	return newCommand("list", "List the documents and merged views that have a schema", 0, 0,
		func(s *session, _ []string) error {
			targets, err := s.Schemas(s.ctx)
			if err != nil {
				return err
			}
			var rows [][]any
			for _, target := range targets {
				kind := "document"
				if target.View != "" {
					kind = "view"
				}
				rows = append(rows, []any{target.Document + target.View, kind})
			}
			return s.printTable(targets, "NAME KIND", rows)
		})
}
