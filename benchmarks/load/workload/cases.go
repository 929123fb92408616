package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The choices in a Plan.
var (
	Kinds        = []string{"read-local", "read-linearizable", "write", "edit", "watch", "idle"}
	Targets      = []string{toLeader, "spread"}
	WriteFormats = []string{"yaml", "properties"}
	EditFormats  = []string{"yaml", "properties", "json", "toml", "conf"}
)

const toLeader = "leader"

// Plan says which cases to run, and how.
type Plan struct {
	Kinds, Targets, WriteFormats, EditFormats []string

	ReadClients               int
	WriteClients, EditClients []int
	// Documents is how many the writes are spread over.
	Documents int

	Seed             uint64
	WarmUp, Duration time.Duration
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

	nodes   int
	cores   *cores
	measure func(context.Context, stage) (Sample, error)
}

// Sample is one run of a case. Percentiles are in milliseconds.
type Sample struct {
	Value      float64 `json:"value"`
	Operations int     `json:"operations,omitempty"`
	P50        float64 `json:"p50Ms,omitempty"`
	P99        float64 `json:"p99Ms,omitempty"`
}

// stage is the cluster that a case runs on.
type stage struct {
	Cluster
	nodes, leader int
}

// These bound a run.
const (
	maxClients   = 10_000
	maxDocuments = 1_000_000
	maxDuration  = 10 * time.Minute
)

func (p Plan) check() error {
	err := errors.Join(among("workload", p.Kinds, Kinds), among("target", p.Targets, Targets),
		among("write format", p.WriteFormats, WriteFormats), among("edit format", p.EditFormats, EditFormats))
	clients := slices.Concat([]int{p.ReadClients}, p.WriteClients, p.EditClients)
	switch {
	case slices.Min(clients) < 1 || slices.Max(clients) > maxClients:
		return fmt.Errorf("a number of clients must be 1 to %d", maxClients)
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
					measure: p.edits(format, target, clients)})
			}
		}
	}
	add(Case{Name: "watch on a follower", Unit: "ms", nodes: 3, measure: p.watch})
	add(Case{Name: "idle memory", Unit: "MB", nodes: 1, measure: p.idleMemory})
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
	sample, err := c.measure(ctx, stage{cluster, c.nodes, leader})
	if err != nil {
		return Sample{}, err
	}
	after, err := cluster.Leader()
	if err == nil && after != leader {
		err = errors.New("the leader changed during the run; is the machine overloaded?")
	}
	return sample, err
}
