package format_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

func TestJSONWithCommentsAndLastCommas(t *testing.T) {
	testReads(t, format.JSON, []readCase{
		{"as .NET writes it", "\ufeff{\r\n  // local\r\n  \"A\": 1,\r\n}", "A=1"},
		{"everywhere", "/* a */ {\"u\" /* b */ : /**/ \"http://h/*\" // c\n, \"l\": [1, /* d\n */ ],} // e", "u=http://h/*|l[0]=1"},
		{"alone", "// nothing", ""},
	})
	testFaults(t, format.JSON, []faultCase{
		{"an open comment", "{\n/* hunter2", 2, "never closed"},
		{"two commas", "[1,,]", 1, "expected a value"},
		{"a comma alone", "{,}", 1, "expected a key"},
	})
	testEdits(t, format.JSON, []editCase{
		{"replace", "{\n  // local\n  \"A\": 1,\n}", "A", "2", "{\n  // local\n  \"A\": 2,\n}"},
		{"add after a last comma", "{\n  \"A\": 1, // one\n}", "B", "2", "{\n  \"A\": 1, // one\n  \"B\": 2,\n}"},
		{"add after a comment", "{\n  \"A\": 1 /* one */\n}", "B", "2", "{\n  \"A\": 1, /* one */\n  \"B\": 2\n}"},
		{"add beside a comment alone", "{\n  // none yet\n}", "B", "2", "{\n  // none yet\n  \"B\": 2\n}"},
		{"delete the only key", "{\n  // local\n  \"A\": 1,\n}", "A", deleted, "{\n  // local\n}"},
		{"delete the last", "{\n  \"A\": 1, // one\n  \"B\": 2\n}", "B", deleted, "{\n  \"A\": 1 // one\n}"},
	})
}

func TestWhatOnlyYAML12Allows(t *testing.T) {
	testReads(t, format.YAML, []readCase{
		{"a question mark", "cb: [http://h/p?a=1, 'Q?']", "cb[0]=http://h/p?a=1|cb[1]=Q?"},
		{"a leading colon", "allow: [::1, ::2]\nm: {ip: ::3}\ns: a, :b", "allow[0]=::1|allow[1]=::2|m.ip=::3|s=a, :b"},
		{"a line of tabs", "a:\n\t\n  b: 1\n  \t\r\n\t# note\nc: [1]", "a.b=1|c[0]=1"},
		{"a tab that is text", "a:\n\t\n  b: |\n    x\n    \t\n    y\n", "a.b=x\n\t\ny\n"},
		{"a dot in an anchor", "a: &db.main {h: 1}\nb: *db.main\nc: x *y.z &w/v", "a.h=1|b.h=1|c=x *y.z &w/v"},
	})
	testEdits(t, format.YAML, []editCase{
		{"beside them", "a: &db.main 1\n\t\nl: [::1, h?a]\n", "l[1]", "x", "a: &db.main 1\n\t\nl: [::1, x]\n"},
	})
	testFaults(t, format.YAML, []faultCase{{"an anchor beyond ASCII", "a: &主 1", 1, "name an anchor with ASCII"}})
}

func TestYAMLKeepsTags(t *testing.T) {
	const rules = "rules:\n  - !SHARDING\n    n: 1\n"
	testReads(t, format.YAML, []readCase{{"a map's", rules, "rules[0].n=1"}, {"a scalar's", "a: !Ref b", "a=b"}})
	testFaults(t, format.YAML, []faultCase{{"a password", "p: !hunter2", 1, "put it in quotes"}})
	testEdits(t, format.YAML, []editCase{
		{"within", rules, "rules[0].n", "2", "rules:\n  - !SHARDING\n    n: 2\n"},
		{"beside", rules, "rules[0].m", "2", rules + "    m: 2\n"},
		{"the last key", rules, "rules[0].n", deleted, "rules:\n  - !SHARDING {}\n"},
		{"a scalar", "a: !Ref b\n", "a", "c d", "a: !Ref c d\n"},
		{"an alias", "a: &x !Ref b\nc: *x\n", "c", "d", "a: &x !Ref b\nc: !Ref d\n"},
	})
	for want, layers := range map[string][]string{
		"rules:\n  - !SHARDING\n    \"n\": 1\na: 1":          {rules, "a: 1"},
		"m: !T\n  a: 2\ns: plain":                            {"m: !T {a: 1}\ns: !Ref x", "m: {a: 2}\ns: plain"},
		"l:\n  - a: 1":                                       {"l: [!T {a: 1}]", "l: [{a: 1}]"},
		"a: !!app.Type 5\nb: !<tag:x%2C1:y> []\nc: !a%20b z": {"a: !!app.Type 5\nb: !<tag:x,1:y> []\nc: !a%20b z"},
	} {
		if got := viewOf(t, "", format.AsYAML, layers...); got != want {
			t.Errorf("%q: got %q, want %q", layers, got, want)
		}
	}
}

func TestAViewRendersAlikeFromItsJSON(t *testing.T) {
	inputs := []format.Input{
		{Document: parse(t, format.YAML, "db: {pool: !Size {max: 1}}\nhttp_proxy: a")},
		{Document: parse(t, format.Dotenv, "http_proxy=b\nMixed.case=c")},
	}
	view, err := format.Merge(inputs, nil)
	if err != nil {
		t.Fatal(err)
	}
	values, _ := view.Tree().MarshalJSON()
	annotations, _ := json.Marshal(view.Tree().Annotations())
	root, err := format.FromJSON(values, annotations)
	if err != nil {
		t.Fatal(err)
	}
	db, _ := root.Lookup("db")
	if got, _ := db.Render(format.AsYAML); got != "pool: !Size\n  max: 1\n" {
		t.Errorf("the subtree is %q", got)
	}
	if got, _ := root.Render(format.AsDocker); got != "DB_POOL_MAX=1\nhttp_proxy=b\nMixed.case=c\n" {
		t.Errorf("the variables are %q", got)
	}
	_, err = root.Render(format.AsEnv)
	_ = wantError(t, err, `cannot hold a variable named "Mixed.case"`)
}

func TestDotNetNames(t *testing.T) {
	d := parse(t, format.JSON, `{"Logging": {"LogLevel": {"Microsoft.Hosting": "Debug"}}, "Hosts": [{"Url": "a"}], "A:B": 1}`)
	got, err := d.Tree().WithNaming(format.DotNet).Render(format.AsDocker)
	if want := "Logging__LogLevel__Microsoft.Hosting=Debug\nHosts__0__Url=a\nA__B=1\n"; got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestACipherWarns(t *testing.T) {
	plain := parse(t, format.Properties, "a=1\npassword=x")
	edited, err := plain.Set("password", "{cipher}hunter2")
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(edited.WarningsSince(plain), "|"); !strings.Contains(got, "line 2") || !strings.Contains(got, "only a client with the key") || strings.Contains(got, "hunter2") {
		t.Errorf("the warnings are %q", got)
	}
	if again, _ := edited.Delete("a"); len(again.WarningsSince(edited)) > 0 {
		t.Error("an edit of another key warns again")
	}
}
