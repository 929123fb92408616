package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The choices in a Plan.
var (
	// DefaultKinds are those that have a goal.
	DefaultKinds = slices.DeleteFunc(slices.Clone(Kinds), func(kind string) bool { return kind == "edit" || kind == "sustained" })
	Kinds        = []string{"read-local", "read-linearizable", "write", "edit", "watch", "fan-out", "failover", "idle", "sustained"}
	Targets      = []string{toLeader, toAll}
	WriteFormats = []string{"yaml", "properties"}
	EditFormats  = []string{"yaml", "properties", "json", "toml", "conf"}
)

const (
	toLeader = "leader"
	toAll    = "spread"
)

// Plan says which cases to run, and how.
type Plan struct {
	Kinds, Targets, WriteFormats, EditFormats []string

	ReadClients               int
	WriteClients, EditClients []int
	// Documents is how many the writes are spread over.
	Documents int
	// Watchers is how many a write fans out to.
	Watchers int
	// Runs is how often a case is measured. For failover that is Kills, and sustained runs once.
	Runs, Kills int

	Seed             uint64
	WarmUp, Duration time.Duration
	// Sustain takes the place of Duration in the sustained case.
	Sustain time.Duration
	// Pin gives the servers one core and the load another during reads, where that can be done.
	Pin bool
}

// Case is one line of the report.
type Case struct {
	Name string
	// Unit is that of Sample.Value.
	Unit string
	// Beside names the case that this one is to be compared with, if any.
	Beside string
	Runs   int
	// KeelsonOnly marks work that a peer is not asked to do.
	KeelsonOnly bool
	Goals       []Goal

	nodes       int
	killsLeader bool
	cores       *cores
	measure     func(context.Context, stage) (Sample, error)
}

// Sample is one run of a case. Percentiles are in milliseconds.
type Sample struct {
	Value      float64 `json:"value"`
	Operations int     `json:"operations,omitempty"`
	P50        float64 `json:"p50Ms,omitempty"`
	P99        float64 `json:"p99Ms,omitempty"`
	// CPU is the time of all nodes and their plugins, in microseconds for each operation.
	CPU float64 `json:"cpuMicrosPerOperation,omitempty"`
	// Memory is resident at the end, in MB: that of the node with the watchers, or else the leader's.
	Memory float64 `json:"memoryMB,omitempty"`
	Note   string  `json:"note,omitempty"`
}

// stage is the cluster that a case runs on.
type stage struct {
	Cluster
	nodes, leader int
	term          uint64
}

// follower counts on from the leader.
func (s stage) follower(n int) int { return (s.leader + 1 + n%(s.nodes-1)) % s.nodes }

// These bound a run.
const (
	maxClients   = 10_000
	maxDocuments = 1_000_000
	maxDuration  = 10 * time.Minute
	maxSustain   = time.Hour
	maxRuns      = 100
)

func (p Plan) check() error {
	err := errors.Join(among("workload", p.Kinds, Kinds), among("target", p.Targets, Targets),
		among("write format", p.WriteFormats, WriteFormats), among("edit format", p.EditFormats, EditFormats))
	clients := slices.Concat([]int{p.ReadClients, p.Watchers}, p.WriteClients, p.EditClients)
	switch {
	case slices.Min(clients) < 1 || slices.Max(clients) > maxClients:
		return fmt.Errorf("a number of clients or watchers must be 1 to %d", maxClients)
	case len(p.WriteClients) == 0:
		return errors.New("name at least one number of clients that write")
	case min(p.Runs, p.Kills) < 1 || max(p.Runs, p.Kills) > maxRuns:
		return fmt.Errorf("the numbers of runs and kills must be 1 to %d", maxRuns)
	case p.Sustain <= 0 || p.Sustain > maxSustain:
		return fmt.Errorf("the time to sustain the load must be above 0 and at most %v", maxSustain)
	case p.Documents < 1 || p.Documents > maxDocuments:
		return fmt.Errorf("the number of documents must be 1 to %d", maxDocuments)
	case p.Duration <= 0 || p.WarmUp < 0 || max(p.Duration, p.WarmUp) > maxDuration:
		return fmt.Errorf("the duration must be above 0, the warm-up 0 or more, and each at most %v", maxDuration)
	}
	return err
}

func among(what string, chosen, known []string) error {
	if len(chosen) == 0 || slices.ContainsFunc(chosen, func(one string) bool { return !slices.Contains(known, one) }) {
		return fmt.Errorf("%q is no choice of %s; choose among %s", strings.Join(chosen, ","), what, strings.Join(known, ", "))
	}
	return nil
}

// Cases checks the plan, and returns what it asks for.
func (p Plan) Cases() (cases []Case, err error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	var pinned *cores
	placement := "unpinned"
	if p.Pin {
		if pinned, err = findCores(); err != nil {
			return nil, err
		}
	}
	if pinned != nil {
		placement = "pinned"
	}
	add := func(c Case) {
		if kind, _, _ := strings.Cut(c.Name, " "); slices.Contains(p.Kinds, kind) {
			c.Runs, c.Goals = cmp.Or(c.Runs, p.Runs), goals[c.Name]
			cases = append(cases, c)
		}
	}
	name := func(kind, detail, target string, clients int) string {
		return fmt.Sprintf("%s %s %s clients=%d", kind, detail, target, clients)
	}

	add(Case{Name: fmt.Sprintf("read-local %s clients=%d", placement, p.ReadClients), Unit: "reads/s", nodes: 1, cores: pinned,
		measure: p.reads(Client.ReadLocal, toLeader)})
	for _, target := range p.Targets {
		add(Case{Name: name("read-linearizable", placement, target, p.ReadClients), Unit: "reads/s", nodes: 3, cores: pinned,
			measure: p.reads(Client.Read, target)})
		for _, format := range p.WriteFormats {
			for _, clients := range p.WriteClients {
				add(Case{Name: name("write", format, target, clients), Unit: "writes/s", nodes: 3, measure: p.writes(format, target, clients)})
			}
		}
		for _, format := range p.EditFormats {
			whole := p.WriteFormats[max(0, slices.Index(p.WriteFormats, format))]
			for _, clients := range p.EditClients {
				add(Case{Name: name("edit", format, target, clients), Unit: "writes/s", Beside: name("write", whole, target, clients), nodes: 3,
					KeelsonOnly: true, measure: p.edits(format, target, clients)})
			}
		}
	}
	add(Case{Name: "watch on a follower", Unit: "ms", nodes: 3, measure: p.watch(1, Streamed, watchGap)})
	for _, delivery := range []Delivery{Streamed, LongPoll} {
		add(Case{Name: fmt.Sprintf("fan-out %s watchers=%d", delivery, p.Watchers), Unit: "ms", KeelsonOnly: delivery == LongPoll, nodes: 3,
			measure: p.watch(p.Watchers, delivery, fanOutGap)})
	}
	add(Case{Name: "failover", Unit: "ms", Runs: p.Kills, nodes: 3, killsLeader: true, measure: p.failover})
	add(Case{Name: "idle memory", Unit: "MB", nodes: 1, measure: p.idleMemory})
	add(Case{Name: fmt.Sprint("sustained for ", p.Sustain), Unit: "writes/s", Runs: 1, KeelsonOnly: true, nodes: 3, measure: p.sustained})
	return cases, nil
}

// Run measures the case once, on a cluster of its own. One wrong reply fails it.
func (c Case) Run(ctx context.Context, system System) (_ Sample, err error) {
	layout := Layout{Nodes: c.nodes}
	if c.cores != nil {
		layout.Launcher = c.cores.launcher()
	}
	cluster, err := system.Start(ctx, layout)
	if err != nil {
		return Sample{}, err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if c.cores != nil {
		defer func() { err = errors.Join(err, c.cores.unpinSelf()) }()
		if err := c.cores.pinSelf(); err != nil {
			return Sample{}, err
		}
	}

	leader, err := cluster.Leader()
	if err != nil {
		return Sample{}, err
	}
	s := stage{cluster, c.nodes, leader.Node, leader.Term}
	sample, err := c.measure(ctx, s)
	if c.killsLeader {
		return sample, err
	}
	// An election is also the likely cause of a failed request, so it is reported beside one.
	if err := errors.Join(err, s.undisturbed()); err != nil {
		return Sample{}, err
	}
	if sample.Memory == 0 {
		sample.Memory, err = s.megabytes(ctx, s.leader)
	}
	return sample, err
}

// undisturbed fails if there has been an election since the case began.
func (s stage) undisturbed() error {
	before := Leader{s.leader, s.term}
	after, err := s.Leader()
	if err == nil && after != before {
		return fmt.Errorf("the term or the leader changed during the run, from node %d in term %d to node %d in term %d; is the machine overloaded?",
			before.Node, before.Term, after.Node, after.Term)
	}
	return err
}
