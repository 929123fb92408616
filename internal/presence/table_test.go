package presence

import (
	"strconv"
	"strings"
	"testing"
)

func TestATableIsBoundedAndKeepsTheLatest(t *testing.T) {
	t.Parallel()
	const clients = 60_000
	var table Table
	labels := strings.Repeat("x", maxLabelsSize)
	for i := range uint64(clients) {
		// A trace may grow when it is replaced.
		table.Put(Trace{Client: Client{Name: strconv.FormatUint(i, 10)}})
		table.Put(Trace{Client: Client{Name: strconv.FormatUint(i, 10), Labels: labels}, Revision: i})
	}
	size, latest := 0, 0
	table.Each(func(trace *Trace) {
		size += trace.size()
		if trace.Revision >= clients-10_000 {
			latest++
		}
	})
	if size > 33<<20 || latest != 10_000 {
		t.Errorf("the table holds %d bytes, and %d of the latest 10,000 traces", size, latest)
	}
}
