package clientcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

// writeFlags adds the flags that every write has. session.writeOptions reads them.
func writeFlags(command *cobra.Command) *cobra.Command {
	changeFlags(command)
	return ifVersionFlag(command, "document")
}

// ifVersionFlag adds the flag that session.condition reads.
func ifVersionFlag(command *cobra.Command, of string) *cobra.Command {
	command.Flags().Uint64("if-version", 0,
		"write only if the "+of+" is at this `version`; 0: only if it does not exist")
	return command
}

func (s *session) condition() []sdk.Option {
	if !s.command.Flags().Changed("if-version") {
		return nil
	}
	version, _ := s.command.Flags().GetUint64("if-version")
	return []sdk.Option{sdk.IfVersion(version)}
}

// changeFlags adds those flags without --if-version, for a command that makes its own conditions.
func changeFlags(command *cobra.Command) {
	command.Flags().Bool("dry-run", false,
		"show the changes, the clients affected and the server's verdict, but publish nothing")
	command.Flags().Bool("diff", false,
		"show a diff of the text, secrets included, and not only the names of the keys (default: on a terminal)")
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
	command := newCommand("put DOC FILE|-", "Publish a file as a document", 2, 2,
		func(s *session, args []string) error {
			doc := args[0]
			file, err := s.readDocumentFile(doc, args[1], named, charset)
			if err != nil {
				return err
			}
			what := s.describePut(doc, file)
			result, err := s.Put(s.ctx, doc, string(file.raw),
				append(s.writeOptions(), sdk.Format(file.asked), sdk.Charset(charset))...)
			return s.reportWrite(what, result, file.explain(err))
		})
	formatFlag(command, &named)
	charsetFlag(command, &charset)
	return writeFlags(command)
}

func (s *session) describePut(doc string, file documentFile) string {
	if !s.tellsOfWrite() {
		return ""
	}
	what := "published " + doc
	if file.current.Version == 0 {
		what = s.describeCreation(doc)
	}
	switch {
	case file.format == format.Text:
		what += " as plain text, with no keys"
	case file.format == format.Binary:
		what += " as binary"
	case file.byFileName:
		what += " as " + string(file.format) + ", after the file's name"
	}
	return what
}

func formatFlag(command *cobra.Command, named *string) {
	command.Flags().StringVar(named, "format", "",
		format.Choices()+" (default: the one that the document has; for a new one, by the file's name or else its own)")
}

func charsetFlag(command *cobra.Command, charset *string) {
	command.Flags().StringVar(charset, "charset", "",
		"`name` of the encoding, such as GBK, if it is not UTF-8 and has no byte-order mark")
}

// partFlag adds the flag that session.part reads.
func partFlag(command *cobra.Command) *cobra.Command {
	command.Flags().Int("part", 0, "the key is in the part with this `number`, from 1, which get --keys shows")
	return command
}

func (s *session) part() int {
	number, _ := s.command.Flags().GetInt("part")
	return number
}

var errPartNeedsKey = errors.New("--part needs a KEY")

func rmCommand() *cobra.Command {
	return partFlag(writeFlags(newCommand("rm DOC [KEY]", "Delete a document, or one key", 1, 2,
		func(s *session, args []string) error {
			if len(args) == 2 {
				result, err := s.DeleteKey(s.ctx, args[0], args[1], append(s.writeOptions(), sdk.Part(s.part()))...)
				return s.reportWrite("deleted "+oneLine(args[1])+" from "+args[0], result, err)
			}
			if s.command.Flags().Changed("part") {
				return errPartNeedsKey
			}
			result, err := s.Delete(s.ctx, args[0], s.writeOptions()...)
			return s.reportWrite("deleted "+args[0], result, err)
		})))
}

func cloneCommand() *cobra.Command {
	var version uint64
	command := newCommand("clone DOC NEW-DOC", "Copy a document to a new name", 2, 2,
		func(s *session, args []string) error {
			result, err := s.Clone(s.ctx, args[0], args[1], append(s.writeOptions(), sdk.AtVersion(version))...)
			return s.reportWrite("created "+args[1], result, err)
		})
	command.Flags().Uint64Var(&version, "version", 0, "copy this kept `version`")
	return writeFlags(command)
}

// reportWrite ends every command that writes. what is as in "deleted shop/prod".
func (s *session) reportWrite(what string, result sdk.Result, err error) error {
	switch {
	case err != nil && result.Preview == nil:
	case s.json:
		if err := s.printJSON(s.withoutSecrets(result)); err != nil {
			return err
		}
		return err
	case result.Preview != nil:
		defer s.sayVerdict(result, err)
		if err := s.printChanges(result.Preview, s.showsText()); err != nil {
			return err
		}
		return err
	case result.Proposal != nil:
		s.sayWarnings(result.Warnings)
		s.say("proposed as %s, and not yet published; "+
			"a second person can review it with `keelson proposal show %[1]s`", result.Proposal.ID)
	default:
		s.sayWarnings(result.Warnings)
		s.say("%s, at version %d", what, result.Version)
	}
	return err
}
