package format_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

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
		if err != nil {
			if fault := wantError(t, err, ""); fault.Line == 0 {
				t.Fatalf("no line in %v", err)
			}
			return
		}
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
	if !slices.Equal(fresh.Entries(), edited.Entries()) || !slices.Equal(fresh.Warnings(), edited.Warnings()) {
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
