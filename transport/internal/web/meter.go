package web

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/keelson-config/keelson/core"
)

var durationBounds = []float64{.0005, .001, .0025, .005, .01, .025, .1, .25, 1, 5, 30}

// meter times one route's requests, by status. A series exists from its first request.
type meter struct {
	set      *metrics.Set
	byStatus sync.Map
}

func (r *Request) finish(m *meter, started time.Time) {
	defer func() {
		*r = Request{}
		requests.Put(r)
	}()
	if r.reserved > 0 {
		r.bodies.Add(-r.reserved)
	}
	status := r.Writer.Status()
	if r.Request.Method == http.MethodHead {
		return // it shares its meter with GET
	}
	series, known := m.byStatus.Load(status)
	if !known {
		name := fmt.Sprintf(`keelson_http_request_duration_seconds{method=%q,route=%q,status="%d"}`, r.Request.Method, r.FullPath(), status)
		series, _ = m.byStatus.LoadOrStore(status, m.set.GetOrCreatePrometheusHistogramExt(name, durationBounds))
	}
	series.(*metrics.PrometheusHistogram).UpdateDuration(started)
}

const (
	// bodyBudget bounds the large bodies that a node holds at once. Small ones are bounded by the queue of writes.
	bodyBudget = 128 << 20
	smallBody  = 8 << 10
)

// Reserve claims room for the request's body, which is at most limit bytes, until the request ends.
func (r *Request) Reserve(limit int64) error {
	if declared := r.Request.ContentLength; declared >= 0 {
		limit = min(limit, declared)
	}
	if limit <= smallBody {
		return nil
	}
	r.reserved += limit
	if r.bodies.Add(limit) > max(bodyBudget, limit) {
		return core.Errorf(core.ErrOverloaded, "this node is holding %d MiB of other requests; try again shortly", bodyBudget>>20)
	}
	return nil
}
