package format_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

var parsedFormats = []format.Format{format.Properties, format.YAML, format.HOCON, format.JSON, format.TOML}

func TestForName(t *testing.T) {
	for name, want := range map[string]format.Format{
		"prod": format.YAML, "a.yml": format.YAML, "a.YAML": format.YAML, "config.txt": format.Properties,
		"a.b.properties": format.Properties, "a.text": format.Properties, "file.conf": format.HOCON,
		"a.json": format.JSON, "a.toml": format.TOML, "eu.west": format.Text, "index.html": format.Text,
	} {
		if got := format.ForName(name); got != want {
			t.Errorf("ForName(%q) = %s, want %s", name, got, want)
		}
		if _, ok := format.BySuffix(name); ok != (want != format.Text && name != "prod") {
			t.Errorf("BySuffix(%q) reports %v", name, ok)
		}
	}
}

func TestNamed(t *testing.T) {
	for name, want := range map[string]format.Format{"yml": format.YAML, "conf": format.HOCON, "JSON": format.JSON, "text": format.Text} {
		if got, err := format.Named(name); got != want || err != nil {
			t.Errorf("Named(%q) = %s, %v", name, got, err)
		}
	}
	_, err := format.Named("xml")
	_ = wantError(t, err, "properties, yaml, hocon, json, toml, dotenv, text or binary")
}

func TestMediaType(t *testing.T) {
	for f, want := range map[format.Format]string{
		format.JSON: "application/json", format.YAML: "application/yaml", format.HOCON: "text/plain", "html": "text/plain",
	} {
		if got := f.MediaType(); got != want+"; charset=utf-8" {
			t.Errorf("%s is served as %s", f, got)
		}
	}
	if got := format.AsEnv.MediaType(); got != "text/plain; charset=utf-8" {
		t.Errorf("env is served as %s", got)
	}
}

func TestErrorNamesItsPosition(t *testing.T) {
	_, err := format.Parse(format.JSON, "{\r\n\"北京\": x}")
	if err == nil || !strings.HasPrefix(err.Error(), "line 2, column 7: expected a value") {
		t.Errorf("got %v", err)
	}
}

func TestDecode(t *testing.T) {
	for _, c := range []struct{ name, raw, charset, want string }{
		{"UTF-8", "# 说明\r\nmark: 🚀", "", "# 说明\r\nmark: 🚀"},
		{"a real U+FFFD", "a=\ufffd", "UTF-8", "a=\ufffd"},
		{"UTF-8 mark", "\xef\xbb\xbfport=1", "", "port=1"},
		{"the mark beats the charset", "\xef\xbb\xbfa=北京", "gbk", "a=北京"},
		{"UTF-16LE mark", "\xff\xfea\x00=\x00\x17\x53", "", "a=北"},
		{"UTF-16BE mark", "\xfe\xff\x00a\x00=\x53\x17", "utf-8", "a=北"},
		{"GBK", "city=\xb1\xb1\xbe\xa9", "GBK", "city=北京"},
		{"Latin-1", "a=\xe9", "iso-8859-1", "a=é"},
		{"empty", "", "", ""},
	} {
		if got, err := format.Decode([]byte(c.raw), c.charset); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestDecodeRefusesInvalidBytes(t *testing.T) {
	for _, c := range []struct{ raw, charset string }{
		{"a=1\ncity=\xb1\xb1\xbe\xa9", ""},
		{"a=1\ncity=\xb1\xb1\xbe\xa9", "utf-8"},
		{"\xef\xbb\xbfa=1\r\ncity=\xb1", ""},
		{"a=1\ncity=\xb1", "gbk"},
		{"\xff\xfe\n\x00\x3d\xd8a\x00", ""},
	} {
		_, err := format.Decode([]byte(c.raw), c.charset)
		if fault := wantError(t, err, "declare the charset"); fault.Line != 2 {
			t.Errorf("%q: got %v, want line 2", c.raw, err)
		}
	}
	_, err := format.Decode(nil, "klingon")
	_ = wantError(t, err, "unknown charset")
}

func TestEveryFormatRefusesWhatIsNotText(t *testing.T) {
	for _, f := range parsedFormats {
		testFaults(t, f, []faultCase{
			{"invalid UTF-8", "\n\xb1", 2, "not valid UTF-8"},
			{"UTF-16 without a mark", "a\x00=\x001\x00", 1, "UTF-16"},
		})
	}
}

func TestEmptyDocuments(t *testing.T) {
	for _, f := range parsedFormats {
		texts := []string{"", "\n", "\ufeff", "  \r\n"}
		if f != format.JSON {
			texts = append(texts, "# note", "# note\n\n# more\n")
		}
		for _, text := range texts {
			d := parse(t, f, text)
			if len(d.Entries()) != 0 {
				t.Errorf("%s %q has entries", f, text)
			}
			if _, err := d.Delete("a"); !errors.Is(err, format.ErrNoKey) {
				t.Errorf("%s %q: deleting gives %v", f, text, err)
			}
			d, err := d.Set("a.b", "1")
			if err != nil || listed(d.Entries()) != "a.b=1" || !strings.HasPrefix(d.Text(), text) {
				t.Errorf("%s %q: setting a key gives %v", f, text, err)
			}
		}
	}
}

func TestPlainTextHasNoKeys(t *testing.T) {
	d := parse(t, format.Text, "a: [1\n")
	if len(d.Entries()) != 0 || d.Text() != "a: [1\n" || d.Format() != format.Text {
		t.Errorf("got %q with entries %v", d.Text(), d.Entries())
	}
	_, err := d.Set("a", "1")
	_ = wantError(t, err, "has no keys")
	if _, err := d.Delete("a"); !errors.Is(err, format.ErrNoKey) {
		t.Errorf("deleting gives %v", err)
	}
}

func TestSetRefusesBadInput(t *testing.T) {
	for _, f := range parsedFormats {
		_, err := parse(t, f, "").Set("a", "\xff")
		_ = wantError(t, err, "not valid UTF-8")
		_, err = parse(t, f, "").Set(strings.Repeat("a.", tree.MaxDepth)+"a", "1")
		_ = wantError(t, err, "100 levels")
	}
}

func TestFromEntries(t *testing.T) {
	entries := []format.Entry{
		{Key: "log.app", Value: "INFO"}, {Key: "log.app.db", Value: " a\nb"}, {Key: "l[0].x", Value: "1"},
		{Key: "l[1]", Value: ""}, {Key: "gap[3]", Value: "no"}, {Key: "odd key:#", Value: "${x}"},
	}
	for _, f := range parsedFormats {
		text, err := format.FromEntries(f, entries)
		if err != nil {
			t.Fatalf("%s: %v", f, err)
		}
		if got := listed(parse(t, f, text).Entries()); got != listed(entries) {
			t.Errorf("%s: %q has entries %q", f, text, got)
		}
		_, err = format.FromEntries(f, append(entries, entries[0]))
		_ = wantError(t, err, "twice")
	}
}
