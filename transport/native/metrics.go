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
	stats := r.Center.Stats()

	gauge("healthy", one[stats.Healthy])
	gauge("cluster_version", uint64(stats.ClusterVersion))
	gauge("cluster_alarm", one[stats.Alarm])
	gauge("revision", stats.Revision)
	gauge("documents", uint64(stats.Documents))
	gauge("watches", uint64(stats.Watches))
	gauge("queued_writes", uint64(stats.QueuedWrites))
	gauge("raft_leader", one[stats.Leads])
	gauge("raft_term", stats.Term)
	gauge("raft_last_index", stats.LastIndex)
	gauge("raft_applied_index", stats.AppliedIndex)
	counter("raft_leader_changes", stats.LeaderChanges)
	counter("raft_snapshots", stats.Snapshots)
	gauge(fmt.Sprintf("engine_info{engine=%q}", stats.Engine), 1)
	gauge("engine_bytes", uint64(stats.Bytes))
	gauge("engine_capacity_bytes", uint64(stats.Capacity))
	counter("engine_batches", stats.Entries)
	metrics.WriteCounterFloat64(&out, "keelson_engine_batch_seconds_total", stats.Applying.Seconds())
	counter("engine_failures", stats.EngineFailures)
	counter("engine_restarts", stats.EngineRestarts)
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
