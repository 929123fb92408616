package enginetest

import (
	"bytes"

	"github.com/keelson-config/keelson/core"
)

func checkOwnership(t *checkRun) {
	t.expectArgumentsLeftAlone()
	// Stores tend to copy small values anyway, and to lend out the pages of larger ones.
	for _, size := range []int{5, 3000, 70_000} {
		t.expectValueOwned(size)
	}
}

func scribble(data []byte) { copy(data, bytes.Repeat([]byte("#"), len(data))) }

func (t *checkRun) expectValueOwned(size int) {
	replace := func() []byte {
		t.write(put("a", "held", t.noise(size)))
		t.sync()
		value, err := t.engine.Get(t.ctx, "a", []byte("held"))
		must(err, "Get")
		return value
	}
	held := replace()
	original := bytes.Clone(held)
	for range 6 {
		replace()
		unchanged := false
		if catch(func() { unchanged = bytes.Equal(held, original) }) != nil || !unchanged {
			failf("a value of %d bytes that Get had returned changed when its key was written again", size)
		}
	}

	latest := replace()
	if catch(func() { scribble(latest) }) != nil {
		failf("Get returned a value of %d bytes in memory that its caller cannot write to", size)
	}
	during("after the caller changed the value that Get returned", t.expectAll)
}

func (t *checkRun) expectArgumentsLeftAlone() {
	// Spare capacity shows an engine that appends to what it is given.
	const original = "key.value.from.to."
	memory := []byte(original)
	expectUntouched := func(call string) {
		if string(memory) != original {
			failf("%s changed its caller's memory from %q to %q", call, original, memory)
		}
	}
	key, value, from, to := memory[0:3], memory[4:9], memory[10:14], memory[15:17]

	t.write(core.Mutation{Bucket: "a", Key: key, Value: value})
	expectUntouched("Write")
	_, err := t.engine.Get(t.ctx, "a", key)
	must(err, "Get")
	expectUntouched("Get")

	iterator, err := t.engine.Scan(t.ctx, "a", from, to)
	must(err, "Scan")
	defer iterator.Close()
	expectUntouched("Scan")
	scribble(memory)
	during("after the caller reused the slices that it gave to Write and Scan", func() {
		t.expectAll()
		expectPairs(describe("Scan", "a", "from", "to"), drain(iterator), t.model.scan("a", "from", "to"))
	})
}
