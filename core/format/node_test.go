package format_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

func TestScalarsReadAlikeInEveryView(t *testing.T) {
	for text, want := range map[string]string{
		"on": `"on"`, "no": `"no"`, "0071": `"0071"`, "8812e9941": `"8812e9941"`, "123e45": `"123e45"`, "22:22": `"22:22"`,
		"0x1F": `"0x1F"`, "1_000": `"1_000"`, "+5": `"+5"`, ".5": `".5"`, ".inf": `".inf"`, "2024-03-05": `"2024-03-05"`,
		"2024-03-05 10:20:30.5": `"2024-03-05 10:20:30.5"`, "1.10": "1.10", "-0": "-0", "1.5e-7": "1.5e-7",
		"true": "true", "12345678901234567890123": "12345678901234567890123",
	} {
		n := parse(t, format.YAML, "v: "+text).Tree()
		got := []string{asJSON(t, n), render(t, n, format.AsYAML), render(t, n, format.AsProperties)}
		if want := []string{`{"v":` + want + "}", "v: " + want + "\n", "v=" + text + "\n"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTreeTellsHowScalarsWereWritten(t *testing.T) {
	var got []string
	for name, n := range parse(t, format.YAML, "a: on\nb: 'on'\nc: !!str on\nd: True\ne: ~\nf: |\n x\ng: [010]").Tree().Children() {
		text, plain := n.Plain()
		got = append(got, fmt.Sprintf("%s %s %q %q %v %d", name, n.Kind(), n.Value(), text, plain, countChildren(n)))
	}
	want := []string{
		`a string "on" "on" true 0`, `b string "on" "" false 0`, `c string "on" "" false 0`, `d boolean "true" "True" true 0`,
		`e null "" "~" true 0`, `f string "x\n" "" false 0`, `g list "" "" false 1`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLeaves(t *testing.T) {
	var got []string
	for key, n := range parse(t, format.YAML, "a: {b: [], c: [1, ~]}").Tree().Leaves() {
		got = append(got, key+" "+n.Kind().String())
	}
	if want := []string{"a.b list", "a.c[0] number", "a.c[1] null"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTreeFollowsEdits(t *testing.T) {
	first := parse(t, format.YAML, "a: {x: 1}\nb:\n  c: 1\n  d: x\n")
	d := first
	for _, entry := range [][2]string{{"b.c", "1234"}, {"b.d", "5"}, {"b.c", "no"}, {"b.e", "true"}} {
		var err error
		if d, err = checkEdit(t, d, entry[0], entry[1]); err != nil {
			t.Fatal(err)
		}
	}
	got, err := json.Marshal([]format.Node{first.Tree(), d.Tree()})
	if want := `[{"a":{"x":1},"b":{"c":1,"d":"x"}},{"a":{"x":1},"b":{"c":"no","d":"5","e":true}}]`; string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestADocumentIsSharedSafely(t *testing.T) {
	d := parse(t, format.YAML, "a:\n  b: 0\n")
	var users sync.WaitGroup
	for i := range 8 {
		users.Go(func() {
			edited, err := d.Set([]string{"a.b", "a.c"}[i%2], fmt.Sprint(i+1))
			if err != nil || len(format.Diff(d, edited)) != 1 || listed(d.Tree().Entries()) != "a.b=0" {
				t.Errorf("edit %d disturbed another, or %v", i, err)
			}
		})
	}
	users.Wait()
}

func TestLookup(t *testing.T) {
	root := merge(t, nil, "limits: {a.example: 5}\ndb: {host: h, l: [{x: 1}]}\ndb.port: 1\nlog: {app: I, app.db: D}\ne: {}").Tree()
	for key, want := range map[string]string{
		"limits.a.example": "5", "limits": `{"a.example":5}`, "limits.a": `{"example":5}`, "db": `{"host":"h","l":[{"x":1}],"port":1}`,
		"db.l[0]": `{"x":1}`, "db.l[0].x": "1", "log.app": `"I"`, "log.app.db": `"D"`, "e": "{}",
		"db.host.port": "", "db.l[1]": "", "db.l[00]": "", "d": "", "": "",
	} {
		got := ""
		if n, ok := root.Lookup(key); ok {
			got = asJSON(t, n)
		}
		if got != want {
			t.Errorf("Lookup(%q) = %s, want %s", key, got, want)
		}
	}
}

func TestRender(t *testing.T) {
	root := parse(t, format.YAML, "db: {host: 北京, max-idle: 5, l: [{x: a b}, []]}\n2fa: ~").Tree()
	for _, c := range []struct{ key, output, want string }{
		{"", "yml", "db:\n  host: 北京\n  max-idle: 5\n  l:\n    - x: a b\n    - []\n2fa: null\n"},
		{"", "properties", "db.host=\\u5317\\u4eac\ndb.max-idle=5\ndb.l[0].x=a b\n2fa=\n"},
		{"", "env", "DB_HOST='北京'\nDB_MAX_IDLE=5\nDB_L_0_X='a b'\n_2FA=\n"},
		{"db.l[0]", "properties", "x=a b\n"},
		{"db.l", "properties", "db.l[0].x=a b\n"},
		{"db.max-idle", "env", "DB_MAX_IDLE=5\n"},
		{"db.host", "yaml", "北京\n"},
	} {
		n := root
		if c.key != "" {
			n, _ = root.Lookup(c.key)
		}
		output, err := format.OutputNamed(c.output)
		if err != nil {
			t.Fatal(err)
		}
		if got := render(t, n, output); got != c.want {
			t.Errorf("%q as %s is %q, want %q", c.key, c.output, got, c.want)
		}
	}
	_, err := format.OutputNamed("toml")
	_ = wantError(t, err, "json, yaml, properties, env, dotenv or docker")
}

func TestEnvRefusesWhatItWouldLose(t *testing.T) {
	for text, want := range map[string]string{
		"db.host: a\ndb_host: b": `"db.host" and "db_host" are both the variable DB_HOST`,
		"城市: x":                  "ASCII",
		`a: "hunter2\0"`:         "zero byte",
	} {
		_, err := parse(t, format.YAML, text).Tree().Render(format.AsEnv)
		_ = wantError(t, err, want)
	}
}

func TestAShellReadsEnvBack(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("sh is not installed")
	}
	values := []string{"", "a b", "it's", "$(echo x)", "`echo x`", "$HOME", "~", "a:~", "x\ny\n", `\`, "*", "a;echo x", "#", `"`, "北京"}
	var entries []format.Entry
	script := ""
	for i, value := range values {
		entries = append(entries, format.Entry{Key: fmt.Sprintf("v;$(k)%d", i), Value: value})
		script += fmt.Sprintf("printf '%%s|' \"$V___K_%d\"\n", i)
	}
	text, err := format.FromEntries(format.Properties, entries)
	if err != nil {
		t.Fatal(err)
	}
	got, err := exec.Command(shell, "-euc", render(t, parse(t, format.Properties, text).Tree(), format.AsEnv)+script).CombinedOutput()
	if want := strings.Join(values, "|") + "|"; string(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
