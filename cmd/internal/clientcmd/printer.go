package clientcmd

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

// printer writes data to standard output, and messages to standard error.
type printer struct {
	stdout, stderr io.Writer
	// json is set by --json.
	json bool
}

func (p printer) say(format string, args ...any) { fmt.Fprintf(p.stderr, format+"\n", args...) }

func (p printer) print(text string) error {
	_, err := io.WriteString(p.stdout, text)
	return err
}

// rawControls are the control characters that encoding/json does not escape.
var rawControls = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

// printJSON prints one line.
func (p printer) printJSON(value any) error {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return p.print(rawControls.ReplaceAllStringFunc(line.String(),
		func(control string) string { return fmt.Sprintf(`\u%04x`, []rune(control)[0]) }))
}

// printFields prints the pairs of a name and a value that have a value.
func (p printer) printFields(fields [][]any) error {
	return p.printTable(nil, "", slices.DeleteFunc(fields, func(field []any) bool {
		moment, isTime := field[1].(time.Time)
		return field[1] == "" || isTime && moment.IsZero()
	}))
}

// printNames prints one to a line.
func (p printer) printNames(names []string) error {
	var rows [][]any
	for _, name := range names {
		rows = append(rows, []any{name})
	}
	return p.printTable(names, "", rows)
}

// padding is what empty cells leave at the end of a row.
var padding = regexp.MustCompile(` +\n`)

// printTable prints the value for --json, and else the rows under a header, if there is one.
func (p printer) printTable(value any, header string, rows [][]any) error {
	if p.json {
		return p.printJSON(value)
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
	return p.print(padding.ReplaceAllString(text.String(), "\n"))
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

func (p printer) sayWarnings(warnings []string) {
	for _, warning := range warnings {
		p.say("warning: %s", visible(warning))
	}
}

// printDiff keeps a document from steering the terminal, and so from hiding lines from its reviewer.
func (p printer) printDiff(text string) error {
	if p.onTerminal() {
		text = visible(text)
	}
	return p.print(text)
}

func (p printer) onTerminal() bool {
	file, ok := p.stdout.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
