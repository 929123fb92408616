package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

// A shape writes a document of about the given number of keys. Cost is linear
// if the MB/s of a benchmark holds as the size grows.
type shape struct {
	name   string
	format format.Format
	write  func(b *testing.B, keys int) string
}

func lines(count int, line string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(line, "@", fmt.Sprint(i)))
	}
	return text.String()
}

func keyed(name string, f format.Format, key func(i int) string) shape {
	return shape{name, f, func(b *testing.B, keys int) string {
		entries := make([]format.Entry, keys)
		for i := range entries {
			entries[i] = format.Entry{Key: key(i), Value: fmt.Sprintf("value-number-%d", i)}
		}
		text, err := format.FromEntries(f, entries)
		if err != nil {
			b.Fatal(err)
		}
		return text
	}}
}

func sections(f format.Format) shape {
	return keyed("sections", f, func(i int) string { return fmt.Sprintf("section%d.setting%d", i/10, i%10) })
}

func shapes() []shape {
	written := func(name string, f format.Format, before, line, after string) shape {
		return shape{name, f, func(_ *testing.B, keys int) string { return before + lines(keys, line) + after }}
	}
	all := []shape{
		written("line", format.Properties, "k=", `text\t\u5317 @`, ""),
		written("line", format.YAML, "{", "k@: 北京-number-@, ", "}"),
		written("line", format.HOCON, "", "k@: 北京-number-@, ", ""),
		written("line", format.JSON, "{", `"k@": "北京-number-@", `, `"k": 1}`),
		written("line", format.TOML, "t = {", `k@ = "value-number-@", `, "k = 1}"),
		written("parts", format.YAML, "", "---\nm: {k@: value-number-@}\n", ""),
		written("comments", format.YAML, "", "# about key @\nk@: 1 # why\n", ""),
		written("references", format.YAML, "a: &a {x: 1}\n", "key-number-@: {<<: *a, y: 2}\n", ""),
		written("references", format.HOCON, "a { x = 1 }\n", "m.key-number-@ = ${a} { y = 2 }\n", ""),
		written("tables", format.TOML, "", "[[t]]\nk = \"value-number-@\"\n", ""),
	}
	for _, f := range parsedFormats {
		all = append(all, sections(f),
			keyed("wide", f, func(i int) string { return fmt.Sprintf("setting%d", i) }),
			keyed("list", f, func(i int) string { return fmt.Sprintf("l[%d]", i) }))
	}
	return all
}

// eachSize times the function that prepare returns, for each shape from 2 KiB to 2 MiB.
func eachSize(b *testing.B, prepare func(b *testing.B, d *format.Document) func() error) {
	for _, s := range shapes() {
		for _, size := range []int{2 << 10, 64 << 10, 2 << 20} {
			b.Run(fmt.Sprintf("%s/%s/%dKiB", s.format, s.name, size>>10), func(b *testing.B) {
				keys := size / 32
				d := parse(b, s.format, s.write(b, keys*size/len(s.write(b, keys))))
				b.SetBytes(int64(len(d.Text())))
				timed(b, prepare(b, d))
			})
		}
	}
}

func timed(b *testing.B, run func() error) {
	b.ReportAllocs()
	for b.Loop() {
		if err := run(); err != nil {
			b.Fatal(err)
		}
	}
}

func checking(_ *testing.B, d *format.Document) func() error {
	return func() error {
		_, err := format.Check(d.Format(), d.Text())
		return err
	}
}

func adding(_ *testing.B, d *format.Document) func() error {
	return func() error {
		_, err := d.Set("added.key", "1")
		return err
	}
}

// replacing sets each key in turn, on the result of the last edit.
func replacing(_ *testing.B, d *format.Document) func() error {
	entries, count := d.Entries(), 0
	return func() (err error) {
		count++
		d, err = d.Set(entries[(count+len(entries)/2)%len(entries)].Key, fmt.Sprint("other-value-", count))
		return err
	}
}

func merged(d *format.Document) (*format.Merged, error) {
	return format.Merge([]format.Input{{Document: d}, {Document: d}}, nil)
}

func BenchmarkParse(b *testing.B) { eachSize(b, checking) }
func BenchmarkAdd(b *testing.B)   { eachSize(b, adding) }

func BenchmarkMerge(b *testing.B) {
	eachSize(b, func(_ *testing.B, d *format.Document) func() error {
		return func() error {
			_, err := merged(d)
			return err
		}
	})
}

func BenchmarkRender(b *testing.B) {
	eachSize(b, func(b *testing.B, d *format.Document) func() error {
		root := d.Tree()
		return func() error {
			for _, output := range []format.Output{format.AsJSON, format.AsYAML, format.AsProperties, format.AsEnv} {
				if _, err := root.Render(output); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// BenchmarkTypical times what a write costs in a document of 150 keys.
func BenchmarkTypical(b *testing.B) {
	for _, f := range parsedFormats {
		d := parse(b, f, sections(f).write(b, 150))
		b.Run(string(f)+"/check", func(b *testing.B) { timed(b, checking(b, d)) })
		b.Run(string(f)+"/replace", func(b *testing.B) { timed(b, replacing(b, d)) })
		b.Run(string(f)+"/add", func(b *testing.B) { timed(b, adding(b, d)) })
	}
}
