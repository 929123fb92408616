package workload

// Goal bounds a figure of Keelson's over the same figure of etcd's. It has one of the two bounds.
type Goal struct {
	Measure Measure `json:"measure"`
	AtLeast float64 `json:"atLeast,omitempty"`
	AtMost  float64 `json:"atMost,omitempty"`
	// Against names etcd's case, if that is another.
	Against string `json:"against,omitempty"`
}

// Measure picks one of a case's figures.
type Measure string

// Median is that of Sample.Value.
const (
	Median Measure = "median"
	P50    Measure = "p50 ms"
	Memory Measure = "MB"
)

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
	"fan-out streamed watchers=5000":              {{Measure: Median, AtMost: 1.0 / 4}, {Measure: Memory, AtMost: 1.0 / 3}},
	"fan-out long-poll watchers=5000":             {{Measure: Median, AtMost: 1.0 / 2, Against: "fan-out streamed watchers=5000"}},
	"failover":                                    {{Measure: Median, AtMost: 1.0 / 2}},
	"idle memory":                                 {{Measure: Median, AtMost: 1}},
}
