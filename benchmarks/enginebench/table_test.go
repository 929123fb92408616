package enginebench

import (
	"strings"
	"testing"
)

func TestFormsAreShownAndAFairComparisonSuggested(t *testing.T) {
	t.Parallel()
	trials := []Trial{{Level: atEngine, DataSet: "small", Measures: []Measure{{Workload: "write", RowsPerSecond: 1}}}}
	report := Report{Engines: []Result{{Engine: "leveldb", Trials: trials}, {Engine: "mine", Plugin: true, Trials: trials}}}
	table := func() string {
		var text strings.Builder
		if err := report.WriteTable(&text); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	for _, want := range []string{"Linked in: leveldb.", "  plugin:mine  ", "measure plugin:leveldb too"} {
		if !strings.Contains(table(), want) {
			t.Errorf("%q is missing from:\n%s", want, table())
		}
	}
	if !strings.Contains(string(report.Chart()), "plugin:mine") {
		t.Error("the chart does not show which engine is a plugin")
	}
	report.Engines = append(report.Engines, Result{Engine: "plugin:leveldb", Plugin: true, Trials: trials})
	if strings.Contains(table(), "fair") || strings.Contains(table(), "plugin:plugin:") {
		t.Errorf("got:\n%s", table())
	}
}
