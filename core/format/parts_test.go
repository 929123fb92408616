package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

// viewOf merges texts whose format is told by their first line's sign, and renders them.
func viewOf(t *testing.T, profiles string, output format.Output, texts ...string) string {
	t.Helper()
	var inputs []format.Input
	for _, text := range texts {
		f := format.YAML
		if first, _, _ := strings.Cut(text, "\n"); strings.Contains(first, "=") {
			f = format.Properties
		}
		inputs = append(inputs, format.Input{Document: parse(t, f, text)})
	}
	view, err := format.Merge(inputs, strings.Split(profiles, ","))
	if err != nil {
		t.Fatal(err)
	}
	text, err := view.Tree().Render(output)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSuffix(text, "\n")
}

func TestAViewPicksAmongParts(t *testing.T) {
	for _, c := range []struct{ name, text, profile, want string }{
		{"properties, another profile", "v=base\n#---\n" + onProfile + "=prod\nw=1", "dev", `{"v":"base"}`},
		{"properties, that profile", "v=base\n!---\n" + onProfile + "[0]=prod\nw=1", "prod", `{"v":"base","w":"1"}`},
		{"a divider that is only decoration", "l[0]=a\n#---\n# more\nl[1]=b", "dev", `{"l":["a","b"]}`},
		{"a relaxed name", "v: base\n---\nspring:\n  config.activate: {onProfile: prod}\nv: prod", "dev", `{"v":"base"}`},
		{"a group", "spring.profiles.group.prod: db\n---\n" + onProfile + ": db\nv: db", "prod", `{"spring.profiles.group.prod":"db","v":"db"}`},
		{"groups in a circle", "spring.profiles.group: {a: [b], b: [a, c]}\n---\n" + onProfile + ": c\nspring: ~", "a", `{}`},
		{"the old name", "spring.profiles: dev\nv: dev\n---\nspring.profiles: prod\nv: prod", "dev", `{"v":"dev"}`},
		{"a platform", "v: base\n---\nspring.config.activate.on-cloud-platform: kubernetes\nv: pod", "dev", `{"v":"base"}`},
	} {
		if got := viewOf(t, c.profile, format.AsJSON, c.text); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAKeyWithNothingAfterIt(t *testing.T) {
	for want, layers := range map[string][]string{
		`{"t":{"v":1}}`:      {"t:\n  v: 1", "t:\n#  v: 2"},
		`{"t":{"v":"1"}}`:    {"t.v=1", "t:"},
		`{"t":{"w":"2"}}`:    {"t: 1", "t:", "t.w=2"},
		`{"password":""}`:    {"password: dev", "password:"},
		`{"db":{"p":""}}`:    {"a: ~", "db:\n  p:"},
		`{"hosts":[]}`:       {"hosts: [a]", "hosts:\n# - b"},
		`{"m":{}}`:           {"m: {}", "m:"},
		`{"l":[{"a":null}]}`: {"l: [1]", "l:\n- a:"},
		`{}`:                 {"t: {v: 1}\nu: {v: 1}", "t: null\nu: ~"},
	} {
		if got := viewOf(t, "", format.AsJSON, layers...); got != want {
			t.Errorf("%q: got %s, want %s", layers, got, want)
		}
	}
	const text = "t:\n  v: 1\n---\nt:\n#  v: 2\n"
	if got := listed(parse(t, format.YAML, text).Entries()); got != "t.v=1" {
		t.Errorf("the document's own keys are %s", got)
	}
	view, err := format.MergeBlanksAsNulls([]format.Input{{Document: parse(t, format.YAML, text)}}, nil)
	if err != nil || countChildren(view.Tree()) != 0 {
		t.Errorf("taken for a null, it should remove the section: %v", err)
	}
}

func TestADefaultHidesNoProfilesValue(t *testing.T) {
	const live = onProfile + ": live\nport: 443\n"
	testEdits(t, format.YAML, []editCase{
		{"no part without a condition", live, "port", "8080", "port: 8080\n---\n" + live},
		{"below the first comment", "# shop\n---\n" + live, "port", "8080", "# shop\nport: 8080\n---\n" + live},
		{"a directive", "%YAML 1.2\n---\n" + live, "port", "8080", "port: 8080\n...\n%YAML 1.2\n---\n" + live},
		{"only a later part", live + "---\na: 1\n", "port", "8080", "port: 8080\n---\n" + live + "---\na: 1\n"},
		{"an earlier part", "a: 1\n---\n" + live + "---\nb: 1\n", "port", "8080", "a: 1\nport: 8080\n---\n" + live + "---\nb: 1\n"},
		{"another key", live + "---\nb: 1\n", "c", "2", live + "---\nb: 1\nc: 2\n"},
		{"a condition", "a: 1\n", onProfile, "live", refused + "condition"},
	})
	const liveProperties = onProfile + "=live\nport=443\n"
	testEdits(t, format.Properties, []editCase{
		{"no part without a condition", "# shop\n" + liveProperties, "port", "8080", "# shop\nport=8080\n#---\n" + liveProperties},
		{"an earlier part", "a=1\n\n#---\n" + liveProperties, "port", "8080", "a=1\nport=8080\n\n#---\n" + liveProperties},
		{"an empty part", "#---\n" + liveProperties, "port", "8080", "port=8080\n#---\n" + liveProperties},
	})
}

func TestAnEditOfOnePart(t *testing.T) {
	d := parse(t, format.YAML, "n: 1\n---\nn: 2\n---\n"+onProfile+": live\nn: 3\n")
	for _, step := range []func() (*format.Document, error){
		func() (*format.Document, error) { return d.SetAt(format.Target{Key: "n", Part: 1}, "10") },
		func() (*format.Document, error) {
			return d.SetAt(format.Target{Key: "v", Part: 3, AsString: true}, "1.10")
		},
		func() (*format.Document, error) { return d.DeleteAt(format.Target{Key: "n", Part: 3}) },
	} {
		var err error
		if d, err = step(); err != nil {
			t.Fatal(err)
		}
	}
	if want := "n: 10\n---\nn: 2\n---\n" + onProfile + ": live\nv: \"1.10\"\n"; d.Text() != want {
		t.Errorf("got %q, want %q", d.Text(), want)
	}
	_, err := d.SetAt(format.Target{Key: "n", Part: 4}, "1")
	_ = wantError(t, err, "no part 4")
	_, err = d.SetAt(format.Target{Key: onProfile, Part: 3}, "other")
	_ = wantError(t, err, "the condition of part 3")
}

func TestAnEditMeansOneKubernetesObject(t *testing.T) {
	const (
		service = "kind: Service\nmetadata: {name: web}\ntype: ClusterIP\n---\n"
		workers = "kind: Deployment\nmetadata: {name: web}\nreplicas: 1\n---\n" +
			"kind: Deployment\nmetadata: {name: worker}\nreplicas: 1\n"
	)
	testEdits(t, format.YAML, []editCase{
		{"the only one with the key", service + workers, "type", "NodePort",
			strings.Replace(service, "ClusterIP", "NodePort", 1) + workers},
		{"a key of several", service + workers, "replicas", "2", refused + `3 is "Deployment/worker"`},
		{"a deletion from several", service + workers, "replicas", deleted, refused + "--part"},
		{"a key of none", service + workers, "paused", "true", refused + "--part"},
	})
}

func TestATaggedNullStaysInAView(t *testing.T) {
	const text = "ports: !reset null\n"
	merged, err := format.Merge([]format.Input{{Name: "a", Document: parse(t, format.YAML, text)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := merged.Tree().Render(format.AsYAML); got != text {
		t.Errorf("got %q, want %q", got, text)
	}
}

func TestDiffParts(t *testing.T) {
	object := func(name, image string) string {
		return "kind: Pod\nmetadata: {name: " + name + "}\nimage: " + image + "\n"
	}
	const prod = onProfile + ": prod\nurl: "
	for _, c := range []struct{ name, before, after, want string }{
		{"a conditional part", "url: a\n---\n" + prod + "b", "url: a\n---\n" + prod + "c", "2 prod changed url c"},
		{"a hidden value", object("a", "1") + "---\n" + object("b", "1"), object("a", "2") + "---\n" + object("b", "1"), "1  changed image 2"},
		{"a new object before a changed one", object("b", "1"), "kind: Job\n---\n" + object("b", "2"), "1  added kind Job|2  changed image 2"},
		{"a new default", prod + "b", "url: a\n---\n" + prod + "b", "1  added url a"},
		{"a new condition", prod + "b", onProfile + ": eu\nurl: b", "1 prod removed url |1 eu added url b"},
		{"a new order", "url: a\n---\n" + prod + "b", prod + "b\n---\nurl: a", "1  removed url |2  added url a"},
		{"another tag", "a: !Ref x", "a: !GetAtt x", "0  changed a !GetAtt x"},
		{"a tag above the value", "a: !Old {b: 1}\nc: 1", "a: {b: 1}\nc: 1", "0  changed a.b 1"},
		{"one part", "a: 1", "a: 2", "0  changed a 2"},
	} {
		var got []string
		for _, change := range format.DiffParts(parse(t, format.YAML, c.before), parse(t, format.YAML, c.after)) {
			got = append(got, fmt.Sprintf("%d %s %s %s %s", change.Number, change.Condition, change.Kind, change.Key, change.New))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRefusalsLeaveATextReadable(t *testing.T) {
	for _, c := range []struct{ name, text, cure string }{
		{"default.yml", "spring.config.import: other.yml", "as a profile of its own"},
		{"prod.properties", "spring.config.import[0]=a\nspring.config.import[1]=b", "as a profile of its own"},
		{"prod.yml", "spring.profiles.include: db", "spring.profiles.group.PROFILE"},
		{"default.yml", "spring.profiles: dev", "write " + onProfile},
		{"default.yml", onProfile + ": prod\nspring.profiles.group.prod: db", "a part that has none"},
		{"default.yml", onProfile + ": a & b | c", "use parentheses"},
		{"default.yml", onProfile + ": ${stage}", "name the profiles"},
		{"default.properties", "a=1\n#---\n# production\n" + onProfile + "=prod", "move the comments"},
		{"default.properties", onProfile + `="prod"`, "remove the quotes"},
		{"a.yml", "m: {host:db1}", "add the space"},
		{"a.yml", "ids: !!set {a, b}", "write a list"},
		{"a.yml", "a: &x:y 1", "anchor"},
		{"a.yml", "a: \"x\u0085y\"", "invisible character"},
		{"default.yml", "spring.profiles.include: db", ""},
		{"prod.yml", "spring.profiles.active: prod", ""},
		{"default.yml", "spring:\n  profiles:\n#   active: dev", ""},
	} {
		refusals := parse(t, format.ForName(c.name), c.text).Refusals(c.name)
		if c.cure == "" && len(refusals) > 0 || c.cure != "" && (len(refusals) != 1 || !strings.Contains(refusals[0].Message, c.cure) || refusals[0].Line == 0) {
			t.Errorf("%s with %q: got %v, want %q", c.name, c.text, refusals, c.cure)
		}
	}
}
