package clientcmd

import (
	"encoding/json"
	"fmt"
	"io"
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

// printJSON prints one line.
func (s *session) printJSON(value any) error {
	encoder := json.NewEncoder(s.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable prints the value for --json, and else the rows under a header, if there is one.
func (s *session) printTable(value any, header string, rows [][]any) error {
	if s.json {
		return s.printJSON(value)
	}
	table := tabwriter.NewWriter(s.stdout, 0, 0, 2, ' ', 0)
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
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	return table.Flush()
}

// oneLine quotes text that would break a table or steer a terminal.
func oneLine(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// reportWrite ends every command that writes. what is as in "deleted shop/prod".
func (s *session) reportWrite(what string, result sdk.Result, err error) error {
	if err != nil {
		return err
	}
	if s.json {
		return s.printJSON(result)
	}
	for _, warning := range result.Warnings {
		s.say("warning: %s", warning)
	}
	s.say("%s, at version %d", what, result.Version)
	return nil
}
