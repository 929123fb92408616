package enginetest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
)

// model is what an engine should hold, by bucket and key.
type model map[string]map[string]string

type pair struct{ key, value string }

func (m model) apply(batch []core.Mutation) {
	for _, mutation := range batch {
		if m[mutation.Bucket] == nil {
			m[mutation.Bucket] = map[string]string{}
		}
		if mutation.Delete {
			delete(m[mutation.Bucket], string(mutation.Key))
		} else {
			m[mutation.Bucket][string(mutation.Key)] = string(mutation.Value)
		}
	}
}

// empty keeps the buckets' names, so that expectAll still looks into them.
func (m model) empty() {
	for _, bucket := range m {
		clear(bucket)
	}
}

func (m model) scan(bucket, from, to string) []pair {
	var pairs []pair
	for key, value := range m[bucket] {
		if key >= from && (to == "" || key < to) {
			pairs = append(pairs, pair{key, value})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.key, b.key) })
	return pairs
}

func (t *checkRun) get(bucket, key string) (value string, found bool) {
	data, err := t.engine.Get(t.ctx, bucket, []byte(key))
	if errors.Is(err, core.ErrNotFound) {
		return "", false
	}
	must(err, describe("Get", bucket, key))
	return string(data), true
}

// withScan keeps an iterator open while use runs.
func (t *checkRun) withScan(bucket, from, to string, use func(core.Iterator)) {
	iterator, err := t.engine.Scan(t.ctx, bucket, []byte(from), []byte(to))
	must(err, describe("Scan", bucket, from, to))
	fault := catch(func() { use(iterator) })
	err = iterator.Close()
	if fault != nil {
		panic(checkEnded{fault})
	}
	must(err, "Iterator.Close")
}

func (t *checkRun) scan(bucket, from, to string) (pairs []pair) {
	t.withScan(bucket, from, to, func(iterator core.Iterator) { pairs = drain(iterator) })
	return pairs
}

func drain(iterator core.Iterator) []pair {
	const moreThanAnyCheckWrites = 1 << 20
	var pairs []pair
	for iterator.Next() {
		pairs = append(pairs, pair{string(iterator.Key()), string(iterator.Value())})
		if len(pairs) > moreThanAnyCheckWrites {
			failf("an iterator does not end: Next keeps returning true")
		}
	}
	must(iterator.Err(), "Iterator.Next")
	return pairs
}

func (t *checkRun) expectGet(bucket, key string) {
	got, found := t.get(bucket, key)
	want, exists := t.model[bucket][key]
	call := describe("Get", bucket, key)
	switch {
	case found && !exists:
		failf("%s returned %s, but the key should be absent", call, quote(got))
	case !found && exists:
		failf("%s found nothing, but %s was written", call, quote(want))
	case got != want:
		failf("%s returned %s, but %s was written", call, quote(got), quote(want))
	}
}

func (t *checkRun) expectScan(bucket, from, to string) {
	expectPairs(describe("Scan", bucket, from, to), t.scan(bucket, from, to), t.model.scan(bucket, from, to))
}

// expectAll scans every bucket that was ever written, and gets a sample of its keys.
func (t *checkRun) expectAll() {
	const sample = 40
	for _, bucket := range slices.Sorted(maps.Keys(t.model)) {
		t.expectScan(bucket, "", "")
		keys := slices.Sorted(maps.Keys(t.model[bucket]))
		for i := 0; i < len(keys); i += 1 + len(keys)/sample {
			t.expectGet(bucket, keys[i])
		}
	}
}

func expectPairs(call string, got, want []pair) {
	for i := range max(len(got), len(want)) {
		switch {
		case i == len(got):
			failf("%s ended after %d of %d pairs, before the key %s", call, i, len(want), quote(want[i].key))
		case i == len(want):
			failf("%s should end after %d pairs, but went on to the key %s", call, i, quote(got[i].key))
		case got[i].key != want[i].key:
			failf("%s returned the key %s as pair %d, where %s belongs",
				call, quote(got[i].key), i+1, quote(want[i].key))
		case got[i].value != want[i].value:
			failf("%s returned %s for the key %s, instead of %s",
				call, quote(got[i].value), quote(got[i].key), quote(want[i].value))
		}
	}
}

func describe(method string, arguments ...string) string {
	quoted := make([]string, len(arguments))
	for i, argument := range arguments {
		quoted[i] = quote(argument)
	}
	return method + "(" + strings.Join(quoted, ", ") + ")"
}

func quote(data string) string {
	const shown = 24
	if len(data) > shown {
		return fmt.Sprintf("%+q... (%d bytes)", data[:shown], len(data))
	}
	return fmt.Sprintf("%+q", data)
}
