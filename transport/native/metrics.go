package native

import (
	"bytes"
	"fmt"
	"net/http/pprof"

	"github.com/VictoriaMetrics/metrics"

	"github.com/keelson-config/keelson/transport/internal/web"
)

// Without this the library leaves out the TYPE lines.
func init() { metrics.ExposeMetadata(true) }

func exposeMetrics(r *web.Request) error {
	var out bytes.Buffer
	gauge := func(name string, value uint64) { metrics.WriteGaugeUint64(&out, "keelson_"+name, value) }
	counter := func(name string, value uint64) { metrics.WriteCounterUint64(&out, "keelson_"+name+"_total", value) }
	one := map[bool]uint64{true: 1}
	f := r.Center.Stats()

	gauge("healthy", one[f.Healthy])
	gauge("cluster_version", uint64(f.ClusterVersion))
	gauge("cluster_alarm", one[f.Alarm])
	gauge("revision", f.Revision)
	gauge("documents", uint64(f.Documents))
	gauge("watches", uint64(f.Watches))
	gauge("queued_writes", uint64(f.QueuedWrites))
	gauge("raft_leader", one[f.Leads])
	gauge("raft_term", f.Term)
	gauge("raft_last_index", f.LastIndex)
	gauge("raft_applied_index", f.AppliedIndex)
	counter("raft_leader_changes", f.LeaderChanges)
	counter("raft_snapshots", f.Snapshots)
	gauge(fmt.Sprintf("engine_info{engine=%q}", f.Engine), 1)
	gauge("engine_bytes", uint64(f.Bytes))
	gauge("engine_capacity_bytes", uint64(f.Capacity))
	counter("engine_batches", f.Entries)
	metrics.WriteCounterFloat64(&out, "keelson_engine_batch_seconds_total", f.Applying.Seconds())
	counter("engine_failures", f.EngineFailures)
	counter("engine_restarts", f.EngineRestarts)
	r.Metrics.WritePrometheus(&out)
	metrics.WriteProcessMetrics(&out)
	return r.ReplyBytes("text/plain; version=0.0.4; charset=utf-8", out.Bytes())
}

func profile(r *web.Request) error {
	if err := r.Caller.RequireSuperuser(); err != nil {
		return err
	}
	switch name := r.Segment("profile"); name {
	case "profile":
		pprof.Profile(r.Writer, r.Request)
	case "trace":
		pprof.Trace(r.Writer, r.Request)
	default:
		pprof.Handler(name).ServeHTTP(r.Writer, r.Request)
	}
	return nil
}
