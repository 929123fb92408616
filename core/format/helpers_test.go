package format_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

func parse(t testing.TB, f format.Format, text string) *format.Document {
	t.Helper()
	d, err := format.Parse(f, text)
	if err != nil {
		t.Fatalf("parsing %q as %s: %v", text, f, err)
	}
	return d
}

// listed writes entries as "a=1|b=2".
func listed(entries []format.Entry) string {
	pairs := make([]string, len(entries))
	for i, entry := range entries {
		pairs[i] = entry.Key + "=" + entry.Value
	}
	return strings.Join(pairs, "|")
}

type readCase struct{ name, text, want string }

func testReads(t *testing.T, f format.Format, cases []readCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			d := parse(t, f, c.text)
			if got := listed(d.Entries()); got != c.want {
				t.Errorf("entries are %q, want %q", got, c.want)
			}
			if d.Text() != c.text {
				t.Errorf("text is %q, want it as written", d.Text())
			}
		})
	}
}

type faultCase struct {
	name, text string
	line       int
	message    string
}

func testFaults(t *testing.T, f format.Format, cases []faultCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, err := format.Check(f, c.text)
			fault := wantError(t, err, c.message)
			if fault.Line != c.line || fault.Column == 0 {
				t.Errorf("got %v, want line %d and a column", err, c.line)
			}
		})
	}
}

// wantError also checks that the message leaves out the value "hunter2".
func wantError(t *testing.T, err error, message string) *format.Error {
	t.Helper()
	var fault *format.Error
	if !errors.As(err, &fault) || !strings.Contains(fault.Message, message) {
		t.Fatalf("got error %v, want an *Error with %q", err, message)
	}
	if strings.Contains(fault.Message, "hunter2") {
		t.Errorf("the error quotes a value: %v", err)
	}
	return fault
}

const (
	deleted = "\x00"      // as the value of an editCase, deletes the key
	refused = "refused: " // starts the want of an editCase that must fail
)

type editCase struct{ name, text, key, value, want string }

func edit(d *format.Document, key, value string) (*format.Document, error) {
	if value == deleted {
		return d.Delete(key)
	}
	return d.Set(key, value)
}

// testEdits runs each case as it is, with Windows line ends, and after a byte-order mark.
func testEdits(t *testing.T, f format.Format, cases []editCase) {
	variants := map[string]func(string) string{
		"LF":   func(s string) string { return s },
		"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":  func(s string) string { return "\ufeff" + s },
	}
	for _, c := range cases {
		for name, vary := range variants {
			if name == "CRLF" && !strings.Contains(c.text, "\n") {
				continue
			}
			t.Run(c.name+"/"+name, func(t *testing.T) {
				edited, err := edit(parse(t, f, vary(c.text)), c.key, c.value)
				if message, ok := strings.CutPrefix(c.want, refused); ok {
					_ = wantError(t, err, message)
				} else if err != nil {
					t.Fatal(err)
				} else if edited.Text() != vary(c.want) {
					t.Errorf("got  %q\nwant %q", edited.Text(), vary(c.want))
				}
			})
		}
	}
}

func countChildren(n format.Node) (count int) {
	for range n.Children() {
		count++
	}
	return count
}
