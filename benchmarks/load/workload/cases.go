package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The choices in a Plan.
var (
	// EtcdKinds have goals against etcd, and OwnKinds mostly against Keelson's other figures.
	EtcdKinds = []string{"read-local", "read-linearizable", "write", "watch", "fan-out", "failover", "idle"}
	OwnKinds  = []string{"routes", "busy", "scale", "idle-watchers", "replica", "cli"}
	// DefaultKinds are those that have a goal.
	DefaultKinds = slices.Concat(EtcdKinds, OwnKinds)
	Kinds        = slices.Concat(DefaultKinds, []string{"edit", "sustained"})
	Targets      = []string{toLeader, toAll}
	WriteFormats = []string{"yaml", "properties"}
	EditFormats  = []string{"yaml", "properties", "json", "toml", "conf"}
)

const (
	toLeader = "leader"
	toAll    = "spread"
	toEdge   = "edge"
)

// Plan says which cases to run, and how.
type Plan struct {
	Kinds, Targets, WriteFormats, EditFormats []string

	ReadClients               int
	WriteClients, EditClients []int
	// Documents is how many the writes are spread over.
	Documents int
	// ManyDocuments is how many routes reads across, and busy holds. Sizes are the numbers in scale.
	ManyDocuments int
	Sizes         []int
	// Watchers is how many a write fans out to. IdleWatchers is cut to fit the limit on open files.
	Watchers, IdleWatchers int
	// Runs is how often a case is measured.
	// For failover that is Kills, for scale and idle-watchers LongRuns, and sustained runs once.
	Runs, Kills, LongRuns int

	Seed             uint64
	WarmUp, Duration time.Duration
	// Sustain takes the place of Duration in the sustained case.
	Sustain time.Duration
	// Rest is how long the CPU time of idle watchers is measured.
	Rest time.Duration
	// Pin gives the servers one core and the load another during reads, where that can be done.
	Pin bool
}

// Case is what one cluster is started for. It gives the report one row, or one for each of its parts.
type Case struct {
	Name string
	// Beside names the case that this one is to be compared with, if any.
	Beside string
	Runs   int
	Needs  Ability
	Goals  []Goal

	layout      Layout
	killsLeader bool
	cores       *cores
	play        func(*script)
}

// RunsOn is 0 for a system that cannot do the case.
func (c Case) RunsOn(system System) int {
	traits := system.Traits()
	if c.Needs&^traits.Can != 0 {
		return 0
	}
	return min(c.Runs, cmp.Or(traits.MostRuns, c.Runs))
}

// Sample is one run of a row. Percentiles are in milliseconds.
type Sample struct {
	Part       string  `json:"-"`
	Unit       string  `json:"-"`
	Value      float64 `json:"value"`
	Operations int     `json:"operations,omitempty"`
	P50        float64 `json:"p50Ms,omitempty"`
	P99        float64 `json:"p99Ms,omitempty"`
	// CPU is the time of all nodes and their plugins, in microseconds for each operation.
	CPU float64 `json:"cpuMicrosPerOperation,omitempty"`
	// LoadCPU is the same for this program.
	LoadCPU float64 `json:"loadCpuMicrosPerOperation,omitempty"`
	// Memory is resident at the end, in MB: that of the node with the watchers, or else the leader's.
	Memory float64 `json:"memoryMB,omitempty"`
	Note   string  `json:"note,omitempty"`
}

// These bound a run.
const (
	maxClients   = 10_000
	maxIdlers    = 25_000
	maxDocuments = 1_000_000
	maxDuration  = 10 * time.Minute
	maxSustain   = time.Hour
	maxRuns      = 100
)

func (p Plan) check() error {
	err := errors.Join(among("workload", p.Kinds, Kinds), among("target", p.Targets, Targets),
		among("write format", p.WriteFormats, WriteFormats), among("edit format", p.EditFormats, EditFormats))
	clients := slices.Concat([]int{p.ReadClients, p.Watchers}, p.WriteClients, p.EditClients)
	documents := slices.Concat([]int{p.Documents, p.ManyDocuments}, p.Sizes)
	switch {
	case slices.Min(clients) < 1 || slices.Max(clients) > maxClients:
		return fmt.Errorf("a number of clients or watchers must be 1 to %d", maxClients)
	case len(p.WriteClients) == 0:
		return errors.New("name at least one number of clients that write")
	case min(p.Runs, p.Kills, p.LongRuns) < 1 || max(p.Runs, p.Kills, p.LongRuns) > maxRuns:
		return fmt.Errorf("the numbers of runs and kills must be 1 to %d", maxRuns)
	case p.Sustain <= 0 || p.Sustain > maxSustain:
		return fmt.Errorf("the time to sustain the load must be above 0 and at most %v", maxSustain)
	case p.IdleWatchers < 1 || p.IdleWatchers > maxIdlers:
		return fmt.Errorf("the number of idle watchers must be 1 to %d", maxIdlers)
	case p.Rest <= 0 || p.Rest > maxDuration:
		return fmt.Errorf("the time at rest must be above 0 and at most %v", maxDuration)
	case len(p.Sizes) == 0 || !slices.IsSorted(p.Sizes) || len(slices.Compact(slices.Clone(p.Sizes))) < len(p.Sizes):
		return errors.New("name the sizes in rising order, as in 10000,100000")
	case slices.Min(documents) < 1 || slices.Max(documents) > maxDocuments:
		return fmt.Errorf("a number of documents must be 1 to %d", maxDocuments)
	case p.Duration <= 0 || p.WarmUp < 0 || max(p.Duration, p.WarmUp) > maxDuration:
		return fmt.Errorf("the duration must be above 0, the warm-up 0 or more, and each at most %v", maxDuration)
	}
	return err
}

func among(what string, chosen, known []string) error {
	if len(chosen) == 0 || slices.ContainsFunc(chosen, func(one string) bool { return !slices.Contains(known, one) }) {
		return fmt.Errorf("%q is no choice of %s; choose among %s",
			strings.Join(chosen, ","), what, strings.Join(known, ", "))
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
			c.Runs, c.Goals = cmp.Or(c.Runs, p.Runs), append(c.Goals, goals[c.Name]...)
			cases = append(cases, c)
		}
	}
	name := func(kind, detail, target string, clients int) string {
		return fmt.Sprintf("%s %s %s clients=%d", kind, detail, target, clients)
	}
	one, three := Layout{Nodes: 1}, Layout{Nodes: 3}

	add(Case{Name: fmt.Sprintf("read-local %s clients=%d", placement, p.ReadClients), layout: one, cores: pinned,
		play: only("reads/s", p.reads(Client.ReadLocal, toLeader))})
	for _, target := range p.Targets {
		add(Case{Name: name("read-linearizable", placement, target, p.ReadClients),
			Needs: Replicates | Linearizes, layout: three, cores: pinned,
			play: only("reads/s", p.reads(Client.Read, target))})
		for _, format := range p.WriteFormats {
			for _, clients := range p.WriteClients {
				add(Case{
					Name: name("write", format, target, clients), Needs: Replicates,
					layout: three, play: only("writes/s", p.writes(format, target, clients)),
				})
			}
		}
		for _, format := range p.EditFormats {
			whole := p.WriteFormats[max(0, slices.Index(p.WriteFormats, format))]
			for _, clients := range p.EditClients {
				add(Case{Name: name("edit", format, target, clients),
					Beside: name("write", whole, target, clients), Needs: KeelsonsOwn, layout: three,
					play: only("writes/s", p.edits(format, target, clients))})
			}
		}
	}
	add(Case{
		Name: "watch on a follower", Needs: Replicates, layout: three, play: only("ms", p.watch(1, Quickest, watchGap)),
	})
	fanOut := func(delivery Delivery, needs Ability) {
		add(Case{Name: fmt.Sprintf("fan-out %s watchers=%d", delivery, p.Watchers),
			Needs: Replicates | needs, layout: three,
			play: only("ms", p.watch(p.Watchers, delivery, fanOutGap))})
	}
	fanOut(Streamed, Streams)
	fanOut(LongPoll, LongPolls)
	add(Case{
		Name: "failover", Runs: p.Kills, Needs: Replicates | Linearizes,
		layout: three, killsLeader: true, play: only("ms", p.failover),
	})
	add(Case{Name: "idle memory", layout: one, play: only("MB", p.idleMemory)})

	for _, documents := range slices.Compact([]int{1, p.ManyDocuments}) {
		add(p.routesCase(placement, documents, pinned))
	}
	for _, c := range slices.Concat(p.busyCases(), p.scaleCases(), p.idlerCases(), p.replicaCases()) {
		add(c)
	}
	add(Case{
		Name: "cli get", Needs: KeelsonsOwn, layout: one, play: only("ms",
			p.command), Goals: []Goal{{Measure: Median, AtMost: 30, Basis: Absolute}},
	})
	add(Case{
		Name: fmt.Sprint("sustained for ", p.Sustain), Runs: 1,
		Needs: KeelsonsOwn, layout: three, play: only("writes/s", p.sustained),
	})
	return cases, nil
}
