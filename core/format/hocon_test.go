package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

var hoconReads = []readCase{
	{"blocks and comments", "# 说明\nstore {\n  mode = \"file\" // why\n  file.dir: 北京\n}", "store.mode=file|store.file.dir=北京"},
	{"byte-order mark", "\ufeffport=1", "port=1"},
	{"JSON", `{"a": [1, {"b": null}], "c": "\u5317\/"}`, "a[0]=1|a[1].b=|c=北/"},
	{"commas and lines", "a = [1\n2,\n3\n,4,]\nb\n=\n5, c {}", "a[0]=1|a[1]=2|a[2]=3|a[3]=4|b=5"},
	{"words join", "a = 10 s  \"x\"true null \nb = 0071\nc = 1.10\nd = 1e+5", "a=10 s  xtrue null|b=0071|c=1.10|d=1e+5"},
	{"keys", "a b.\"c.d\" = 1\n3.14 = 2\n\"include\" = 3\nincludes = 4", "a b.c.d=1|3.14=2|include=3|includes=4"},
	{"triple quotes", "a = \"\"\"x\\n\n\"y\"\"\"\"", "a=x\\n\n\"y\""},
	{"objects merge", "a { x = 1, y = 1 }\na.y = 2\na { z = 3 }", "a.x=1|a.y=2|a.z=3"},
	{"a value stops a merge", "a { x = 1 }\na = null\na { y = 2 }", "a.y=2"},
	{"lists and objects join", "a = [1] [2]\nb = {x = 1} {y = 2}", "a[0]=1|a[1]=2|b.x=1|b.y=2"},
	{"substitutions look forward", "url = \"db://\"${db.host}\":\"${db.port}\ndb { host = h, port = 1 }\ndb.port = 2", "url=db://h:2|db.host=h|db.port=2"},
	{"into the same object", "a { x = 1, y = ${a.x} }", "a.x=1|a.y=1"},
	{"inheritance", "base { x = 1, l = [1] }\nb = ${base} { y = ${b.x}, l += 2 }", "base.x=1|base.l[0]=1|b.x=1|b.l[0]=1|b.l[1]=2|b.y=1"},
	{"self-reference", "p = a\np = ${p}/b\np = ${p}/c\nl += 1\nl += 2", "p=a/b/c|l[0]=1|l[1]=2"},
	{"the environment is not read", "a = 1\na = ${?PATH}\nb = ${?PATH}\nc = [${?PATH}]\nd = x${?PATH}", "a=1|d=x"},
	{"quoted text is not substituted", `dir = "${HOME:/tmp}/x"`, "dir=${HOME:/tmp}/x"},
	{"a hidden substitution", "a = ${nowhere}\na = 1", "a=1"},
	{"an object that extends itself often", "a { x = 1 }\n" + strings.Repeat("a = ${a} { y = 2 }\n", 60), "a.x=1|a.y=2"},
}

func TestHOCONReading(t *testing.T) { testReads(t, format.HOCON, hoconReads) }

func TestHOCONFaults(t *testing.T) {
	bomb := func(first, next string) string {
		text := "a0 = " + first
		for i := 1; i < 40; i++ {
			text += fmt.Sprintf(", a%d = ", i) + strings.ReplaceAll(next, "@", fmt.Sprintf("${a%d}", i-1))
		}
		return text
	}
	var chain strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&chain, "a%d = ${a%d}, ", i, i+1)
	}
	testFaults(t, format.HOCON, []faultCase{
		{"include", "a = 1\nb { include \"other.conf\" }", 2, "include is not supported"},
		{"include of a URL", "include required(url(\"x\"))", 1, "include is not supported"},
		{"open brace", "a = 1\nb {\n c = 2\n", 2, "never closed"},
		{"open list", "a = [1,\n2", 1, "never closed"},
		{"open quotes", "a = 1\nb = \"hunter2\nc = 3", 2, "not closed"},
		{"open triple quotes", "a = \"\"\"x\n", 1, "never closed"},
		{"stray brace", "a = 1\n}\nb = 2", 2, "brackets"},
		{"text after the root", "{a = 1}\nb = 2", 2, "end of the document"},
		{"address without quotes", "a = 1\nb = hunter2:80", 2, "double quotes"},
		{"no value", "a = 1\nb\n", 2, "no value"},
		{"two commas", "a = [1,,2]", 1, "commas"},
		{"empty name", "a..b = 1", 1, "dot"},
		{"environment", "a = 1\nb = ${PATH}", 2, "environment is never read"},
		{"default", "dir = ${HOME:/tmp}/x", 1, "double quotes"},
		{"cycle", "a = ${b}\nb = ${a}", 2, "depends on it"},
		{"inside itself", "a {\n b = ${a} }", 2, "cycle"},
		{"unlike pieces", "a = 1\na += 2", 2, "cannot be joined"},
		{"unlike pieces that are hidden", "a = [1] x\na = 2", 1, "cannot be joined"},
		{"old Mac line ends", "# c\ra = 1\r", 1, "line ends"},
		{"text bomb", bomb("xxxxxxxx", "@@"), 1, "expands"},
		{"list bomb", bomb("[1]", "@ @"), 1, "expands"},
		{"nested list bomb", bomb("[1]", "[@, @]"), 1, "expands"},
		{"object bomb", bomb("{k = 1}", "{x = @ {k = 1}, y = @ {k = 2}}"), 1, "expands"},
		{"long chain", chain.String(), 1, "depend on one another"},
		{"deep", strings.Repeat("a {", 20000), 1, "100 levels"},
		{"deep list", "a = " + strings.Repeat("[", 20000), 1, "100 levels"},
		{"deep key", strings.Repeat("a.", 100) + "a = 1", 1, "100 levels"},
	})
}

var hoconEdits = []editCase{
	{"value alone", "# c\na {\n  b  = 1 // why\n}\n", "a.b", "2", "# c\na {\n  b  = 2 // why\n}\n"},
	{"a string stays one", "a = \"x\"\n", "a", "5", "a = \"5\"\n"},
	{"a word stays bare", "a = file\n", "a", "db", "a = db\n"},
	{"special characters", "a = file\n", "a", "${x}:1", "a = \"${x}:1\"\n"},
	{"joined words", "a = 10 s # c\n", "a", "5 s", "a = \"5 s\" # c\n"},
	{"the last definition", "a.b = 1\na { b = 2 }\n", "a.b", "3", "a.b = 1\na { b = 3 }\n"},
	{"an item", "l = [1] [2]\nl += 3\n", "l[2]", "4", "l = [1] [2]\nl += 4\n"},
	{"a substitution", "a = 1\nb = ${a}\n", "b", "2", "a = 1\nb = 2\n"},
	{"a substituted key", "a = 1\nb = ${a}\n", "a", "2", refused + `"b" would change`},
	{"inherited", "a { x = 1 }\nb = ${a}\n", "b.x", "2", "a { x = 1 }\nb = ${a}\nb.x = 2\n"},
	{"inherited item", "a = [1, 2]\nb = ${a}\n", "b[0]", "3", "a = [1, 2]\nb = ${a}\nb = [3, 2]\n"},
	{"add in a block", "a {\n    b = 1 # c\n}\n", "a.c.d", "true", "a {\n    b = 1 # c\n    c.d = true\n}\n"},
	{"add in a line", "a { b = 1 }\n", "a.c", "x", "a { b = 1, c = \"x\" }\n"},
	{"add in an empty block", "a {\n  # c\n}\n", "a.b", "1", "a {\n  # c\n  b = 1\n}\n"},
	{"add beside a dotted key", "x {\n  a.b = 1\n}\n", "x.a.c", "2", "x {\n  a.b = 1\n  a.c = 2\n}\n"},
	{"add beside a value", "a = 1\n", "a.b", "2", "a = 1\n\"a.b\" = 2\n"},
	{"add under null", "a = null\n", "a.b", "2", "a = {b = 2}\n"},
	{"add an item", "l = [1]\n", "l[1]", "2", "l = [1, 2]\n"},
	{"add after +=", "l += 1\n", "l[1]", "2", "l += 1\nl += 2\n"},
	{"add include", "{\n  a = 1,\n}\n", "include", "2", "{\n  a = 1,\n  \"include\" = 2,\n}\n"},
	{"delete", "a {\n  b = 1 # c\n  c = 2\n}\n", "a.b", deleted, "a {\n  c = 2\n}\n"},
	{"delete every definition", "a.b = 1\na { c = 3, b = 2 }\n", "a.b", deleted, "a { c = 3 }\n"},
	{"delete what hides a value", "a = 1\na.b = 2\n", "a.b", deleted, "a = 1\na {}\n"},
	{"delete +=", "l = [1]\nl += 2\n", "l[1]", deleted, "l = [1]\n"},
	{"delete inherited", "a { x = 1 }\nb = ${a}\n", "b.x", deleted, refused + "substitution"},
	{"delete a substituted key", "a = 1\nb = ${a}\n", "a", deleted, refused + "invalid"},
}

func TestHOCONEdits(t *testing.T) { testEdits(t, format.HOCON, hoconEdits) }
