// Command load measures Keelson end to end: it starts real nodes on loopback,
// puts load on them through HTTP, and checks every reply. It does the same to its peers, for comparison.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/keelson-config/keelson/benchmarks/load/etcd"
	"github.com/keelson-config/keelson/benchmarks/load/keelson"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// ballast spaces out this program's garbage collections, which gRPC's clients would otherwise pay for dearly.
// It is never touched.
const ballast = 64 << 20

func main() {
	defer runtime.KeepAlive(make([]byte, ballast))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

type options struct {
	rollout                         bool
	plan                            workload.Plan
	keelson                         keelson.System
	engines                         []string
	etcd                            etcd.System
	peers                           []string
	peerRuns                        int
	peerDir                         string
	jsonFile, chartDir, profileFile string
}

const maxConnections = 1000

func parse(arguments []string, usage io.Writer) (o options, err error) {
	flags := pflag.NewFlagSet("load", pflag.ContinueOnError)
	flags.SetOutput(usage)
	flags.SortFlags = false
	choose := func(into *[]string, name string, defaults, choices []string) {
		flags.StringSliceVar(into, name, defaults, "any of "+strings.Join(choices, ", "))
	}
	flags.StringVar(&o.keelson.Bin, "bin", "../../bin", "`folder` of keelson and its plugins")
	flags.StringSliceVar(&o.engines, "engines", []string{"leveldb"}, "engines to compare; ratios are to the first")
	flags.BoolVar(&o.rollout, "rollout", false, "also measure each engine with a rollout in progress")
	flags.StringVar(&o.keelson.Settings, "settings", "", "`text` of a settings file for every node")
	flags.StringVar(&o.etcd.Program, "etcd", "", "etcd's `program`, to measure it too and check the targets")
	flags.IntVar(&o.etcd.Connections, "etcd-connections", 1,
		"gRPC connections to each etcd node, which its clients share")
	choose(&o.peers, "peers", peerNames, append([]string{noPeers}, peerNames...))
	flags.StringVar(&o.peerDir, "peer-dir", "",
		"`folder` that fetch-peers.sh installed into, to measure the peers in it")
	choose(&o.plan.Kinds, "workloads", workload.DefaultKinds, append([]string{"compared", "own"}, workload.Kinds...))
	choose(&o.plan.Targets, "targets", workload.Targets[:1], workload.Targets)
	choose(&o.plan.WriteFormats, "write-formats", workload.WriteFormats[:1], workload.WriteFormats)
	choose(&o.plan.EditFormats, "edit-formats", workload.EditFormats[:1], workload.EditFormats)
	flags.IntVar(&o.plan.ReadClients, "read-clients", 100, "clients that read")
	flags.IntSliceVar(&o.plan.WriteClients, "write-clients", []int{1, 64, 256}, "numbers of clients that write")
	flags.IntSliceVar(&o.plan.EditClients, "edit-clients", []int{1, 64}, "numbers of clients that edit")
	flags.IntVar(&o.plan.Documents, "documents", 1000, "documents that the writes are spread over")
	flags.IntVar(&o.plan.Watchers, "watchers", 5000, "watcher connections in fan-out")
	flags.IntVar(&o.plan.IdleWatchers, "idle-watchers", 20_000,
		"streams in idle-watchers, if the limit on open files allows")
	flags.IntVar(&o.plan.ManyDocuments, "many-documents", 10_000, "documents that routes reads across, and busy holds")
	flags.IntSliceVar(&o.plan.Sizes, "sizes", []int{10_000, 100_000}, "numbers of documents in scale")
	flags.DurationVar(&o.plan.Rest, "rest", 10*time.Second,
		"time over which idle-watchers measures CPU; keep-alives are spread evenly over time")
	flags.IntVar(&o.plan.Runs, "runs", 3, "runs of each case on each system")
	flags.IntVar(&o.plan.Kills, "kills", 5, "runs of failover on each system")
	flags.IntVar(&o.plan.LongRuns, "long-runs", 1, "runs of scale and idle-watchers")
	flags.IntVar(&o.peerRuns, "peer-runs", 2, "most runs of a case on a peer other than etcd")
	flags.DurationVar(&o.plan.Sustain, "sustain", 10*time.Minute, "measured time of the one sustained run")
	flags.DurationVar(&o.plan.Duration, "duration", 4*time.Second, "measured time of a run")
	flags.DurationVar(&o.plan.WarmUp, "warm-up", time.Second, "time under load before that")
	flags.Uint64Var(&o.plan.Seed, "seed", 1, "seed of the content and the choice of documents")
	flags.BoolVar(&o.plan.Pin, "pin", true,
		"for reads, give the servers one core and the load another, where there is taskset")
	flags.StringVar(&o.keelson.Dir, "dir", "",
		"`folder` on the disk to measure (default: the system's temporary folder)")
	flags.StringVar(&o.jsonFile, "json", "", "also write the figures, with every run's, to this `file`")
	flags.StringVar(&o.chartDir, "charts", "", "also draw the figures, as SVG files in this `folder`")
	flags.StringVar(&o.profileFile, "profile", "", "write this program's own CPU profile to this `file`")
	switch err := flags.Parse(arguments); {
	case err != nil:
		return o, err
	case flags.NArg() > 0 || len(o.engines) == 0:
		return o, errors.New("name the engines with a flag, as in --engines leveldb,plugin:leveldb")
	case o.peerRuns < 1:
		return o, errors.New("--peer-runs must be at least 1; --peers leaves a peer out")
	case o.etcd.Connections < 1 || o.etcd.Connections > maxConnections:
		return o, fmt.Errorf("--etcd-connections must be 1 to %d", maxConnections)
	}
	for group, kinds := range map[string][]string{"compared": workload.EtcdKinds, "own": workload.OwnKinds} {
		if i := slices.Index(o.plan.Kinds, group); i >= 0 {
			o.plan.Kinds = slices.Replace(o.plan.Kinds, i, i+1, kinds...)
		}
	}
	o.etcd.Dir = o.keelson.Dir
	return o, nil
}

func run(ctx context.Context, arguments []string, stdout, stderr io.Writer) error {
	o, err := parse(arguments, stderr)
	if err != nil {
		return err
	}
	cases, err := o.plan.Cases()
	if err != nil {
		return err
	}
	peers, absent, err := o.findPeers()
	if err != nil {
		return err
	}
	if len(absent) > 0 {
		fmt.Fprintln(stderr, absence(absent))
	}
	var systems []workload.System
	var keelsons []string
	for _, engine := range o.engines {
		system := o.keelson
		system.Engine = engine
		systems, keelsons = append(systems, system), append(keelsons, system.Name())
		system.Rollout = o.rollout
		if o.rollout {
			systems, keelsons = append(systems, system), append(keelsons, system.Name())
		}
	}
	if o.profileFile != "" {
		file, err := os.Create(o.profileFile)
		if err == nil {
			defer file.Close()
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	// The cases that were finished are worth having even if another fails.
	measured := newReport(o.plan)
	measured.Absent = absent
	err = measured.compare(ctx, cases, append(systems, peers...), stderr)
	measured.judge(cases, keelsons, o.etcd.Name())
	if len(measured.Rows) == 0 {
		return err
	}
	err = errors.Join(err, measured.writeTable(stdout))
	if o.jsonFile != "" {
		text, encodingErr := json.MarshalIndent(measured, "", "  ")
		err = errors.Join(err, encodingErr, os.WriteFile(o.jsonFile, append(text, '\n'), 0o644))
	}
	if o.chartDir != "" {
		err = errors.Join(err, measured.writeCharts(o.chartDir))
	}
	return err
}
