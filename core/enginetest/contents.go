package enginetest

import (
	"context"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
)

// awkwardKeys trip stores that treat keys as text, pad them, or compare signed bytes.
var awkwardKeys = []string{
	"b", "a", "A", "a ", "a\x00", "a\x00\x00", "a\x00b", "a\xff", "ab", "10", "9", "%", "_", "'", "\\",
	"\x00", "\x00\x00", "\x01", "\x7f", "\x80", "\xfe", "\xff", "\xff\xff", "\u00e9", "e\u0301",
	strings.Repeat("\xff", core.MaxKeySize),
	strings.Repeat("k", core.MaxKeySize-1) + "1",
	strings.Repeat("k", core.MaxKeySize-1) + "2",
}

// awkwardBuckets trip stores that use a bucket's name as a prefix, a file name or an identifier.
var awkwardBuckets = []string{
	"a", "A", "ab", "a ", "a\x01", "a/b", "a:b", "a.b", "a_b", "a%", "default", "Default", "%64efault",
	"config_version", ".history", ".", "..", "'\"`;#\n[", "配置", "\u00e9", "e\u0301", "\U0001d49c", "\U0001d49e",
	strings.Repeat("n", 254) + "1", strings.Repeat("n", 254) + "2", strings.Repeat("置", 85),
}

func checkEmpty(t *checkRun) {
	t.expectGet("a", "k")
	t.expectScan("a", "", "")
	t.write()
	t.write(remove("a", "k"))
	t.sync()
	t.expectAll()
}

func checkReadWrite(t *checkRun) {
	t.write(put("a", "one", "1"), put("a", "two", "2"), put("a", "three", "3"))
	t.expectAll()
	t.write(put("a", "one", "replaced"), remove("a", "two"))
	t.expectAll()
	t.expectGet("a", "two")
	t.expectGet("a", "on")
	t.write(put("a", "two", "back"))
	t.expectAll()
}

func checkOrder(t *checkRun) {
	for i, key := range awkwardKeys {
		t.write(put("a", key, numbered(i)+key))
	}
	t.expectAll()
}

func checkRanges(t *checkRun) {
	for _, bucket := range []string{"a", "b", "c"} {
		t.write(put(bucket, "\x00", bucket), put(bucket, "d", bucket), put(bucket, "d\x00", bucket),
			put(bucket, "f", bucket), put(bucket, "\xff\xff", bucket))
	}
	bounds := []string{"", "\x00", "d", "d\x00", "e", "f", "\xff", "\xff\xff", "\xff\xff\xff"}
	for _, from := range bounds {
		for _, to := range bounds {
			t.expectScan("b", from, to)
		}
	}
}

func checkEmptyValues(t *checkRun) {
	t.write(put("a", "empty", ""), core.Mutation{Bucket: "a", Key: []byte("nil")},
		put("a", "emptied", "full"), put("a", "zero", "\x00"))
	t.write(put("a", "emptied", ""))
	t.expectAll()
}

func checkLargeValues(t *checkRun) {
	largest := t.noise(core.MaxValueSize)
	t.write(put("a", "before", "small"), put("a", "largest", largest), put("a", "past", "small"),
		put("b", "large", largest[1:]), put("b", "medium", largest[:70_000]))
	t.expectAll()
}

func checkLongBatches(t *checkRun) {
	batch := fill("a", 12_000, t.noise(100))
	t.write(batch...)
	t.expectAll()
	for i := range batch {
		batch[i].Delete = i%3 != 0
	}
	t.write(batch...)
	t.expectAll()
}

func checkBucketIsolation(t *checkRun) {
	var batch []core.Mutation
	for i, bucket := range awkwardBuckets {
		for _, key := range []string{"k", "bk", "/bk", "\x00k", "\xff"} {
			batch = append(batch, put(bucket, key, "of bucket "+numbered(i)))
		}
	}
	t.write(batch...)
	t.expectAll()
	t.write(remove("a", "k"), remove("a", "bk"), remove("default", "k"))
	t.reopenAndExpectAll()
}

func checkManyBuckets(t *checkRun) {
	var batch []core.Mutation
	for i := range 300 {
		batch = append(batch, put("namespace-"+numbered(i), "k", numbered(i)))
	}
	t.write(batch...)
	t.expectAll()
	t.reopenAndExpectAll()
}

func checkBatchOrder(t *checkRun) {
	t.write(put("a", "revived", "old"))
	t.write(put("a", "twice", "first"), put("a", "gone", "soon"), remove("a", "revived"), remove("b", "new"),
		put("a", "twice", "second"), remove("a", "gone"), put("a", "revived", "new"), put("b", "new", "kept"))
	t.expectAll()
}

func checkCancelledWrite(t *checkRun) {
	cancelled, cancel := context.WithCancel(t.ctx)
	cancel()
	batch := slices.Concat(fill("a", 50, "maybe"), fill("b", 50, "maybe"))
	err := t.engine.Write(cancelled, batch)
	if _, applied := t.get("a", numbered(0)); applied || err == nil {
		t.model.apply(batch)
	}
	t.write(put("a", "later", "v"), put("b", "later", "v"))
	t.expectAll()
}
