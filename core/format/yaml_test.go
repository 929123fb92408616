package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

const onProfile = "spring.config.activate.on-profile"

var yamlReads = []readCase{
	{"any script", "# 说明\ncity: 北京\nmark: 🚀", "city=北京|mark=🚀"},
	{"byte-order mark", "\ufeffport: 1", "port=1"},
	{"scalars keep their text", "pin: 0071\nrev: 8812e9941\nmap: 22:22\nver: 1.10\nmode: on", "pin=0071|rev=8812e9941|map=22:22|ver=1.10|mode=on"},
	{"no expansion", "dir: ${HOME:/tmp}/x", "dir=${HOME:/tmp}/x"},
	{"null and empty", "a: []\nb: {}\nc:\nd: \"\"\ne: [{f: [1, 2]}]\ng: ~", "c=|d=|e[0].f[0]=1|e[0].f[1]=2|g="},
	{"dotted and bracketed names", `limits: {"a.example": 5, "[b.c]": 6}`, "limits.a.example=5|limits[b.c]=6"},
	{"typed keys", "404: x\ntrue: y\n1.10: z", "404=x|true=y|1.10=z"},
	{"two spellings", "a.b: 1\na: {b: 2}", "a.b=2"},
	{"parts merge", "a: 1\nl: [1, 2]\nm: {x: 1}\n---\nb: 2\nl: [3]\nm: {y: 2}\n---\n", "a=1|l[0]=3|m.x=1|b=2|m.y=2"},
	{"a part that waits", "a: 1\n---\n" + onProfile + ": prod\na: 2", "a=1"},
	{"merge keys", "x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {<<: [*x, *y], a: 3}", "x.a=1|x.b=1|y.b=2|y.c=2|z.b=1|z.c=2|z.a=3"},
	{"tags", "a: !!str 010\nb: !!binary QQ==\nc: !!int '5'", "a=010|b=QQ==|c=5"},
	{"the version line", "# c\r\n%TAG ! tag:x,2000:\r\n%YAML 1.2 # c\r\n---\r\na: 1\r\n... # c\r\n\r\n%YAML 1.2\r\n---\r\nb: 2", "a=1|b=2"},
	{"a version line in a value", "%YAML 1.2\n---\na: \"x\n%YAML 1.2\"\nb: |-\n  %YAML 1.2", "a=x %YAML 1.2|b=%YAML 1.2"},
	{"escaped slashes", `{"k\/": "a\/\t\\/\\\/", b: '\/', c: x\/\\/, d: &d "\/", e: *d}`, "k/=a/\t\\/\\/|b=\\/|c=x\\/\\\\/|d=/|e=/"},
	{"a list at the top", "- a: 1\n- 2", "[0].a=1|[1]=2"},
}

func TestYAMLReading(t *testing.T) { testReads(t, format.YAML, yamlReads) }

func TestYAMLFaults(t *testing.T) {
	aliases, merges := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n", "a: &a {"
	for i := 1; i < 9; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for i := range 1000 {
		merges += fmt.Sprintf("k%d: 1, ", i)
	}
	testFaults(t, format.YAML, []faultCase{
		{"duplicate", "ttl: 1\nx: 2\nttl: 3", 3, `"ttl" is on line 1 and again on line 3`},
		{"duplicate in another style", "a: 1\n---\nm:\n  1: x\n  '1': y", 5, "line 4 and again on line 5"},
		{"indentation", "a:\n  b:\n    c: 1\n    d: 2\n   e: 3\nf: 4\n", 5, "indentation"},
		{"far into the text", strings.Repeat("# c\n", 900) + "a:\n  - 1\n  b: 2\n" + strings.Repeat("# c\n", 900) + "z: 1", 903, "indentation"},
		{"tab", "a:\n  b: 1\n\tc: 2\n", 3, "spaces"},
		{"colon in a value", "a: hunter2: x", 1, "quotes"},
		{"open quote", "a: 1\nb: \"hunter2\nc: 3\n", 2, "close the quotes"},
		{"open bracket", "a: 1\nb: [1, 2\nc: 3\n", 2, "closing bracket"},
		{"broken second part", "a: 1\n---\nb: @x", 3, "quotes"},
		{"another version", "%YAML 2.0\n---\na: 1", 1, "%YAML 1.2"},
		{"unknown escape after a slash", "a: \"\\/\"\nb: \"\\q\"", 2, "backslash"},
		{"control character", "a: 1\nb: \x01", 2, "control"},
		{"unknown anchor", "a: 1\npassword: *hunter2", 2, "no anchor"},
		{"unknown tag", "a: 1\npassword: !hunter2", 2, "tag"},
		{"lone exclamation mark", "a: 1\nb: !\nc: 2", 2, "tag"},
		{"cycle", "a: &a\n  b: *a", 2, "cycle"},
		{"merging a scalar", "a:\n  <<: 1", 2, "merge key"},
		{"template", "a: {{ name }}", 1, "single value"},
		{"lone value", "a=1\nb=2", 1, "key: value"},
		{"inner byte-order mark", "a: 1\n\ufeffb: 2", 2, "byte-order mark"},
		{"list among parts", "a: 1\n---\n- b", 3, "under a key"},
		{"no-break space after a colon", "a:\n  port:\u00a01", 2, "no-break"},
		{"no-break space before more keys", "db:\n  host:\u00a0 \"x\"\n  pool: 10\n", 2, "no-break"},
		{"full-width indentation before more keys", "db:\n  a: 1\n\u3000\u3000b: 2\n  c: 3\n", 3, "no-break"},
		{"no-break space in a list", "a:\n- name:\u00a0x", 2, "no-break"},
		{"no-break space after a dash", "a:\n  -\u00a0x", 2, "no-break"},
		{"full-width indentation", "a:\n\u3000b: 1", 2, "full-width"},
		{"alias bomb", aliases, 5, "expands"},
		{"merge bomb", merges + "}\nb: [" + strings.Repeat("{<<: *a},", 1000) + "]", 2, "expands"},
		{"long key over a long list", strings.Repeat("k", 1000) + ": [" + strings.Repeat("1,", 5000) + "]", 1, "expands"},
		{"deep", "a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), 1, "100 levels"},
		{"very deep", "a: " + strings.Repeat("[", 20000), 1, "flatten"},
	})
}

func TestYAMLWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: Note:\u00a0text":             "line 2: a no-break",
		"a.b: 1\na:\n  b: 2":                   "line 1 and again on line 3",
		"a: 1\n---\nspring:\n  profiles: prod": onProfile,
	} {
		if got := parse(t, format.YAML, text).Warnings(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%q: got %q, want a warning with %q", text, got, want)
		}
	}
}

var yamlEdits = []editCase{
	{"value alone", "# top\n\ndb:\n    port:   1  # why\n\n    host: h\n", "db.port", "22", "# top\n\ndb:\n    port:   22  # why\n\n    host: h\n"},
	{"after other scripts", "城市: {🚀: 北京, b: x}\n", "城市.b", "z", "城市: {🚀: 北京, b: z}\n"},
	{"after a Unicode line break", "# a\u2028# b\nc: 1\n", "c", "2", "# a\u2028# b\nc: 2\n"},
	{"a string stays one", "a: x\n", "a", "5", "a: \"5\"\n"},
	{"a number becomes text", "a: 1\n", "a", "no", "a: \"no\"\n"},
	{"a boolean stays one", "a: true\n", "a", "false", "a: false\n"},
	{"on becomes off", "a: on\n", "a", "off", "a: off\n"},
	{"null is not a word", "a: 1\n", "a", "null", "a: \"null\"\n"},
	{"single quotes", "a: 'x''y' # c\n", "a", "it's", "a: 'it''s' # c\n"},
	{"double quotes", "a: \"x\\\"\n  y\" # c\nb: 1\n", "a", "z", "a: \"z\" # c\nb: 1\n"},
	{"several plain lines", "a: one\n  two\n\n  three # c\nb: 1\n", "a", "x: y", "a: \"x: y\" # c\nb: 1\n"},
	{"under the version line", "%YAML 1.2\n---\na: 1\n", "a", "2", "%YAML 1.2\n---\na: 2\n"},
	{"among escaped slashes", `{a: "\/\/", b: x\/y, c: "\/"}`, "b", "z", `{a: "\/\/", b: z, c: "\/"}`},
	{"an escaped slash", "a: \"x\\/y\" # c\nb: 1\n", "a", "z", "a: \"z\" # c\nb: 1\n"},
	{"line breaks", "a: x\n", "a", "1\n2", "a: \"1\\n2\"\n"},
	{"literal", "a: | # c\n    x\n    # y\n\nb: 1\n", "a", "1\n\n2\n", "a: | # c\n    1\n\n    2\n\nb: 1\n"},
	{"folded", "a: >\n  x\n  y\nb: 1\n", "a", "z", "a: |-\n  z\nb: 1\n"},
	{"literal to quoted", "a: |+ # c\n  x\n\nb: 1\n", "a", " z", "a: \" z\" # c\nb: 1\n"},
	{"null", "a: # c\nb:\n", "a", "1", "a: 1 # c\nb:\n"},
	{"null item", "l:\n-\n- b\n", "l[0]", "a", "l:\n- a\n- b\n"},
	{"flow key alone", "m: {a, b: }\n", "m.a", "1", "m: {a: 1, b: }\n"},
	{"flow key that ends in a colon", "m: {a:}\n", "m.a:", "1", "m: {a:: 1}\n"},
	{"flow comma", "l: [a, b]\n", "l[0]", "x,y", "l: [\"x,y\", b]\n"},
	{"JSON style", "{\"a\":1}\n", "a", "x", "{\"a\": x}\n"},
	{"tag dropped", "a: !!int 1\n", "a", "x", "a: x\n"},
	{"unused anchor", "a: &x 1\n", "a", "2", "a: &x 2\n"},
	{"alias", "a: &x 1\nb: *x\n", "b", "2", "a: &x 1\nb: 2\n"},
	{"used anchor", "a: &x 1\nb: *x\n", "a", "2", refused + `"b" would change`},
	{"inherited", "a: &x {p: 1}\nb:\n  <<: *x\n", "b.p", "2", "a: &x {p: 1}\nb:\n  <<: *x\n  p: 2\n"},
	{"inside inherited", "a: &x {m: {p: 1, q: on}}\nb:\n  <<: *x\n", "b.m.p", "2", "a: &x {m: {p: 1, q: on}}\nb:\n  <<: *x\n  m:\n    p: 2\n    q: on\n"},
	{"through an alias", "a: &x {p: 1, q: 1}\nb: *x\n", "b.p", "2", "a: &x {p: 1, q: 1}\nb: {<<: *x, p: 2}\n"},
	{"through a list alias", "a: &x [1]\nb: *x\n", "b[1]", "2", "a: &x [1]\nb: [1, 2]\n"},
	{"the last part", "a: 1\n---\na: 2\n---\n" + onProfile + ": p\na: 3\n", "a", "4", "a: 1\n---\na: 4\n---\n" + onProfile + ": p\na: 3\n"},
	{"a map", "a: {b: 1}\n", "a", "1", refused + "holds a map"},

	{"add with parents", "a:\n    b: 1 # c\n# end\n", "a.c.d", "true", "a:\n    b: 1 # c\n    c:\n        d: true\n# end\n"},
	{"add without a final break", "z: 0\na: 1", "b", "0071", "z: 0\na: 1\nb: \"0071\""},
	{"add after a literal", "a: |\n  x", "b", "1", "a: |-\n  x\nb: 1"},
	{"add after kept lines", "a: |+\n  x\n\n", "b", "1", "a: |+\n  x\n\nb: 1\n"},
	{"add under null", "a: # c\nb: 1\n", "a.x", "1", "a: # c\n  x: 1\nb: 1\n"},
	{"add under an empty map", "a: {} # c\n", "a.x", "1", "a: # c\n  x: 1\n"},
	{"add beside a value", "log:\n  app: INFO\n", "log.app.db", "DEBUG", "log:\n  app: INFO\n  app.db: DEBUG\n"},
	{"add among dotted keys", "db.host: h\n", "db.port", "1", "db.host: h\ndb.port: 1\n"},
	{"add in an item", "l:\n- a: 1\n- b: 2\n", "l[0].c", "3", "l:\n- a: 1\n  c: 3\n- b: 2\n"},
	{"add an item", "l:\n- a\nb: 1\n", "l[1].x", "1", "l:\n- a\n- x: 1\nb: 1\n"},
	{"add a list", "a: 1\n", "l[0]", "x", "a: 1\nl:\n  - x\n"},
	{"add in flow", "m: {a: 1}\n", "m.b.c", "2", "m: {a: 1, b: {c: 2}}\n"},
	{"add in flow lines", "l: [\n  a # c\n]\n", "l[1]", "b", "l: [\n  a, # c\n  b\n]\n"},
	{"add in a pair", "l: [a: 1]\n", "l[0].b", "2", "l: [{a: 1, b: 2}]\n"},
	{"add in an empty part", "---\n# c\n...\n", "a", "1", "---\n# c\na: 1\n...\n"},
	{"add in the part that has the parent", "m:\n  a: 1\n---\nb: 2\n", "m.c", "3", "m:\n  a: 1\n  c: 3\n---\nb: 2\n"},
	{"add in the part that has the value beside it", "a: 1\n---\nb: 2\n", "a.c", "3", "a: 1\na.c: 3\n---\nb: 2\n"},
	{"add after a flow key without a value", "m: {a: }\n", "m.b", "1", "m: {a: , b: 1 }\n"},
	{"add with a gap", "l: [a]\n", "l[2]", "x", refused + "next index is 1"},
	{"add a condition", "a: 1\n", onProfile, "p", refused + "would change"},

	{"delete", "a: 1\n# keep\nb: | # gone\n  x\nc: 3\n", "b", deleted, "a: 1\n# keep\nc: 3\n"},
	{"delete after kept lines", "a: |+\n  x\nb: 1\n\nc: 2\n", "b", deleted, "a: |+\n  x\nc: 2\n"},
	{"delete the only key", "# c\na: 1\n", "a", deleted, "# c\n"},
	{"delete the only member", "m: # c\n  a: 1\nb: 2\n", "m.a", deleted, "m: {} # c\nb: 2\n"},
	{"delete the only item", "l:\n- a\n", "l[0]", deleted, "l: []\n"},
	{"delete an empty map", "m: {}\nb: 2\n", "m", deleted, "b: 2\n"},
	{"delete after a dash", "l:\n- a: 1\n  b: 2\n", "l[0].a", deleted, "l:\n- b: 2\n"},
	{"delete in flow", "m: {a: 1, b: 2}\n", "m.a", deleted, "m: {b: 2}\n"},
	{"delete last in flow", "m: {a: 1, b: 2}\n", "m.b", deleted, "m: {a: 1}\n"},
	{"delete in every part", "a: 1\nb: 1\n---\na: 2\n", "a", deleted, "b: 1\n---\n"},
	{"delete both spellings", "a.b: 1\na: {b: 2, c: 3}\n", "a.b", deleted, "a: {c: 3}\n"},
	{"delete a middle item", "l: [a, b]\n", "l[0]", deleted, refused + "renumber"},
	{"delete a map", "m: {a: 1}\n", "m", deleted, refused + "holds a map"},
	{"delete inherited", "a: &x {p: 1}\nb: {<<: *x}\n", "b.p", deleted, refused + "merge key"},
	{"delete an override", "a: &x {p: 1}\nb: {<<: *x, p: 2}\n", "b.p", deleted, refused + "elsewhere"},
}

func TestYAMLEdits(t *testing.T) { testEdits(t, format.YAML, yamlEdits) }
