package schema_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/schema"
)

func input(t *testing.T, name, text string) format.Input {
	t.Helper()
	doc, err := format.Parse(format.ForName(name), text)
	if err != nil {
		t.Fatal(err)
	}
	return format.Input{Name: name, Document: doc}
}

func compile(t *testing.T, text string) *schema.Schema {
	t.Helper()
	rules, err := schema.Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// brief gives each violation as KEY:LINE:RULE, or else the message.
func brief(err error) string {
	if err == nil {
		return ""
	}
	var all []string
	for _, one := range core.AsError(err).Violations {
		all = append(all, fmt.Sprintf("%s:%d:%s", one.Key, one.Line, one.Rule))
	}
	if all == nil {
		return err.Error()
	}
	return strings.Join(all, " ")
}

func TestDocuments(t *testing.T) {
	t.Parallel()
	const (
		nested   = `{"properties":{"db":{"properties":{"port":{"type":"integer","maximum":999}},"required":["port"]}}}`
		dotted   = `{"properties":{"db.port":{"type":"integer","maximum":999}},"required":["db.port"],"additionalProperties":false}`
		typed    = `{"properties":{"n":{"type":"integer"},"b":{"type":"boolean"},"s":{"type":"string"},"e":{"enum":[1,2]},"z":{"type":"null"}}}`
		list     = `{"properties":{"ports":{"type":"array","items":{"type":"integer","maximum":999}}}}`
		levels   = `{"properties":{"level":{"additionalProperties":{"enum":["info","debug"]}}}}`
		regions  = `{"additionalProperties":{"properties":{"port":{"maximum":999}}}}`
		forProd  = "---\nspring.config.activate.on-profile: prod\n"
		anything = `{}`
	)
	for _, c := range []struct{ rules, name, text, want string }{
		{nested, "a.yaml", "db:\n  port: 80", ""},
		{nested, "a.yaml", "db:\n  port: 1000", "db.port:2:maximum"},
		{nested, "a.yaml", "x: 1\ndb:\n  host: h", "db.port:2:required"},
		{nested, "a.yaml", "db:\n  port: '80'", "db.port:2:type"},
		{nested, "a.json", "{\"db\":\n{\"port\": 1.5}}", "db.port:2:type"},
		{nested, "a.toml", "[db]\nport = 1000", "db.port:2:maximum"},
		{nested, "a.conf", "db {\n  port = 1000\n}", "db.port:2:maximum"},

		// A key is the same key, however it is spelt.
		{nested, "a.yaml", "db.port: 80", ""},
		{nested, "a.yaml", "db:\n  host: h\ndb.port: 1000", "db.port:3:maximum"},
		{nested, "a.json", `{"db.port": 1000}`, "db.port:1:maximum"},
		{dotted, "a.yaml", "db:\n  port: 80", ""},
		{dotted, "a.yaml", "db:\n  port: 1000\n  prot: 1", "db.port:2:maximum db.prot:3:additionalProperties"},
		{dotted, "a.properties", "db.port=1000", "db.port:1:maximum"},
		{nested, "a.yaml", "db.port: 80\ndb:\n  port: 1000", "db.port:3:properties"},
		{dotted, "a.yaml", "db:\n  port: 1000\ndb.port: 80", "db.port:3:properties"},
		{nested, "a.properties", "db=x\ndb.port=1000", "db:1:type"},
		{typed, "a.properties", "n=1\nn.unit=s", ""},
		{levels, "a.properties", "level.com.shop=debug\nlevel.root=info", ""},
		{levels, "a.properties", "level.root=info\nlevel.com.shop=loud", "level.com.shop:2:enum"},
		{levels, "a.properties", "level[com.shop]=loud", "level[com.shop]:1:enum"},
		{levels, "a.yaml", "level.com.shop: loud", "level.com.shop:1:enum"},
		{regions, "a.yaml", "eu.port: 1000", "eu.port:1:maximum"},
		{regions, "a.yaml", "example.com:\n  port: 1000", "example.com.port:2:maximum"},
		{list, "a.yaml", "ports[0]: 1000", "ports[0]:1:items"},
		{list, "a.properties", "ports[0]=1\nports[5]=1000", "ports[5]:2:items"},

		// Untyped values take the type that is asked for, and others keep theirs.
		{typed, "a.properties", "n=80\nb=Yes\ns=80\ne=2\nz=", ""},
		{typed, "a.properties", "n=eighty\nb=1\ne=3", "n:1:type b:2:type e:3:enum"},
		{typed, "a.properties", "n=0x10", "n:1:type"},
		{typed, "a.conf", "n = \"80\"\nb = off\ns = 80", ""},
		{typed, "a.yaml", "b: 'true'\ns: 80", "b:1:type s:2:type"},
		{list, "a.properties", "ports=80, 443", ""},
		{list, "a.properties", "ports=80,1000", "ports:1:maximum"},
		{list, "a.properties", "ports[0]=80\nports[1]=1000", "ports[1]:2:maximum"},
		{list, "a.properties", "ports=" + strings.Repeat("1,", 20_000), ""},
		{`{"properties":{"a":{"$ref":"#/$defs/deep"}},"$defs":{"deep":{"type":"array","items":{"$ref":"#/$defs/deep"}}}}`, "a.properties", "a=x", "a:1:type"},

		// Neither another format nor a profile's part is a way round.
		{nested, "a.pem", "db: {port: 1000}", ":0:type"},
		{nested, "a.yaml", "- 1000", ":0:type"},
		{`{"type":"string","maxLength":3}`, "a.pem", "four", ":0:maxLength"},
		{anything, "a.pem", "free", ""},
		{nested, "a.yaml", "db.port: 80\n" + forProd + "db.port: 1000\n" + forProd + "db.port: 81", "db.port:4:maximum"},
		{nested, "a.yaml", "db.port: 1000\n" + forProd + "db.port: 80", "db.port:1:maximum"},
		{dotted, "a.yaml", "db.port: 80\n" + forProd + "db.port: 81", ""},
		{dotted, "a.yaml", forProd + "db.port: 81", "db.port:0:required"},
		{anything, "a.yaml", strings.Repeat(forProd, 101), "a.yaml has a schema, so at most 100 of its parts can wait for a profile or be hidden by a later one"},

		{nested, "a.json", `{"db":{"port":1e999999999}}`, "db.port:1:type"},
		{nested, "a.json", `{"db":{"port":` + strings.Repeat("9", 401) + `}}`, "db.port:1:type"},
		{nested, "a.json", `{"db":{"port":1e999}}`, "db.port:1:maximum"},
		{nested, "a.properties", "db.port=1e999999999", "db.port:1:type"},
		{typed, "a.conf", "s = 1e999999999", ""},

		{`{"properties":{"a":{"propertyNames":{"maxLength":2}},"b":{}}}`, "a.yaml", "a:\n  long: 1\nb: 1", "a.long:2:propertyNames"},
		{`{"properties":{"mail":{"format":"email"}}}`, "a.yaml", "mail: nobody", "mail:1:format"},
		{`{"allOf":[true],"$ref":"http://json-schema.org/draft-07/schema#/definitions/schemaArray"}`, "a.json", "[]", ":0:minItems"},
	} {
		err := compile(t, c.rules).CheckDocument(input(t, c.name, c.text))
		if got := brief(err); got != c.want || err != nil && !errors.Is(err, core.ErrSchema) {
			t.Errorf("%s as %.80q under %.60s: got %q, want %q", c.name, c.text, c.rules, got, c.want)
		}
	}
}

func TestARefusalTellsTheRuleButNotTheValue(t *testing.T) {
	t.Parallel()
	rules := compile(t, `{"$id":"https://example.com/s","properties":{"a/b":{"$ref":"#/$defs/word"}},"$defs":{"word":{"pattern":"^[a-z]+$"}}}`)
	err := rules.CheckDocument(input(t, "a.yaml", "\na/b: S3CRET"))
	if want := `a.yaml does not satisfy its schema: a/b (a.yaml, line 2) must satisfy pattern: "^[a-z]+$"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestInAViewEachValueIsTypedByItsOwnDocument(t *testing.T) {
	t.Parallel()
	inputs := []format.Input{input(t, "base.yaml", "a: '1'\nb: '1'"), input(t, "prod.properties", "b=2\nc=x")}
	view, err := format.Merge(inputs, nil)
	if err != nil {
		t.Fatal(err)
	}
	err = compile(t, `{"additionalProperties":{"type":"integer"}}`).CheckView("v", view, inputs)
	if got, want := brief(err), "a:1:type c:2:type"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSchemasThatAreRefused(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`{"$ref":"file://` + file + `"}`:    "outside itself",
		`{"$schema":"file://` + file + `"}`: "outside itself",
		`{"$ref":"other.json"}`:             `"other.json", outside itself`,
		`{"$ref":"#/$defs/absent"}`:         "not a valid JSON Schema",
		`{"type":"text"}`:                   "not a valid JSON Schema",
		`{"pattern":"(?=a)"}`:               "not a valid JSON Schema",
		`{"maximum":1e999999999}`:           `"maximum" has more`,
		`{"$dynamicAnchor":"a"}`:            "use $ref",
		"\r\n":                              "is empty",
		"type: object":                      "line 1",
		strings.Repeat(" ", 1+256<<10):      "the limit is 262144",
	} {
		if _, err := schema.Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

// Each of these would take the validator years, or all memory.
func TestSchemasThatTakeTooLong(t *testing.T) {
	t.Parallel()
	doubling := `"$defs":{"d60":{}`
	for i := range 60 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	deep := strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40)
	for _, text := range []string{
		`{"$ref":"#/$defs/d0",` + doubling + `}}`,
		`{"propertyNames":{"$ref":"#/$defs/d0"},` + doubling + `}}`,
		`{"unevaluatedProperties":{"$ref":"#/$defs/d0"},` + doubling + `}}`,
		`{"additionalProperties":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}`,
		`{"allOf":[` + strings.Repeat(`{"$ref":"#"},`, 500) + `{}]}`,
	} {
		if got := brief(compile(t, text).CheckDocument(input(t, "a.json", deep))); !strings.Contains(got, "simplify it") {
			t.Errorf("%.60s: got %q", text, got)
		}
	}
}
