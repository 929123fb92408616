package enginebench

import (
	"fmt"
	"math/rand/v2"
)

// row is a key with its value. To the manager it is a document of plain text, which nothing parses.
type row struct {
	bucket, key string
	// Every row is written twice: first with earlier, then with value.
	earlier, value []byte
}

// shape is the size of a data set at scale 1.
type shape struct {
	buckets, rows, valueSize int
	// batch is how many rows go in one write, and reads how many are read one by one.
	batch, reads int
}

// scaled keeps the sizes of values and batches, and changes the counts.
func (s shape) scaled(scale float64) shape {
	times := func(count int) int { return max(2, int(float64(count)*scale)) }
	s.rows, s.reads = times(s.rows), times(s.reads)
	s.buckets = min(s.buckets, s.rows)
	return s
}

// corpusSlack is how many different values there are.
const corpusSlack = 1 << 20

// generate returns each bucket's rows in key order. Values are substrings of one shared text, so that
// the benchmark's own memory is small beside the engine's.
func generate(s shape, random *rand.Rand) [][]row {
	corpus := settingsText(corpusSlack+s.valueSize, random)
	window := func() []byte { return corpus[random.IntN(corpusSlack):][:s.valueSize:s.valueSize] }
	buckets := make([][]row, s.buckets)
	for b := range buckets {
		name := fmt.Sprintf("bench-%05d", b)
		for i := b; i < s.rows; i += s.buckets {
			buckets[b] = append(buckets[b], row{name, fmt.Sprintf("%010d.raw", i), window(), window()})
		}
	}
	return buckets
}

// settingsText has repeating keys and random values, so it compresses in part, as settings do.
func settingsText(size int, random *rand.Rand) []byte {
	words := []string{"server", "client", "pool", "timeout", "retry", "cache", "limit", "address"}
	word := func() string { return words[random.IntN(len(words))] }
	text := make([]byte, 0, size+64)
	for len(text) < size {
		text = fmt.Appendf(text, "%s.%s.%s=%x\n", word(), word(), word(), random.Uint32())
	}
	return text
}

type text interface{ string | []byte }

func checkValue[T text](want *row, got T, value []byte) error {
	if string(got) != string(value) {
		return fmt.Errorf("%s/%s came back as %d bytes that are not the %d written",
			want.bucket, want.key, len(got), len(value))
	}
	return nil
}

// checkNext compares a scanned row with the first of want, and returns the rest.
func checkNext[T text](want []row, key, value T) ([]row, error) {
	if len(want) == 0 || string(key) != want[0].key {
		return nil, fmt.Errorf("a scan returned the key %.40q where it does not belong", string(key))
	}
	return want[1:], checkValue(&want[0], value, want[0].value)
}

func checkEnd(want []row) error {
	if len(want) > 0 {
		return fmt.Errorf("a scan ended before %s/%s", want[0].bucket, want[0].key)
	}
	return nil
}
