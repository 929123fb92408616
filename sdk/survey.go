package sdk

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
)

// sighting is what a node's health check shows. That takes no credential, so it counts as no failed login.
type sighting struct {
	node    string
	cluster lineage
	healthy bool
	// named is false for a node whose release does not name its cluster in a header. Its cluster is known only while it is healthy.
	named bool
}

// sight reports false for a node that does not answer.
func (c *Client) sight(ctx context.Context, node string) (sighting, bool) {
	ctx, cancel := context.WithTimeout(ctx, c.config.ProbeAfter)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, node+"/v1/health", nil)
	if err != nil {
		return sighting{}, false
	}
	response, err := c.http.Do(request)
	if err != nil {
		return sighting{}, false
	}
	defer response.Body.Close()
	var health struct{ Cluster string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&health) // any other answer names no cluster
	seen := sighting{node: node, cluster: lineageOf(response.Header), healthy: response.StatusCode == http.StatusOK}
	if seen.named = seen.cluster.ID != ""; !seen.named {
		seen.cluster.ID = health.Cluster
	}
	return seen, true
}

// survey asks all nodes at once, and returns those that answer, the healthy ones first.
// It waits no longer once it has a healthy node of the client's home.
func (c *Client) survey(ctx context.Context, home lineage) (seen []sighting) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, node := range c.Nodes() {
		asking.Go(func() {
			found, answered := c.sight(ctx, node)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case !answered:
			case found.healthy:
				seen = slices.Insert(seen, 0, found)
				if home.ID != "" && found.cluster.ID == home.ID {
					cancel()
				}
			default:
				seen = append(seen, found)
			}
		})
	}
	asking.Wait()
	return seen
}
