package clientcmd

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

func editCommand() *cobra.Command {
	command := newCommand("edit DOC", "Edit a document in $EDITOR", 1, 1, func(s *session, args []string) error {
		base, err := s.getOrEmpty(args[0])
		if err != nil {
			return err
		}
		if base.Format == string(format.Binary) {
			return fmt.Errorf("%s is binary; save it with `keelson get`, "+
				"and publish the changed file with `keelson put`", args[0])
		}
		// Whoever edits expects to see what is there, so ask first whether a new document would hide another.
		if base.Version == 0 {
			if _, err := s.Set(s.ctx, args[0], "key", "", sdk.DryRun()); errors.Is(err, sdk.ErrRefused) {
				cause, _, _ := strings.Cut(err.Error(), "; ")
				return fmt.Errorf("%s; edit that one, or create this one with `keelson put`", cause)
			}
		}
		dir, err := os.MkdirTemp("", "keelson-edit-")
		if err != nil {
			return err
		}
		// The suffix tells the editor the syntax, and a later `keelson put` the format.
		file := filepath.Join(dir, "document"+format.Format(base.Format).Suffix())
		if err := os.WriteFile(file, []byte(base.Text), 0o600); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
		err = s.editUntilPublished(args[0], base, file)
		draft, unreadable := os.ReadFile(file)
		if err == nil && !s.flag("dry-run") ||
			unreadable != nil || string(draft) == base.Text {
			return errors.Join(err, os.RemoveAll(dir))
		}
		kept := fmt.Sprintf("Your text is kept in %s. Compare it, and then publish it, "+
			"with:\n    keelson diff %[2]s --file %[3]s\n    keelson put %[2]s %[3]s",
			file, args[0], shellquote.Join(filepath.ToSlash(file)))
		if s.flag("propose") || errors.Is(err, sdk.ErrReviewRequired) {
			kept += " --propose"
		}
		if err == nil {
			s.say("%s", kept)
			return nil
		}
		// Explain would put its own words in place of a wrapped error's, and lose the path.
		return fmt.Errorf("%s\n%s", Explain(err), kept)
	})
	command.Long = `Edit a document in $VISUAL or $EDITOR, and publish it if it changed.
If someone else has published meanwhile, or the text is refused, or it is a dry run, your text is kept in a file.`
	changeFlags(command)
	return command
}

// getOrEmpty returns an absent document as an empty one at version 0.
func (s *session) getOrEmpty(doc string) (sdk.Document, error) {
	found, err := s.Get(s.ctx, doc)
	if errors.Is(err, sdk.ErrNotFound) {
		return sdk.Document{Format: string(format.ForName(path.Base(doc)))}, nil
	}
	return found, err
}

func (s *session) editUntilPublished(doc string, base sdk.Document, file string) error {
	for {
		if err := runEditor(file); err != nil {
			return err
		}
		raw, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if string(raw) == base.Text {
			s.say("%s is unchanged", doc)
			return nil
		}
		result, err := s.Put(s.ctx, doc, string(raw),
			append(s.writeOptions(), sdk.IfVersion(base.Version), sdk.Format(base.Format))...)
		if errors.Is(err, sdk.ErrVersionMismatch) {
			return fmt.Errorf("conflict: someone else has changed %s since you opened it, so nothing was published",
				doc)
		}
		mendable := errors.Is(err, sdk.ErrBadContent) || errors.Is(err, sdk.ErrSchema)
		if !mendable || !s.confirm(Explain(err)+"\nEdit it again? [Y/n] ") {
			return s.reportWrite("published "+doc, result, err)
		}
	}
}

// runEditor lets the shell read the editor's command, as Git does; the file is an argument, never part of it.
func runEditor(file string) error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	command := exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$@"`, "sh", file)
	if runtime.GOOS == "windows" {
		words := strings.Fields(cmp.Or(strings.TrimSpace(editor), "notepad"))
		command = exec.Command(words[0], append(words[1:], file)...)
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("the editor failed (%w), so nothing was published; EDITOR chooses another", err)
	}
	return nil
}

// confirm asks a question of yes or no. Without a terminal, the answer is no.
func (s *session) confirm(question string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	fmt.Fprint(s.stderr, question)
	answer, err := interruptible(s.ctx, func() ([]byte, error) { return bufio.NewReader(os.Stdin).ReadBytes('\n') })
	return err == nil && !strings.HasPrefix(strings.ToLower(string(answer)), "n")
}
