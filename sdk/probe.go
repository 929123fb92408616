package sdk

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
)

// probeResult is what a node's health check shows. The check takes no credential, so it cannot count as a failed login.
type probeResult struct {
	node    string
	cluster lineage
	healthy bool
	// named is false for a node whose release does not name its cluster in a header. Its cluster is known only while it
	// is healthy.
	named bool
}

// probeNode asks a node for its health and its cluster. It reports false if the node does not answer.
func (c *Client) probeNode(ctx context.Context, node string) (probeResult, bool) {
	ctx, cancel := context.WithTimeout(ctx, c.config.ProbeAfter)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, node+"/v1/health", nil)
	if err != nil {
		return probeResult{}, false
	}
	response, err := c.http.Do(request)
	if err != nil {
		return probeResult{}, false
	}
	defer response.Body.Close()
	var health struct{ Cluster string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&health) // any other answer names no cluster
	seen := probeResult{node: node, cluster: lineageOf(response.Header), healthy: response.StatusCode == http.StatusOK}
	seen.named = seen.cluster.ID != ""
	if !seen.named {
		seen.cluster.ID = health.Cluster
	}
	return seen, true
}

// probeAll probes all nodes at once, and returns those that answer, the healthy ones first. It stops waiting once it
// has found a healthy node of the client's home cluster.
func (c *Client) probeAll(ctx context.Context, home lineage) (seen []probeResult) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, node := range c.Nodes() {
		asking.Go(func() {
			found, answered := c.probeNode(ctx, node)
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
