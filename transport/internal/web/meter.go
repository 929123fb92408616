package web

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

var durationBounds = []float64{.0005, .001, .0025, .005, .01, .025, .1, .25, 1, 5, 30}

// meter times one route's requests, by status. A series exists from its first request.
type meter struct {
	set      *metrics.Set
	byStatus sync.Map
}

// finish records the request's duration, releases its share of the body budget, and returns it to the pool.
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
		name := fmt.Sprintf(`keelson_http_request_duration_seconds{method=%q,route=%q,status="%d"}`,
			r.Request.Method, r.FullPath(), status)
		series, _ = m.byStatus.LoadOrStore(status, m.set.GetOrCreatePrometheusHistogramExt(name, durationBounds))
	}
	series.(*metrics.PrometheusHistogram).UpdateDuration(started)
}
