package enginetest

import (
	"fmt"

	"github.com/keelson-config/keelson/core"
)

func checkModel(t *checkRun) {
	const steps = 800
	for step := range steps {
		during(fmt.Sprintf("at random step %d", step+1), t.randomStep)
		if step%(steps/3) == steps/4 {
			t.reopenAndExpectAll()
		}
	}
	t.expectAll()
}

func (t *checkRun) randomStep() {
	switch choice := t.random.IntN(100); {
	case choice < 40:
		t.write(t.randomBatch()...)
	case choice < 70:
		t.expectGet(t.randomBucket(), t.randomKey())
	case choice < 90:
		t.expectScan(t.randomBucket(), t.randomBound(), t.randomBound())
	case choice < 98:
		bucket := t.randomBucket()
		before := t.model.scan(bucket, "", "")
		t.withScan(bucket, "", "", func(iterator core.Iterator) {
			t.write(t.randomBatch()...)
			expectPairs(describe("Scan", bucket, "", "")+", read after a later Write,", drain(iterator), before)
		})
	default:
		t.sync()
	}
}

func (t *checkRun) randomBatch() []core.Mutation {
	batch := make([]core.Mutation, 1+t.random.IntN(12))
	for i := range batch {
		if t.random.IntN(3) == 0 {
			batch[i] = remove(t.randomBucket(), t.randomKey())
		} else {
			batch[i] = put(t.randomBucket(), t.randomKey(), t.noise(t.random.IntN(1<<t.random.IntN(14))))
		}
	}
	return batch
}

func (t *checkRun) randomBucket() string {
	buckets := []string{"a", "A", "ab", "default", "config_version", ".history"}
	return buckets[t.random.IntN(len(buckets))]
}

// randomKey draws from a small set, so that operations often touch the same key.
func (t *checkRun) randomKey() string {
	const alphabet = "\x00a\x80\xff"
	key := make([]byte, 1+t.random.IntN(3))
	for i := range key {
		key[i] = alphabet[t.random.IntN(len(alphabet))]
	}
	return string(key)
}

func (t *checkRun) randomBound() string {
	if t.random.IntN(4) == 0 {
		return ""
	}
	return t.randomKey()
}
