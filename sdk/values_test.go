package sdk_test

import (
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

const assorted = `
city: 北京🚀
pin: 0071
ver: 1.10
big: 9007199254740993
huge: 99999999999999999999
mode: on
off: "False"
wait: 1m30s
zero: 0
empty: ""
password: hunter2
infinite: +Inf
hosts: [a, 2, true]
csv: " a, b ,"
none: []
routes: [{path: /, to: [x, null]}]
limits: {a.example: 5, "[b.c]": 6}
db.host: h
db: {port: 1}
`

func TestGetters(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t)
	w.write("shop/prod", assorted)
	config := subscribe(t, w.Subscriber, "shop/prod")
	fallback := []string{"fallback"}
	for i, c := range [][2]any{
		{config.String("city", ""), "北京🚀"}, {config.String("pin", ""), "0071"}, {config.String("ver", ""), "1.10"},
		{config.String("empty", "x"), ""}, {config.String("absent", "x"), "x"}, {config.String("routes[0].to[0]", ""), "x"},
		{config.Int("pin", 0), 71}, {config.Int("big", 0), 9007199254740993}, {config.Int("limits.a.example", 0), 5}, {config.Int("absent", 3), 3},
		{config.Bool("mode", false), true}, {config.Bool("off", true), false}, {config.Bool("absent", true), true},
		{config.Float("ver", 0), 1.1}, {config.Float("pin", 0), 71.0}, {config.Float("absent", 2), 2.0},
		{config.Duration("wait", 0), 90 * time.Second}, {config.Duration("zero", 1), time.Duration(0)},
		{config.Strings("hosts", nil), []string{"a", "2", "true"}}, {config.Strings("csv", nil), []string{"a", "b"}},
		{config.Strings("none", fallback), []string{}}, {config.Strings("absent", fallback), fallback},
	} {
		if !cmp.Equal(c[0], c[1]) {
			t.Errorf("case %d: %#v, not %#v", i, c[0], c[1])
		}
	}
	equal(t, w.log.String(), "")

	for key, givesFallback := range map[string]func(string) bool{
		"password": func(key string) bool { return config.Int(key, 3) == 3 },
		"huge":     func(key string) bool { return config.Int(key, 3) == 3 },
		"ver":      func(key string) bool { return config.Int(key, 3) == 3 },
		"empty":    func(key string) bool { return config.Bool(key, true) },
		"infinite": func(key string) bool { return config.Float(key, 3) == 3 },
		"pin":      func(key string) bool { return config.Duration(key, 3) == 3 },
		"hosts":    func(key string) bool { return config.String(key, "x") == "x" },
		"routes":   func(key string) bool { return slices.Equal(config.Strings(key, fallback), fallback) },
	} {
		if first, second := givesFallback(key), givesFallback(key); !first || !second || strings.Count(w.log.String(), "key="+key+" ") != 1 {
			t.Errorf("%s should give the fallback and one warning:\n%s", key, w.log)
		}
	}
	equal(t, strings.Contains(w.log.String(), "hunter2"), false)
}

func TestScalarReadsAllocateNothing(t *testing.T) {
	w := embeddedWorld(t)
	w.write("shop/prod", assorted)
	config := subscribe(t, w.Subscriber, "shop/prod")
	live, err := sdk.Bind(config, "db", struct{ Host string }{})
	check(t, err)
	equal(t, testing.AllocsPerRun(1000, func() {
		config.String("city", "")
		config.Int("pin", 0)
		config.Int("absent", 0)
		config.Bool("mode", false)
		config.Float("ver", 0)
		config.Duration("wait", 0)
		live.Load()
	}), 0)
}

func TestFlatKeysAreTheServers(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t)
	for name, text := range map[string]string{
		"a.yaml": assorted, "b.json": `[{"a": [[1], {"": 2}]}, 3]`, "c.json": `{"": {"x": 1}}`,
		"d.properties": "log.app=INFO\nlog.app.db=DEBUG\nl[0]=a\nl[5]=b\nm[k.x].y=1",
	} {
		w.write("shop/"+name, text)
		parsed, err := format.Parse(format.ForName(name), text)
		check(t, err)
		want, got := map[string]string{}, map[string]string{}
		for _, entry := range parsed.Tree().Entries() {
			want[entry.Key] = entry.Value
		}
		values := subscribe(t, w.Subscriber, "shop/"+name).Values()
		for _, key := range values.Keys() {
			got[key], _ = values.Lookup(key)
		}
		equal(t, got, want)
		equal(t, values.Keys(), slices.Sorted(maps.Keys(want)))
	}
}

func TestDecode(t *testing.T) {
	t.Parallel()
	type Common struct{ Name string }
	type database struct {
		Host           string
		MaxConnections uint8
		Timeout        *time.Duration
	}
	type settings struct {
		Common
		DB      database
		Address netip.Addr `keelson:"bind.to"`
		Ports   []int
		Limits  map[string]int
		Version string
		Debug   bool
		Ratio   float32
		Kept    string
	}
	want := settings{Common{"shop"}, database{"h", 71, new(time.Second)}, netip.MustParseAddr("::1"), []int{1, 2}, map[string]int{"a": 5}, "1.10", true, 0.5, "default"}
	w := embeddedWorld(t)
	for name, text := range map[string]string{
		"nested.yaml":     "name: shop\ndb: {max-connections: 0071, timeout: 1s}\ndb.host: h\nbind.to: '::1'\nports: [1, 2]\nlimits: {a: 5}\nversion: 1.10\ndebug: yes\nratio: 0.5",
		"flat.properties": "name=shop\ndb.host=h\ndb.max_connections=71\ndb.timeout=1s\nbind.to=::1\nports=1,2\nlimits.a=5\nversion=1.10\ndebug=true\nratio=.5",
	} {
		w.write("shop/"+name, text)
		config, got := subscribe(t, w.Subscriber, "shop/"+name), settings{Kept: "default"}
		check(t, config.Decode("", &got))
		if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		var db database
		check(t, config.Decode("db", &db))
		equal(t, db, want.DB)
	}

	w.write("shop/prod", assorted)
	config := subscribe(t, w.Subscriber, "shop/prod")
	var limits map[string]any
	check(t, config.Decode("limits", &limits))
	equal(t, limits, map[string]any{"a.example": json.Number("5"), "[b.c]": json.Number("6")})
	for range 2 {
		var tree map[string]any
		check(t, config.Decode("", &tree))
		equal(t, tree["hosts"].([]any)[0], "a")
		tree["hosts"].([]any)[0] = "the caller's own"
	}

	is(t, config.Decode("absent", new(int)), sdk.ErrNotFound)
	is(t, config.Decode("pin", 0), sdk.ErrInvalid)
	is(t, config.Decode("big", new(int32)), sdk.ErrWrongType)
	for _, into := range []any{new(int), new(uint), new(bool), new(float64), new(time.Duration), new(netip.Addr), new([]int), new(database), new(map[string]int)} {
		err := config.Decode("password", into)
		if is(t, err, sdk.ErrWrongType); strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "password") {
			t.Errorf("the message should name the key and not the value: %v", err)
		}
	}
}
