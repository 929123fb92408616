package workload

// Goal bounds a figure of Keelson's, or its ratio to another. It has one of the two bounds.
type Goal struct {
	// Part picks one of the case's rows, if it has several.
	Part    string  `json:"-"`
	Measure Measure `json:"measure"`
	AtLeast float64 `json:"atLeast,omitempty"`
	AtMost  float64 `json:"atMost,omitempty"`
	Basis   Basis   `json:"basis,omitempty"`
	// Against names the row that the figure is divided by, if that has another name. Of several, the highest counts.
	Against []string `json:"against,omitempty"`
}

// Basis is what a figure is divided by.
type Basis string

// Own is another row of the same system. An Absolute figure is divided by nothing.
const (
	Etcd     Basis = ""
	Own      Basis = "own"
	Absolute Basis = "absolute"
)

// Measure picks one of a row's figures.
type Measure string

// Median is that of Sample.Value.
const (
	Median Measure = "median"
	P50    Measure = "p50 ms"
	P99    Measure = "p99 ms"
	CPU    Measure = "CPU µs/op"
	Memory Measure = "MB"
)

// sameCost is how much a cost may rise and still count as the same, given the spread between runs.
const sameCost = 1.2

// Met says whether the ratio is within the bound.
func (g Goal) Met(ratio float64) bool {
	return ratio >= g.AtLeast && (g.AtMost == 0 || ratio <= g.AtMost)
}

// goals go by a case's whole name, since each holds only for that size of load.
var goals = map[string][]Goal{
	"read-local pinned clients=100":               {{Measure: Median, AtLeast: 2}},
	"read-linearizable pinned leader clients=100": {{Measure: Median, AtLeast: 1}},
	"write yaml leader clients=1":                 {{Measure: P50, AtMost: 1}},
	"write yaml leader clients=64":                {{Measure: Median, AtLeast: 1.5}},
	"write yaml leader clients=256":               {{Measure: Median, AtLeast: 2}},
	"watch on a follower":                         {{Measure: Median, AtMost: 1.5}},
	"fan-out streamed watchers=5000": {
		{Measure: Median, AtMost: 1.0 / 4}, {Measure: Memory, AtMost: 1.0 / 3},
	},
	"fan-out long-poll watchers=5000": {{
		Measure: Median, AtMost: 1.0 / 2, Against: []string{"fan-out streamed watchers=5000"},
	}},
	"failover":    {{Measure: Median, AtMost: 1.0 / 2}},
	"idle memory": {{Measure: Median, AtMost: 1}},
}

// RowName is that of a part of a case.
func RowName(ofCase, part string) string {
	if part == "" {
		return ofCase
	}
	return ofCase + ": " + part
}

// against sets the goal's part against the same part of another case on the same system.
func (g Goal) against(otherCase string) Goal {
	g.Basis, g.Against = Own, []string{RowName(otherCase, g.Part)}
	return g
}
