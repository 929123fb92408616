package consul

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/benchmarks/load/nodes"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

func TestAWatcherFollowsTheIndexAndSkipsRepliesWithNoChange(t *testing.T) {
	replies := map[string]struct {
		status      int
		index, text string
	}{"0": {404, "5", ""}, "5": {404, "6", ""}, "6": {200, "7", "one"}, "7": {200, "8", "one"}, "8": {200, "9", "two"}, "9": {500, "9", "broken"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := replies[r.FormValue("index")]
		w.Header().Set("X-Consul-Index", reply.index)
		w.WriteHeader(reply.status)
		fmt.Fprint(w, reply.text)
	}))
	defer server.Close()
	c := cluster{&nodes.Group{Clients: []string{server.Listener.Addr().String()}}}
	w, err := c.Watch(t.Context(), 0, workload.Document{Name: "a", Format: "yaml"}, workload.LongPoll)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"one", "two"} {
		if got, err := w.Next(); err != nil || got != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if _, err := w.Next(); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}
