package format_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/keelson-config/keelson/core/format"
)

func FuzzProperties(f *testing.F) { fuzzFormat(f, format.Properties, propertiesReads, propertiesEdits) }
func FuzzYAML(f *testing.F)       { fuzzFormat(f, format.YAML, yamlReads, yamlEdits) }
func FuzzHOCON(f *testing.F)      { fuzzFormat(f, format.HOCON, hoconReads, hoconEdits) }
func FuzzJSON(f *testing.F)       { fuzzFormat(f, format.JSON, jsonReads, jsonEdits) }
func FuzzTOML(f *testing.F)       { fuzzFormat(f, format.TOML, tomlReads, tomlEdits) }

// fuzzFormat parses a text and, if it is valid, edits the given key and some of its own.
func fuzzFormat(f *testing.F, in format.Format, reads []readCase, edits []editCase) {
	for _, c := range reads {
		f.Add(c.text, "new.key", "a value")
	}
	for _, c := range edits {
		f.Add(c.text, c.key, c.value)
	}
	f.Fuzz(func(t *testing.T, text, key, value string) {
		d, err := format.Parse(in, text)
		checkVerdict(t, in, text, err)
		if err != nil {
			return
		}
		checkRenders(t, d.Tree())
		keys := []string{key}
		for _, entry := range d.Entries()[:min(4, len(d.Entries()))] {
			keys = append(keys, entry.Key)
		}
		for _, key := range keys {
			_, _ = checkEdit(t, d, key, deleted)
			if edited, err := checkEdit(t, d, key, value); err == nil {
				d = edited
			}
		}
	})
}

// ownRules matches the errors for texts that are refused although a library reads them.
var ownRules = regexp.MustCompile(`100 levels|expands|UTF-8|pair|again on line|to start the document`)

// checkVerdict compares the verdict on a text with that of a library, where we have a parser or rules of our own.
func checkVerdict(t *testing.T, f format.Format, text string, err error) {
	t.Helper()
	if fault := (*format.Error)(nil); err != nil && (!errors.As(err, &fault) || fault.Line == 0) {
		t.Fatalf("%q: no line in %v", text, err)
	}
	raw := []byte(strings.TrimPrefix(text, "\ufeff"))
	switch f {
	case format.JSON:
		valid := json.Valid(raw) || len(bytes.Trim(raw, " \t\r\n")) == 0
		if valid != (err == nil) && (err == nil || !ownRules.MatchString(err.Error())) {
			t.Fatalf("%q: encoding/json disagrees with %v", text, err)
		}
	case format.TOML:
		theirs := toml.Unmarshal(raw, new(map[string]any))
		if (theirs == nil) != (err == nil) && (err == nil || !strings.Contains(err.Error(), "100 levels")) {
			t.Fatalf("%q: go-toml says %v, and we say %v", text, theirs, err)
		}
	}
}

func table(entries []format.Entry) map[string]string {
	values := make(map[string]string, len(entries))
	for _, entry := range entries {
		values[entry.Key] = entry.Value
	}
	return values
}

// checkEdit makes an edit, which must be refused or change that key alone, as a fresh parse sees it.
func checkEdit(t *testing.T, d *format.Document, key, value string) (*format.Document, error) {
	t.Helper()
	edited, err := edit(d, key, value)
	if err != nil {
		if fault := (*format.Error)(nil); !errors.As(err, &fault) && !errors.Is(err, format.ErrNoKey) {
			t.Fatalf("editing %q in %q: %v", key, d.Text(), err)
		}
		return nil, err
	}
	fresh := parse(t, d.Format(), edited.Text())
	if !slices.Equal(fresh.Entries(), edited.Entries()) || !slices.Equal(fresh.Warnings(), edited.Warnings()) ||
		asJSON(t, fresh.Tree()) != asJSON(t, edited.Tree()) {
		t.Fatalf("%q was edited to %q, which reads %q and not %q", d.Text(), edited.Text(), fresh.Entries(), edited.Entries())
	}
	got, want := table(fresh.Entries()), table(d.Entries())
	if want[key] = value; value == deleted {
		delete(want, key)
	}
	// A null parent gives way to the key that is set under it.
	maps.DeleteFunc(want, func(parent, value string) bool {
		_, stays := got[parent]
		return !stays && value == "" && parent != key && strings.HasPrefix(key, parent)
	})
	if !maps.Equal(got, want) {
		t.Fatalf("editing %q in %q gave %q, which reads %q and not %q", key, d.Text(), edited.Text(), got, want)
	}
	return edited, nil
}
