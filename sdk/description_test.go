package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

// describedTypes gives the schemas, by their names in the API's description, that each type is decoded from or encoded
// as. The types of their fields are checked with them, and need no row.
var describedTypes = map[reflect.Type][]string{
	reflect.TypeFor[AuditEvent]():   {"AuditEvent"},
	reflect.TypeFor[Cluster]():      {"Cluster"},
	reflect.TypeFor[Diff]():         {"Diff"},
	reflect.TypeFor[Error]():        {"Problem"},
	reflect.TypeFor[Explained]():    {"ExplainedKey"},
	reflect.TypeFor[Hit]():          {"Hit"},
	reflect.TypeFor[Holders]():      {"ClientList"},
	reflect.TypeFor[KeyOrigin]():    {"KeyOrigin"},
	reflect.TypeFor[Listed]():       {"ListedDocument"},
	reflect.TypeFor[PartKey]():      {"PartKey"},
	reflect.TypeFor[Preview]():      {"DryRun"},
	reflect.TypeFor[Proposal]():     {"Proposal"},
	reflect.TypeFor[Result]():       {"Applied", "Proposed"},
	reflect.TypeFor[Rollout]():      {"Rollout"},
	reflect.TypeFor[Rule]():         {"StoredRule"},
	reflect.TypeFor[SchemaTarget](): {"SchemaEntry"},
	reflect.TypeFor[Session]():      {"Session"},
	reflect.TypeFor[Token]():        {"Token", "IssuedToken"},
	reflect.TypeFor[Update]():       {"Update"},
	reflect.TypeFor[User]():         {"User", "Caller"},
	reflect.TypeFor[Verification](): {"Verification"},
	reflect.TypeFor[Version]():      {"Version"},
	reflect.TypeFor[report]():       {"Report"},
}

// allowedDifferences gives the reason for each difference that is meant.
var allowedDifferences = map[string]string{
	"Error has no field for title":          "it is only the text of the HTTP status",
	"Preview has no field for ok":           "it is the same as a nil Problem",
	"SchemaTarget has no field for version": "a target is an argument too, and is compared; Client.Schema gives it",
	"Result.preview is not described":       "the reply to a dry run is a Preview itself, which the client puts here",
	"Document is not checked":               "it is made from a reply's headers and its text, not from JSON",
}

func loadDescription(t *testing.T) *openapi3.T {
	t.Helper()
	description, err := openapi3.NewLoader().LoadFromFile("../transport/native/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return description
}

func TestTypesMatchTheDescription(t *testing.T) {
	t.Parallel()
	schemas := loadDescription(t).Components.Schemas
	c := typeComparison{differences: map[string]bool{}, checked: map[string]bool{}}
	for goType, names := range describedTypes {
		union := &openapi3.Schema{}
		for _, name := range names {
			if schemas[name] == nil {
				t.Fatalf("the description has no schema %s", name)
			}
			union.OneOf = append(union.OneOf, schemas[name])
		}
		c.compare(goType.Name(), goType, union)
	}
	for _, name := range exportedJSONTypes(t) {
		if !c.checked[name] {
			c.differences[name+" is not checked"] = true
		}
	}

	for _, difference := range slices.Sorted(maps.Keys(c.differences)) {
		if allowedDifferences[difference] == "" {
			t.Error(difference)
		}
	}
	for difference := range allowedDifferences {
		if !c.differences[difference] {
			t.Errorf("allowedDifferences has %q, which is not so", difference)
		}
	}
}

// typeComparison collects the differences between Go types and schemas.
type typeComparison struct {
	differences map[string]bool
	// checked has the names of the struct types that have been compared, also as embedded fields.
	checked map[string]bool
}

func (c typeComparison) compare(where string, goType reflect.Type, schema *openapi3.Schema) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	var fits bool
	switch kind := goType.Kind(); {
	case goType == reflect.TypeFor[json.RawMessage]():
		fits = true
	case goType == reflect.TypeFor[time.Time]():
		fits = schema.Format == "date-time"
	case kind == reflect.Struct:
		properties := propertiesOf(schema)
		fits = len(properties) > 0
		c.compareFields(where, goType, properties)
	case kind == reflect.Slice && schema.Type.Is("array"):
		fits = true
		c.compare(where+"[]", goType.Elem(), schema.Items.Value)
	case kind == reflect.String:
		fits = schema.Type.Is("string")
	case kind == reflect.Bool:
		fits = schema.Type.Is("boolean")
	case kind == reflect.Float64:
		fits = schema.Type.Is("number")
	case kind == reflect.Int:
		fits = schema.Type.Is("integer") && schema.Format != "int64"
	case kind == reflect.Int64 || kind == reflect.Uint64:
		fits = schema.Type.Is("integer")
	}
	if !fits {
		c.differences[fmt.Sprintf("%s is %v, which does not fit %v", where, goType, schema.Type.Slice())] = true
	}
}

func (c typeComparison) compareFields(where string, goType reflect.Type, properties openapi3.Schemas) {
	if goType.Name() != "" {
		where = goType.Name()
	}
	fields := c.jsonFields(goType)
	for name, fieldType := range fields {
		if property := properties[name]; property != nil {
			c.compare(where+"."+name, fieldType, property.Value)
		} else {
			c.differences[where+"."+name+" is not described"] = true
		}
	}
	for name := range properties {
		if fields[name] == nil {
			c.differences[where+" has no field for "+name] = true
		}
	}
}

// jsonFields returns a struct's fields by their names in JSON, with those of embedded structs.
func (c typeComparison) jsonFields(goType reflect.Type) map[string]reflect.Type {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	c.checked[goType.Name()] = true
	fields := map[string]reflect.Type{}
	for field := range goType.Fields() {
		if field.Anonymous {
			maps.Copy(fields, c.jsonFields(field.Type))
		} else if field.IsExported() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields[name] = field.Type
		}
	}
	return fields
}

// propertiesOf returns every property that an object may have, in any of the schema's alternatives.
func propertiesOf(schema *openapi3.Schema) openapi3.Schemas {
	properties := openapi3.Schemas{}
	maps.Copy(properties, schema.Properties)
	for _, part := range slices.Concat(schema.AllOf, schema.OneOf) {
		maps.Copy(properties, propertiesOf(part.Value))
	}
	return properties
}

// exportedJSONTypes reads the package's source, so that a new type cannot be left out of describedTypes.
func exportedJSONTypes(t *testing.T) (names []string) {
	t.Helper()
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	hasJSONTag := func(field *ast.Field) bool { return field.Tag != nil && strings.Contains(field.Tag.Value, "json:") }
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, isType := node.(*ast.TypeSpec)
			if !isType || !spec.Name.IsExported() {
				continue
			}
			body, isStruct := spec.Type.(*ast.StructType)
			if isStruct && slices.ContainsFunc(body.Fields.List, hasJSONTag) {
				names = append(names, spec.Name.Name)
			}
		}
	}
	return names
}

// requestRecorder keeps the last request, and refuses it.
type requestRecorder struct{ last *http.Request }

func (r *requestRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.last = request
	answer := httptest.NewRecorder()
	answer.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(answer, `{"code":%q}`, ErrInvalid)
	return answer.Result(), nil
}

// Most bodies are built from maps and have no type to compare, so this test looks at what the client sends.
func TestBodiesMatchTheDescription(t *testing.T) {
	t.Parallel()
	description := loadDescription(t)
	router, err := gorillamux.NewRouter(description)
	if err != nil {
		t.Fatal(err)
	}
	recorder := &requestRecorder{}
	c, err := New(Config{HTTPClient: &http.Client{Transport: recorder}})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()

	unsent := map[string]bool{}
	for _, item := range description.Paths.Map() {
		for _, operation := range item.Operations() {
			if operation.RequestBody != nil && operation.RequestBody.Value.Content["application/json"] != nil {
				unsent[operation.OperationID] = true
			}
		}
	}
	delete(unsent, "tryDraft") // only the console calls it

	sendEveryBody(t.Context(), c, func(any, error) {
		route, _, err := router.FindRoute(recorder.last)
		if err != nil {
			t.Fatalf("%s %s: %v", recorder.last.Method, recorder.last.URL.Path, err)
		}
		operation := route.Operation
		delete(unsent, operation.OperationID)
		var body any
		text, err := io.ReadAll(recorder.last.Body)
		if err != nil || json.Unmarshal(text, &body) != nil {
			t.Fatalf("%s: the body is %q: %v", operation.OperationID, text, err)
		}
		schema := operation.RequestBody.Value.Content["application/json"].Schema.Value
		if err := schema.VisitJSON(body); err != nil {
			t.Errorf("%s: %v", operation.OperationID, err)
		}
		if names := undescribedProperties(body, schema); names != nil {
			t.Errorf("%s: the description lacks %q", operation.OperationID, names)
		}
	})
	if len(unsent) > 0 {
		t.Errorf("no body was checked for %q", slices.Sorted(maps.Keys(unsent)))
	}
}

// sendEveryBody makes each call that has a JSON body, with every field set, and passes its results to check.
func sendEveryBody(ctx context.Context, c *Client, check func(any, error)) {
	const doc = "shop/prod"
	grant := Grant{Role: "reader", Scopes: []string{doc}}
	audience := Audience{Percent: 2.5, Labels: []string{"ring=canary"}, Addresses: []string{"localhost"}}
	plan := RolloutPlan{Audience: audience, Threshold: 2}

	check(c.Login(ctx, "ann", "password"))
	check(c.CreateUser(ctx, "ann", "password", grant))
	check(c.SetGrants(ctx, "ann", grant))
	check(c.SetPassword(ctx, "ann", "password"))
	check(c.ChangePassword(ctx, "old", "new"))
	check(c.CreateToken(ctx, Token{Name: "app", Grant: grant, Secret: "secret", Expires: time.Now()}))
	check(c.SetRule(ctx, doc, Rule{Public: true, Allow: []string{"localhost"}}))
	check(c.Transact(ctx, []Op{
		{Doc: doc, Text: "n: 1", Format: "yaml", IfVersion: new(uint64(1))},
		{Doc: "shop/old", Delete: true, IfVersion: new(uint64(2))},
	}))
	check(c.StartRollout(ctx, doc, Candidate{Text: "n: 1", Format: "yaml"}, plan))
	check(c.StartRollout(ctx, doc, Candidate{Key: "n", Text: "1", Part: 2, AsString: true}, plan))
	check(c.WidenRollout(ctx, doc, audience))
	check(c.AbortRollout(ctx, doc, "a reason"))
	check(c.RequireReview(ctx, "shop", true))
	check(c.ApproveProposal(ctx, "1", "a comment"))
	check(c.DeclineProposal(ctx, "1", "a comment"))
	check(c.RenewProposal(ctx, "1", "a comment"))
	rejected := &report{View: doc, Version: 2, Candidates: []uint64{2}, Status: "rejected", Reason: "a reason"}
	check(nil, c.reporter.sendInChunks(ctx, []*report{rejected}, 1))
}

// undescribedProperties finds what validation lets through, since the schemas of bodies allow further properties.
func undescribedProperties(value any, schema *openapi3.Schema) (names []string) {
	switch value := value.(type) {
	case map[string]any:
		properties := propertiesOf(schema)
		for name, member := range value {
			if property := properties[name]; property != nil {
				names = append(names, undescribedProperties(member, property.Value)...)
			} else {
				names = append(names, name)
			}
		}
	case []any:
		if schema.Items != nil {
			for _, item := range value {
				names = append(names, undescribedProperties(item, schema.Items.Value)...)
			}
		}
	}
	return names
}
