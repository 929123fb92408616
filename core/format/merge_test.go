package format_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

// merge takes texts that are YAML, or start with a format and a bar. The inputs are named by their index.
func merge(t *testing.T, profiles []string, texts ...string) *format.Merged {
	t.Helper()
	var inputs []format.Input
	for i, text := range texts {
		name, rest, _ := strings.Cut(text, "|")
		f, err := format.Named(name)
		if err != nil {
			f, rest = format.YAML, text
		}
		inputs = append(inputs, format.Input{Name: fmt.Sprint(i), Document: parse(t, f, rest)})
	}
	view, err := format.Merge(inputs, profiles)
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func render(t testing.TB, n format.Node, o format.Output) string {
	t.Helper()
	text, err := n.Render(o)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func asJSON(t testing.TB, n format.Node) string {
	t.Helper()
	return strings.TrimSuffix(render(t, n, format.AsJSON), "\n")
}

func TestMerge(t *testing.T) {
	const base, prod = "{db: {host: h1, port: 5432}, tags: [a, b], debug: true}", "{db: {host: h2}, tags: [c], debug: null}"
	for _, c := range []struct {
		name  string
		texts []string
		want  string
	}{
		{"nothing", nil, `{}`},
		{"the later wins", []string{base, prod}, `{"db":{"host":"h2","port":5432},"tags":["c"]}`},
		{"the other way round", []string{prod, base}, `{"db":{"host":"h1","port":5432},"tags":["a","b"],"debug":true}`},
		{"a value replaces a map", []string{base, "db: none"}, `{"db":"none","tags":["a","b"],"debug":true}`},
		{"a map replaces a value or a list", []string{"a: 1\nb: [1]\nc: 1", "a: {x: 1}\nb: {x: 1}"}, `{"a":{"x":1},"b":{"x":1},"c":1}`},
		{"what was replaced does not return", []string{"a: {x: 1}", "a: 1", "a: {y: 1}"}, `{"a":{"y":1}}`},
		{"an empty map changes nothing", []string{"a: {x: 1}", "a: {}"}, `{"a":{"x":1}}`},
		{"an empty list replaces", []string{"a: [1]", "a: []"}, `{"a":[]}`},
		{"items do not merge", []string{"l: [{a: 1, b: 1}]", "l: [{b: 2}]"}, `{"l":[{"b":2}]}`},
		{"null deletes a subtree", []string{"a: {x: 1}\na.y: 2\nb: {x: 1}", "a: null\nb: {x: ~}"}, `{"b":{}}`},
		{"null stays in a list", []string{"l: [1, null, {a: null}]"}, `{"l":[1,null,{"a":null}]}`},
		{"types", []string{"a: []\nb: {}\nd: \"\"\ne: [{f: [1, 2]}]"}, `{"a":[],"b":{},"d":"","e":[{"f":[1,2]}]}`},
		{"a name keeps its dot", []string{`limits: {"a.example": 5}`}, `{"limits":{"a.example":5}}`},
		{"dotted over nested", []string{"db: {host: a, port: 1}", "db.host: b"}, `{"db":{"host":"b","port":1}}`},
		{"nested over dotted", []string{"db.host: a", "db: {host: b, port: 1}"}, `{"db":{"host":"b","port":1}}`},
		{"a dotted null", []string{"db: {host: a, port: 1}", "db.host: null"}, `{"db":{"port":1}}`},
		{"a dotted list", []string{"a.l: [1, 2]", "a: {l: [3]}"}, `{"a":{"l":[3]}}`},
		{"parts", []string{"a: 1\n---\nb: 2\nc: ~", "c: 3"}, `{"a":1,"b":2,"c":3}`},
		{"a list alone", []string{"[1, null]"}, `[1,null]`},
		{"every format", []string{"a: {y: 1}", `json|{"a": {"j": 1}}`, "toml|a.t = 1", "hocon|a { h = 1, y = null }", "properties|a.p=1"},
			`{"a":{"j":1,"t":1,"h":1,"p":"1"}}`},

		{"an empty value is a value", []string{"properties|suffix=x", "properties|suffix="}, `{"suffix":""}`},
		{"a key under a key", []string{"properties|log.app=INFO\nlog.app.db=DEBUG"}, `{"log":{"app":"INFO","app.db":"DEBUG"}}`},
		{"a key over a key", []string{"properties|log.app.db=DEBUG\nlog.app=INFO"}, `{"log":{"app.db":"DEBUG","app":"INFO"}}`},
		{"a key under a key, later", []string{"properties|log.app=INFO", "properties|log.app.db=DEBUG"}, `{"log":{"app":"INFO","app.db":"DEBUG"}}`},
		{"a key over a key, later", []string{"properties|log.app.db=DEBUG", "properties|log.app=INFO"}, `{"log":{"app.db":"DEBUG","app":"INFO"}}`},
		{"a key under a key, in YAML", []string{"log: {app.db: DEBUG}", "log: {app: INFO}"}, `{"log":{"app.db":"DEBUG","app":"INFO"}}`},
		{"null spares a key beside its own", []string{"properties|log.app=INFO\nlog.app.db=DEBUG", "log: {app: ~}"}, `{"log":{"app":{"db":"DEBUG"}}}`},
		{"what null deleted does not uncover an older value", []string{"properties|a=1\na.b=old", "properties|a.b=new", "a: ~"}, `{}`},
		{"a flat key spares a map", []string{"db: {host: h}", "properties|db=x"}, `{"db.host":"h","db":"x"}`},
		{"a flat key replaces one item", []string{"l: [a, b]", "properties|l[0]=x\nl[2]=z"}, `{"l":["x","b","z"]}`},
		{"a flat key takes the type and spelling", []string{"m: {a.b: 1, c: true, d: 1}", "properties|m.a.b=2\nm.c=false\nm.d=x"}, `{"m":{"a.b":2,"c":false,"d":"x"}}`},
		{"a list replaces flat items", []string{"properties|l[0]=a\nl[1]=b", "l: [c]"}, `{"l":["c"]}`},
		{"a value replaces flat keys", []string{"properties|db.host=h", "db: none"}, `{"db":"none"}`},
		{"items in any order", []string{"properties|z=1\nl[1]=b\nl[0].x=a\nl[3]=d"}, `{"z":"1","l":[{"x":"a"},"b"],"l[3]":"d"}`},
	} {
		if got := asJSON(t, merge(t, nil, c.texts...).Tree()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestPartsWaitForTheirProfiles(t *testing.T) {
	text := "a: base\n---\nspring:\n  config:\n    activate:\n      on-profile: prod\na: prod\n" +
		"---\n" + onProfile + ": [dev, test]\na: dev\n---\n" + onProfile + ": '!prod & (eu | us)'\nb: 1\n"
	for profiles, want := range map[string]string{
		"": `{"a":"base"}`, "prod": `{"a":"prod"}`, "test prod": `{"a":"dev"}`, "eu": `{"a":"base","b":1}`, "eu prod": `{"a":"prod"}`,
	} {
		if got := asJSON(t, merge(t, strings.Fields(profiles), text).Tree()); got != want {
			t.Errorf("merging for %q gives %s, want %s", profiles, got, want)
		}
		if got := asJSON(t, parse(t, format.YAML, text).For(strings.Fields(profiles)).Tree()); got != want {
			t.Errorf("the tree for %q is %s, want %s", profiles, got, want)
		}
	}
}

func TestMergeRefusesWhatHasNoKeys(t *testing.T) {
	keys := format.Input{Name: "base", Document: parse(t, format.YAML, "a: 1")}
	_, err := format.Merge([]format.Input{keys, {Name: "notes", Document: parse(t, format.Text, "x")}}, nil)
	_ = wantError(t, err, "notes is plain text")
	_, err = format.Merge([]format.Input{keys, {Name: "rules", Document: parse(t, format.JSON, "[1]")}}, nil)
	_ = wantError(t, err, "rules is a list")
}

func TestExplain(t *testing.T) {
	got := merge(t, nil, "a: 1\nb: 1\nl: [x, y]\nc: 1", "properties|a=2", "a: 3\nb: null\nl: [z]").Explain()
	want := []format.Origin{
		{Key: "a", Input: "2", Value: "3", Overrode: []format.Override{{Input: "0", Value: "1"}, {Input: "1", Value: "2"}}},
		{Key: "b", Input: "2", Removed: true, Overrode: []format.Override{{Input: "0", Value: "1"}}},
		{Key: "l[0]", Input: "2", Value: "z", Overrode: []format.Override{{Input: "0", Value: "x"}}},
		{Key: "l[1]", Input: "2", Removed: true, Overrode: []format.Override{{Input: "0", Value: "y"}}},
		{Key: "c", Input: "0", Value: "1"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDiff(t *testing.T) {
	before := parse(t, format.YAML, "ver: 1.10\nsame: x\ngone: 1")
	after := parse(t, format.Properties, "new=\nsame=x\nver=1.1")
	for _, c := range []struct {
		before, after *format.Document
		want          string
	}{
		{before, after, "[{added new  } {changed ver 1.10 1.1} {removed gone 1 }]"},
		{before, before, "[]"},
		{nil, parse(t, format.YAML, "a: 1"), "[{added a  1}]"},
		{parse(t, format.YAML, "a: 1"), nil, "[{removed a 1 }]"},
	} {
		if got := fmt.Sprint(format.Diff(c.before, c.after)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
