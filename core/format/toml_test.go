package format_test

import (
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

var tomlReads = []readCase{
	{"tables", "# 说明\nz = '北京'\n[a.b]\nc = 1\n[a]\nd.e = true", "z=北京|a.b.c=1|a.d.e=true"},
	{"byte-order mark", "\ufeffport=1", "port=1"},
	{"numbers", "a = 0x1F\nb = +1_000\nc = 1.10\nd = -inf\ne = 1e3", "a=31|b=1000|c=1.10|d=-inf|e=1e3"},
	{"dates keep their text", "a = 2024-03-05 10:20:30Z\nb = 07:30:00", "a=2024-03-05 10:20:30Z|b=07:30:00"},
	{"strings", "a = \"\\u5317\\n\"\nb = '''\r\nx\r\ny'''", "a=北\n|b=x\ny"},
	{"lists", "l = [ # c\n [1], {a.b = 2},\n]\n[[t]]\nx = 1\n[t.s]\ny = 2\n[[t]]\nx = 3", "l[0][0]=1|l[1].a.b=2|t[0].x=1|t[0].s.y=2|t[1].x=3"},
}

func TestTOMLReading(t *testing.T) { testReads(t, format.TOML, tomlReads) }

func TestTOMLFaults(t *testing.T) {
	testFaults(t, format.TOML, []faultCase{
		{"duplicate", "ttl = 1\nx = 2\nttl = 3", 3, `"ttl" is on line 1 and again on line 3`},
		{"table twice", "[a]\n[b]\n[a]", 3, "line 1 and again on line 3"},
		{"header over dotted keys", "a.b = 1\n[a]", 2, "one place"},
		{"extending an inline table", "a = {}\na.b = 1", 2, "one place"},
		{"extending a list", "a = []\n[[a]]", 2, "one place"},
		{"bare word", "a = 1\nb = hunter2", 2, "in quotes"},
		{"no value", "a = 1\nb =", 2, "expected value"},
		{"bad date", "a = 2024-02-30", 1, "valid date"},
		{"huge integer", "a = 9223372036854775808", 1, "64 bits"},
		{"deep", "a = " + strings.Repeat("[", 200) + strings.Repeat("]", 200), 1, "100 levels"},
		{"deep header", "[" + strings.Repeat("a.", 200) + "a]", 1, "100 levels"},
	})
}

var tomlEdits = []editCase{
	{"value alone", "# c\n[a]\nb  = 1 # why\n", "a.b", "2", "# c\n[a]\nb  = 2 # why\n"},
	{"single quotes", "a = 'x'\n", "a", `C:\5`, "a = 'C:\\5'\n"},
	{"several lines", "a = \"\"\"\nx\n\"\"\" # c\n", "a", "y\n", "a = \"y\\n\" # c\n"},
	{"a date stays one", "a = 2024-03-05\n", "a", "2025-01-01", "a = 2025-01-01\n"},
	{"infinity gives way", "a = inf\n", "a", "1.5", "a = 1.5\n"},
	{"a number too large", "a = 1\n", "a", "99999999999999999999", "a = \"99999999999999999999\"\n"},
	{"inline", "a = { b = [1, 2] }\n", "a.b[1]", "x", "a = { b = [1, \"x\"] }\n"},
	{"add in a table", "[a]\n  b = 1 # c\n\n[z]\n", "a.c.d", "2", "[a]\n  b = 1 # c\n  c.d = 2\n\n[z]\n"},
	{"add in an empty table", "[a] # c\n[z]\n", "a.b", "1", "[a] # c\nb = 1\n[z]\n"},
	{"add at the top", "# top\n\n# about a\n[a]\n", "b", "1", "# top\n\nb = 1\n\n# about a\n[a]\n"},
	{"add in an implied table", "x = 1\n[a.b]\n", "a.c", "1", "x = 1\n[a]\nc = 1\n\n[a.b]\n"},
	{"add beside a dotted key", "a.b = 1\nz = 2\n", "a.c", "3", "a.b = 1\na.c = 3\nz = 2\n"},
	{"add inline", "a = {b.c = 1}\n", "a.b.d", "2", "a = {b.c = 1, b.d = 2}\n"},
	{"add an item", "l = [\n  1,\n]\n", "l[1]", "2", "l = [\n  1,\n  2,\n]\n"},
	{"add a table", "[[t]]\nx = 1\n[t.s]\ny = 2\n[z]\n", "t[1].x", "3", "[[t]]\nx = 1\n[t.s]\ny = 2\n\n[[t]]\nx = 3\n[z]\n"},
	{"add a value among tables", "[[t]]\n", "t[1]", "3", refused + "are tables"},
	{"delete", "[a]\nb = 1 # c\nc = 2\n", "a.b", deleted, "[a]\nc = 2\n"},
	{"delete inline", "a = {b.c = 1, d = 2}\n", "a.b.c", deleted, "a = {d = 2}\n"},
	{"delete an empty table", "[a]\n[z]\n", "a", deleted, "[z]\n"},
}

func TestTOMLEdits(t *testing.T) { testEdits(t, format.TOML, tomlEdits) }
