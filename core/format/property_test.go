package format_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

const seeds = 400

// document is a valid text without references, with either kind of line end.
func (g *generator) document(t *testing.T, f format.Format) *format.Document {
	var text string
	switch f {
	case format.Properties:
		text = strings.ReplaceAll(g.properties(), `\u1`, "z")
	case format.YAML:
		text = g.pick("", "---\n", "# top\n") + g.repeat(1, 1+g.IntN(2), "\n---\n", func() string { return g.yaml("", 3) }) + g.pick("", "\n")
	case format.HOCON:
		text = g.hocon(3, false)
	case format.TOML:
		text = g.toml()
	default:
		indented, err := json.MarshalIndent(g.object(3, g.name), "", g.pick("  ", "\t"))
		if err != nil {
			t.Fatal(err)
		}
		text = strings.ReplaceAll(string(indented), "\n", g.pick("\n", ""))
	}
	if f != format.Properties {
		text = strings.ReplaceAll(text, "\n", g.pick("\n", "\r\n"))
	}
	return parse(t, f, text)
}

func eachFormat(t *testing.T, check func(t *testing.T, f format.Format, g *generator)) {
	for _, f := range parsedFormats {
		t.Run(string(f), func(t *testing.T) { eachSeed(t, seeds, func(g *generator) { check(t, f, g) }) })
	}
}

func TestEditsSucceedAndChangeOneKey(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format.Format, g *generator) {
		d := g.document(t, f)
		for range 6 {
			key, value := g.name(), g.text()
			if entries := d.Entries(); len(entries) > 0 && g.IntN(5) > 0 {
				switch own := entries[g.IntN(len(entries))].Key; g.IntN(5) {
				case 0:
					key = own[:strings.LastIndex(own, ".")+1] + key + g.pick("", ".x", "[0]", "[0].x")
				case 1:
					if !strings.HasSuffix(own, "]") {
						key, value = own, deleted
					}
				default:
					key = own
				}
			}
			edited, err := checkEdit(t, d, key, value)
			if err != nil {
				t.Fatalf("editing %q to %q in %q: %v", key, value, d.Text(), err)
			}
			d = edited
		}
	})
}

func TestAnyKeyIsSetOrRefused(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format.Format, g *generator) {
		d := parse(t, f, "")
		for i := range 6 {
			key := g.pick(g.key(), g.key(), g.text())
			if edited, err := checkEdit(t, d, key, g.pick(g.text(), g.text(), deleted)); err == nil {
				d = edited
			}
			if _, err := d.Set(key, "x"); i == 0 && err != nil {
				t.Fatalf("the first key %q is refused: %v", key, err)
			}
		}
	})
}

func TestFromEntriesKeepsEveryEntry(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format.Format, g *generator) {
		var entries []format.Entry
		want := make(map[string]string)
		for range 8 {
			key := g.pick(g.key(), g.key(), g.text())
			if _, taken := want[key]; !taken {
				want[key] = g.text()
				entries = append(entries, format.Entry{Key: key, Value: want[key]})
			}
		}
		text, err := format.FromEntries(f, entries)
		if err != nil {
			t.Fatalf("%q: %v", entries, err)
		}
		if got := table(parse(t, f, text).Entries()); !maps.Equal(got, want) {
			t.Fatalf("%q reads %q, want %q", text, got, want)
		}
	})
}

// checkRenders renders a tree, and expects its values back: with their types, where the output has types.
func checkRenders(t *testing.T, n format.Node) {
	t.Helper()
	for _, f := range []format.Format{format.JSON, format.YAML, format.Properties} {
		text := render(t, n, format.Output(f))
		back := parse(t, f, text)
		if !maps.Equal(table(back.Entries()), table(n.Entries())) || f != format.Properties && asJSON(t, back.Tree()) != asJSON(t, n) {
			t.Fatalf("%s was rendered as %q", asJSON(t, n), text)
		}
	}
}

func TestRenderedTreesParseBack(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format.Format, g *generator) { checkRenders(t, g.document(t, f).Tree()) })
	eachSeed(t, seeds, func(g *generator) { checkRenders(t, parse(t, format.JSON, marshal(t, g.object(3, g.text))).Tree()) })
}

// mergeModel is the rule of merging for trees whose names have no dots.
func mergeModel(base, over map[string]any) {
	for name, value := range over {
		object, isObject := value.(map[string]any)
		switch earlier, wasObject := base[name].(map[string]any); {
		case value == nil:
			delete(base, name)
		case !isObject:
			base[name] = value
		default:
			if !wasObject {
				earlier = make(map[string]any)
			}
			mergeModel(earlier, object)
			base[name] = earlier
		}
	}
}

func TestMergeAgreesWithAModel(t *testing.T) {
	decode := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	eachSeed(t, 5*seeds, func(g *generator) {
		want := make(map[string]any)
		var texts []string
		for range 4 {
			object := g.object(3, func() string { return g.pick("a", "b") })
			texts = append(texts, "json|"+marshal(t, object))
			mergeModel(want, object)
		}
		if got := asJSON(t, merge(t, nil, texts...).Tree()); !reflect.DeepEqual(decode(got), decode(marshal(t, want))) {
			t.Fatalf("%s merge to %s, want %s", texts, got, marshal(t, want))
		}
	})
}

func TestMergedSpellingsLoseNothingUnexplained(t *testing.T) {
	eachSeed(t, 5*seeds, func(g *generator) {
		var texts []string
		for range 3 {
			flat := g.repeat(0, 5, "\n", func() string { return g.key() + "=" + g.name() })
			texts = append(texts, g.pick("properties|"+flat, "json|"+marshal(t, g.object(2, g.key))))
		}
		view := merge(t, nil, texts...)
		want := make(map[string]string)
		for _, origin := range view.Explain() {
			if !origin.Removed {
				want[origin.Key] = origin.Value
			}
		}
		if got := table(view.Tree().Entries()); !maps.Equal(got, want) {
			t.Fatalf("%q merge to %s, but are explained as %q", texts, asJSON(t, view.Tree()), want)
		}
		for key, value := range want {
			if n, ok := view.Tree().Lookup(key); !ok || n.Value() != value {
				t.Fatalf("%q is not found in %s", key, asJSON(t, view.Tree()))
			}
		}
		checkRenders(t, view.Tree())
	})
}
