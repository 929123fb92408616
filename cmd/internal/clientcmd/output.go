package clientcmd

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/keelson-config/keelson/sdk"
)

func (s *session) say(format string, args ...any) { fmt.Fprintf(s.stderr, format+"\n", args...) }

func (s *session) print(text string) error {
	_, err := io.WriteString(s.stdout, text)
	return err
}

// rawControls are the control characters that encoding/json does not escape.
var rawControls = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

// printJSON prints one line.
func (s *session) printJSON(value any) error {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return s.print(rawControls.ReplaceAllStringFunc(line.String(),
		func(control string) string { return fmt.Sprintf(`\u%04x`, []rune(control)[0]) }))
}

// printFields prints the pairs of a name and a value that have a value.
func (s *session) printFields(fields [][]any) error {
	return s.printTable(nil, "", slices.DeleteFunc(fields, func(field []any) bool {
		moment, isTime := field[1].(time.Time)
		return field[1] == "" || isTime && moment.IsZero()
	}))
}

// printNames prints one to a line.
func (s *session) printNames(names []string) error {
	var rows [][]any
	for _, name := range names {
		rows = append(rows, []any{name})
	}
	return s.printTable(names, "", rows)
}

// padding is what empty cells leave at the end of a row.
var padding = regexp.MustCompile(` +\n`)

// printTable prints the value for --json, and else the rows under a header, if there is one.
func (s *session) printTable(value any, header string, rows [][]any) error {
	if s.json {
		return s.printJSON(value)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if header != "" && len(rows) > 0 {
		fmt.Fprintln(table, strings.ReplaceAll(header, " ", "\t"))
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if moment, ok := cell.(time.Time); ok {
				cell = moment.Local().Format(time.DateTime)
			}
			cells[i] = oneLine(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return s.print(padding.ReplaceAllString(text.String(), "\n"))
}

// oneLine quotes text that would break a table or steer a terminal.
func oneLine(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// visible puts its picture in the place of each control character but a line break or a tab.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '\u2400' + r&0x1f
		}
		return r
	}, text)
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

func (s *session) sayWarnings(warnings []string) {
	for _, warning := range warnings {
		s.say("warning: %s", visible(warning))
	}
}
