package sdk_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
)

// typical is a document of about 150 keys.
func typical() string {
	var text strings.Builder
	for i := range 30 {
		fmt.Fprintf(&text, "service%d:\n  host: host%[1]d.internal\n  port: 80%02[1]d\n  timeout: %[1]d50ms\n  enabled: true\n  weight: 0.%[1]d5\n", i)
	}
	return text.String() + "n: 0\n"
}

func BenchmarkGetter(b *testing.B) {
	w := remoteWorld(b)
	w.write("shop/prod", typical())
	config := subscribe(b, w.Subscriber, "shop/prod")
	live, err := sdk.Bind(config, "service7", struct{ Host, Port string }{})
	check(b, err)
	for _, c := range []struct {
		name string
		read func()
	}{
		{"String", func() { config.String("service7.host", "") }},
		{"Int", func() { config.Int("service7.port", 0) }},
		{"Bool", func() { config.Bool("service7.enabled", false) }},
		{"Float", func() { config.Float("service7.weight", 0) }},
		{"Duration", func() { config.Duration("service7.timeout", 0) }},
		{"Absent", func() { config.Int("service7.absent", 0) }},
		{"Live", func() { live.Load() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.read()
			}
		})
	}
}

// BenchmarkWriteToListener times a write until a key listener runs, and until a bare reader of the
// same stream has the event's line. The two take turns, on two documents, so that both meet the same load.
func BenchmarkWriteToListener(b *testing.B) {
	server := keelsontest.New(b, map[string]string{"shop/sdk": typical(), "shop/raw": typical()})
	heard := make(chan time.Time, 1)
	subscribe(b, connect(b, server.Config()).Subscriber, "shop/sdk").OnKey("n", func(sdk.KeyChange) { heard <- time.Now() })

	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+server.Address+"/v1/watch?view=shop/raw", nil)
	check(b, err)
	request.Header = http.Header{"Accept": {"text/event-stream"}, "Authorization": {"Bearer " + server.Token}}
	stream, err := http.DefaultClient.Do(request)
	check(b, err)
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	go func() {
		for lines.Scan() {
			if bytes.HasPrefix(lines.Bytes(), []byte("data:")) {
				heard <- time.Now()
			}
		}
	}()
	<-heard

	took := map[string][]time.Duration{}
	for n := 1; b.Loop(); n++ {
		for _, reader := range []string{"sdk", "raw"} {
			began := time.Now()
			_, err := server.Set(b.Context(), "shop/"+reader, "n", fmt.Sprint(n))
			check(b, err)
			took[reader] = append(took[reader], (<-heard).Sub(began))
		}
	}
	b.ReportMetric(0, "ns/op")
	for reader, times := range took {
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2].Microseconds()), reader+"-p50-µs")
		b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), reader+"-p99-µs")
	}
}
