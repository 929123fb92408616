package clientcmd

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

// writeFlags adds the flags of every write. session.writeOptions reads them.
func writeFlags(command *cobra.Command) *cobra.Command {
	changeFlags(command)
	return ifVersionFlag(command, "document")
}

// ifVersionFlag adds the flag that session.condition reads.
func ifVersionFlag(command *cobra.Command, of string) *cobra.Command {
	command.Flags().Uint64("if-version", 0, "write only if the "+of+" is at this `version`; 0: only if it does not exist")
	return command
}

func (s *session) condition() []sdk.Option {
	if !s.command.Flags().Changed("if-version") {
		return nil
	}
	version, _ := s.command.Flags().GetUint64("if-version")
	return []sdk.Option{sdk.IfVersion(version)}
}

// changeFlags are for a command that makes its own conditions.
func changeFlags(command *cobra.Command) {
	command.Flags().Bool("dry-run", false, "show the changes, the clients affected and the server's verdict, but publish nothing")
	command.Flags().Bool("diff", false, "show a diff of the text, secrets included, and not only of the keys (default: on a terminal)")
	command.Flags().Bool("propose", false, "leave the change for a second person to approve")
	command.Flags().StringP("message", "m", "", "`text` to keep in history")
}

func (s *session) writeOptions() []sdk.Option {
	message, _ := s.command.Flags().GetString("message")
	options := append(s.condition(), sdk.Message(message))
	if s.flag("dry-run") {
		options = append(options, sdk.DryRun())
	}
	if s.flag("propose") {
		options = append(options, sdk.Propose())
	}
	return options
}

func putCommand() *cobra.Command {
	var named, charset string
	command := newCommand("put DOC FILE|-", "Publish a file as a document", 2, 2, func(s *session, args []string) error {
		doc, file := args[0], args[1]
		raw, err := s.readText(doc, file)
		if err != nil {
			return err
		}
		chosen, err := formatOfFile(doc, file, named)
		if err != nil {
			return err
		}
		what := s.describePut(doc, named, chosen)
		result, err := s.Put(s.ctx, doc, string(raw), append(s.writeOptions(), sdk.Format(chosen), sdk.Charset(charset))...)
		if errors.Is(err, sdk.ErrBadContent) && file != "-" {
			err = fmt.Errorf("%s was not published: %w", file, err)
		}
		if _, undecoded := format.Decode(raw, charset); errors.Is(err, sdk.ErrBadContent) && undecoded == nil && chosen == "" && path.Ext(doc) == "" {
			err = fmt.Errorf("%w (no name has a suffix that gives the format; --format says how to read it)", err)
		}
		return s.reportWrite(what, result, err)
	})
	formatFlag(command, &named)
	charsetFlag(command, &charset)
	return writeFlags(command)
}

// describePut looks first, as describeSet does. The formats are the flag's and formatOfFile's.
func (s *session) describePut(doc, named, chosen string) string {
	if !s.tellsOfWrite() {
		return ""
	}
	what, byName := "published "+doc, string(format.ForName(path.Base(doc)))
	before, err := s.Get(s.ctx, doc, sdk.Local())
	if errors.Is(err, sdk.ErrNotFound) {
		what = s.describeCreation(doc)
	}
	switch {
	case cmp.Or(chosen, before.Format, byName) == string(format.Text):
		what += " as plain text, with no keys"
	case chosen != named && chosen != byName:
		what += " as " + chosen + ", after the file's name"
	}
	return what
}

// formatOfFile returns the named format, or else the one that the file's name gives, or else none.
func formatOfFile(doc, file, named string) (string, error) {
	byFile, known := format.BySuffix(filepath.Base(file))
	if !known || named != "" {
		return named, nil
	}
	// People save any text as .txt, so that suffix does not outweigh the document's.
	if byDoc, _ := format.BySuffix(path.Base(doc)); byDoc != "" && byDoc != byFile && strings.EqualFold(filepath.Ext(file), ".txt") {
		return "", fmt.Errorf("by its name %s is %s, but %s is %s; say which with --format", file, byFile, doc, byDoc)
	}
	return string(byFile), nil
}

func formatFlag(command *cobra.Command, named *string) {
	command.Flags().StringVar(named, "format", "", format.Choices()+" (default: by the file's name, else the document's)")
}

func charsetFlag(command *cobra.Command, charset *string) {
	command.Flags().StringVar(charset, "charset", "", "`name` of the encoding, such as GBK, if it is not UTF-8 and has no byte-order mark")
}

func rmCommand() *cobra.Command {
	return writeFlags(newCommand("rm DOC [KEY]", "Delete a document, or one key", 1, 2, func(s *session, args []string) error {
		if len(args) == 2 {
			result, err := s.DeleteKey(s.ctx, args[0], args[1], s.writeOptions()...)
			return s.reportWrite("deleted "+oneLine(args[1])+" from "+args[0], result, err)
		}
		result, err := s.Delete(s.ctx, args[0], s.writeOptions()...)
		return s.reportWrite("deleted "+args[0], result, err)
	}))
}

func cloneCommand() *cobra.Command {
	var version uint64
	command := newCommand("clone DOC NEW-DOC", "Copy a document to a new name", 2, 2, func(s *session, args []string) error {
		result, err := s.Clone(s.ctx, args[0], args[1], append(s.writeOptions(), sdk.AtVersion(version))...)
		return s.reportWrite("created "+args[1], result, err)
	})
	command.Flags().Uint64Var(&version, "version", 0, "copy this kept `version`")
	return writeFlags(command)
}
