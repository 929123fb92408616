package enginebench

import (
	"testing"
	"time"
)

func TestMeasure(t *testing.T) {
	t.Parallel()
	watch := stopwatch{total: 2 * time.Second, rows: 1000}
	for call := range time.Duration(200) {
		watch.calls = append(watch.calls, 200-call)
	}
	if got := watch.measure("read"); got != (Measure{"read", 200, 1000, 500, 100, 198}) {
		t.Errorf("got %+v", got)
	}
}
