package format_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

var propertiesReads = []readCase{
	{"unicode escapes", `a=\u5317\u4eac` + "\n" + `b=\ud83d\ude80`, "a=北京|b=🚀"},
	{"escapes", `dir=C:\\new` + "\n" + `msg=x\ny\q`, "dir=C:\\new|msg=x\nyq"},
	{"separators in values", "dsn = db://h:1/x?a=1&b=2\npad=QQ==", "dsn=db://h:1/x?a=1&b=2|pad=QQ=="},
	{"every separator", "a:1\nb 2\nc\t=\t3 \nd\ne = = 5", "a=1|b=2|c=3 |d=|e== 5"},
	{"escaped key", `a\ b\:c\=d=1`, "a b:c=d=1"},
	{"continued lines", "a=1,\\\n   2,\\\r\n\t#3\nb\\\n c=4\\", "a=1,2,#3|bc=4"},
	{"comments do not continue", "# x\\\na=1\n  ! y\nb=2 # kept", "a=1|b=2 # kept"},
	{"old Mac line ends", "a=1\rb=2\r", "a=1|b=2"},
	{"byte-order mark", "\ufeffport=1", "port=1"},
	{"no expansion", "dir=${HOME}", "dir=${HOME}"},
	{"a key under a key", "log.app=INFO\nlog.app.db=DEBUG", "log.app=INFO|log.app.db=DEBUG"},
	{"the last one wins", "a=1\nb=2\na=3", "a=3|b=2"},
}

func TestPropertiesReading(t *testing.T) { testReads(t, format.Properties, propertiesReads) }

func TestPropertiesFaults(t *testing.T) {
	testFaults(t, format.Properties, []faultCase{
		{"short escape", "a=1\nc=\\u12", 2, "four hexadecimal digits"},
		{"Windows path", "a=1\r\n\r\nc=C:\\users\\hunter2", 3, `write \\`},
		{"lone surrogate", `a=\ud83d!`, 1, "pair"},
		{"deep key", "\n" + strings.Repeat("a.", 100) + "a=1", 2, "100 levels"},
	})
}

func TestRepeatedKeyWarns(t *testing.T) {
	warnings, err := format.Check(format.Properties, "a=1\nb=2\na=3\n")
	if want := []string{`the key "a" is on line 1 and again on line 3; the last one wins`}; err != nil || !slices.Equal(warnings, want) {
		t.Errorf("got %q, %v", warnings, err)
	}
	if got := parse(t, format.Properties, strings.Repeat("a=1\n", 1000)).Warnings(); len(got) != 21 {
		t.Errorf("got %d warnings, want 20 and a note", len(got))
	}
}

func TestTrailingSpaceWarns(t *testing.T) {
	d := parse(t, format.Properties, "a = \nb=x\\ \nc=x \n")
	if got := d.Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], "line 3: the value ends in a space") {
		t.Errorf("got %q", got)
	}
	if d, err := d.Set("c", "y "); err != nil || len(d.Warnings()) != 0 {
		t.Errorf("a space that was asked for still warns, or %v", err)
	}
}

var propertiesEdits = []editCase{
	{"value alone", "# c\ndir=C:\\\\new\n a = 1\nmsg=x\\ny\n", "a", "2", "# c\ndir=C:\\\\new\n a = 2\nmsg=x\\ny\n"},
	{"escapes", "a=1\n", "a", " 北\\\n", "a=\\ 北\\\\\\n\n"},
	{"continued value", "a=1,\\\n  2\nb=3\n", "a", "x", "a=x\nb=3\n"},
	{"key alone", "a\nb=1\n", "a", "x", "a=x\nb=1\n"},
	{"blank separator", "a 1\n", "a", ":x", "a =:x\n"},
	{"dangling backslash", "a=\\", "a", "n", "a=n"},
	{"both lines", "a=1\nb=2\na=3\n", "a", "3", "a=3\nb=2\na=3\n"},
	{"add", "a = 1\n", "b c", "2", "a = 1\nb\\ c = 2\n"},
	{"add without a final break", "z=0\na=1", "b", "2", "z=0\na=1\nb=2"},
	{"add after a backslash", "a=1\\\n", "b", "2", "a=1\\\n\nb=2\n"},
	{"add a parent", "a.b=1\n", "a", "2", "a.b=1\na=2\n"},
	{"delete", "# c\na=1,\\\n 2\nb=3\n", "a", deleted, "# c\nb=3\n"},
	{"delete both lines", "a=1\nb=2\na=3", "a", deleted, "b=2\n"},
	{"delete an index", "l[0]=1\nl[1]=2\n", "l[0]", deleted, "l[1]=2\n"},
}

func TestPropertiesEdits(t *testing.T) { testEdits(t, format.Properties, propertiesEdits) }

func TestTextMeantForSomethingElseWarns(t *testing.T) {
	for text, want := range map[string]string{
		`dir=C:\temp\new`: `line 1: the value of "dir" now holds a tab and a newline`,
		`dir=C:\data`:     "has lost a backslash",
		"export A=1":      "remove the word export",
		"a=1\r\n<<<<<<< HEAD\r\nb=1\r\n=======\r\nc=2\r\n>>>>>>> topic\r\n":           "line 2: a merge conflict",
		`dir=C:\\temp` + "\nmsg=x\\ny\nexport=yes\nart=<<<<<<< x\n=======\n>>>>>>> x": "",
	} {
		if got := strings.Join(parse(t, format.Properties, text).Warnings(), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
