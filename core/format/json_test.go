package format_test

import (
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

var jsonReads = []readCase{
	{"order and scripts", `{"z": "北京", "a": {"m": "\ud83d\ude80\/"}}`, "z=北京|a.m=🚀/"},
	{"byte-order mark", "\ufeff{\"port\": 1}", "port=1"},
	{"exact numbers", `{"a": 12345678901234567890123, "b": 1.10, "c": -0, "d": 1E+999}`, "a=12345678901234567890123|b=1.10|c=-0|d=1E+999"},
	{"null and empty", `{"a": null, "b": [], "c": {}, "d": [[true]]}`, "a=|d[0][0]=true"},
	{"a list at the top", `[{"a": 1}]`, "[0].a=1"},
}

func TestJSONReading(t *testing.T) { testReads(t, format.JSON, jsonReads) }

func TestJSONFaults(t *testing.T) {
	testFaults(t, format.JSON, []faultCase{
		{"duplicate", "{\"ttl\": 1,\n\"x\": 2,\n\"t\\u0074l\": 3}", 3, `"ttl" is on line 1 and again on line 3`},
		{"no comma", "{\"a\": 1\n\"b\": 2}", 2, "comma"},
		{"bare word", "{\"a\":\nhunter2}", 2, "double quotes"},
		{"leading zero", `{"a": 01}`, 1, "comma"},
		{"lone surrogate", `{"a": "\ud83d"}`, 1, "pair"},
		{"bad escape", `{"a": "C:\dir"}`, 1, `write \\`},
		{"open brace", "{\n\"a\": 1\n", 1, "never closed"},
		{"two documents", "{}\n{}", 2, "end of the document"},
		{"lone value", "1", 1, "{ or ["},
		{"deep", strings.Repeat("[", 20000), 1, "100 levels"},
	})
}

var jsonEdits = []editCase{
	{"value alone", "{ \"a\" :1 ,\n\"b\":\"x\"}\n", "a", "1.50", "{ \"a\" :1.50 ,\n\"b\":\"x\"}\n"},
	{"a string stays one", `{"a": "x"}`, "a", "true", `{"a": "true"}`},
	{"a number becomes text", `{"a": 1}`, "a", "007", `{"a": "007"}`},
	{"add in lines", "{\n\t\"a\": 1\n}\n", "b.c", "x", "{\n\t\"a\": 1,\n\t\"b\": {\n\t\t\"c\": \"x\"\n\t}\n}\n"},
	{"add in a line", `{"l": [1]}`, "l[1].a", "2", `{"l": [1, {"a": 2}]}`},
	{"add in an empty map", "{\n  \"a\": {}\n}\n", "a.b", "1", "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
	{"add in an empty root", "{}\n", "a", "1", "{\n  \"a\": 1\n}\n"},
	{"add a name to a list", "[1]", "a", "1", refused + "does not fit"},
	{"delete the first", "{\n  \"a\": 1,\n  \"b\": 2\n}\n", "a", deleted, "{\n  \"b\": 2\n}\n"},
	{"delete the last", "{\n  \"a\": 1,\n  \"b\": 2\n}\n", "b", deleted, "{\n  \"a\": 1\n}\n"},
	{"delete the only", "{\"l\": [\n  1\n]}\n", "l[0]", deleted, "{\"l\": []}\n"},
	{"delete both spellings", `{"x": 0, "a.b": 1, "a": {"b": 2}}`, "a.b", deleted, `{"x": 0, "a": {}}`},
}

func TestJSONEdits(t *testing.T) { testEdits(t, format.JSON, jsonEdits) }
