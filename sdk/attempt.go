package sdk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
)

// attempt is one try of a call, on one node.
type attempt struct {
	*call
	node, token string
	// known is what the client knew about clusters when the attempt began.
	known *knownClusters
	// target is the only cluster that may take the call. It is zero if any may.
	target lineage
}

// outcome is the result of an attempt.
type outcome struct {
	// failure is nil if the answer was accepted.
	failure *Error
	// sent is set for every failure after which the node may have received the request.
	sent bool
	// from is the node's cluster, if that is known. foreign is set if that is not the attempt's target.
	from    lineage
	foreign bool
}

// mayHaveApplied reports whether a write that failed in this way may still have taken effect.
func (o outcome) mayHaveApplied() bool {
	return o.sent && (o.failure.Status == 0 || o.failure.Code == ErrOutcomeUnknown || o.failure.Code == ErrUnexpected)
}

// maybeWrongCluster reports whether the failure is one that a node of another cluster would give.
func (o outcome) maybeWrongCluster() bool {
	return o.failure != nil && (o.foreign || o.failure.Code == ErrUnauthenticated || o.failure.Code == ErrWrongCluster)
}

// try makes one attempt. It passes an answer to accept only if that comes from the attempt's target cluster.
func (c *Client) try(ctx context.Context, a attempt, accept acceptor) outcome {
	response, from, sent, err := c.identifiedExchange(ctx, a)
	if err != nil {
		return noAnswer(a.node, err, sent)
	}
	if from != nil && a.target.ID != "" && from.ID != a.target.ID {
		response.Body.Close()
		return c.foreignAnswer(a, *from)
	}
	result := outcome{sent: true, from: *cmp.Or(from, &lineage{})}
	if markedStale(response) {
		c.warnOfStale(a.node)
	}
	if response.StatusCode != http.StatusOK {
		result.failure = readProblem(response)
		if result.failure.retryable() || result.maybeWrongCluster() {
			return result
		}
	}
	served := *cmp.Or(from, &a.target)
	c.adoptHome(a.known, served)
	if result.failure != nil {
		return result
	}
	if err := accept(responder{a.node, served.ID}, response); err != nil {
		return noAnswer(a.node, err, true)
	}
	return result
}

func noAnswer(node string, cause error, sent bool) outcome {
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err
	}
	return outcome{failure: errorf(ErrUnavailable, "no answer from %s: %v", node, cause), sent: sent}
}

// foreignAnswer turns an answer from another cluster than the target into a failure, and logs a warning.
func (c *Client) foreignAnswer(a attempt, from lineage) outcome {
	if from.replaces(a.known.Home) {
		c.clusters.metSuccessor.Store(true)
	}
	failure := errorf(ErrUnavailable, "%s is not known to be in this client's cluster, %s", a.node, a.target.ID)
	warned := &c.warnedOfForeign
	if a.known.isObsolete(from) {
		warned = &c.warnedOfReplaced
		failure.Detail = a.node + " is in the cluster " + from.ID +
			", which has been replaced by a recovery or a restore; if that was a drill, or to go back for another " +
			"reason, restart this client, and first delete its cache file if it has one"
	}
	failure.Status = http.StatusServiceUnavailable
	if warningDue(warned) {
		c.logger.Warn("keelson: passing over a node of another cluster", "reason", failure.Detail)
	}
	return outcome{failure: failure, sent: true, from: from, foreign: true}
}

// identifiedExchange is exchange, and also returns the cluster that answered. That is nil if the node does not name its
// cluster and the client has no need to know.
//
// A node of an older release ignores the Keelson-Cluster header, and sends none. That matters once the client knows of
// a replaced cluster, because such a cluster accepts the same credentials. The client then also names the cluster of a
// write in a query parameter, which an older node refuses. It probes the node for its cluster before it trusts the
// answer, or sends the write again without the parameter.
func (c *Client) identifiedExchange(
	ctx context.Context, a attempt,
) (response *http.Response, from *lineage, sent bool, err error) {
	mustIdentify := len(a.known.Replaced) > 0
	withParameter := mustIdentify && cmp.Or(a.method, http.MethodGet) != http.MethodGet
	if response, sent, err = c.exchange(ctx, a, withParameter); err != nil {
		return nil, nil, sent, err
	}
	if named := lineageOf(response.Header); named.ID != "" {
		return response, &named, true, nil
	}
	if !mustIdentify || !isNodeAnswer(response) {
		return response, nil, true, nil
	}

	seen, _ := c.probeNode(ctx, a.node)
	if seen.named {
		seen.cluster = lineage{} // a load balancer sent the probe to another node than the call
	}
	if seen.cluster.ID == a.target.ID && withParameter && response.StatusCode == http.StatusBadRequest {
		response.Body.Close()
		response, sent, err = c.exchange(ctx, a, false)
	}
	return response, &seen.cluster, sent, err
}

// isNodeAnswer reports whether a node has decided the call. That is not so in an outage, or for a proxy's error page.
func isNodeAnswer(response *http.Response) bool {
	isProblem := strings.HasPrefix(response.Header.Get("Content-Type"), "application/problem+json")
	return response.StatusCode == http.StatusOK || isProblem && response.StatusCode < http.StatusInternalServerError
}

// exchange sends one request. With an error, sent says whether the node may have received it.
func (c *Client) exchange(
	ctx context.Context, a attempt, withParameter bool,
) (response *http.Response, sent bool, err error) {
	query := url.Values{}
	maps.Copy(query, a.query)
	if withParameter {
		query.Set("cluster", a.target.ID)
	}
	if a.afterIn != "" && a.afterIn != a.target.ID {
		query.Del("after") // one cluster's revision means nothing in another
	}
	address := a.node + a.path
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(a.method, http.MethodGet), address, bytes.NewReader(a.body))
	if err != nil {
		return nil, false, err
	}
	maps.Copy(request.Header, c.identity)
	maps.Copy(request.Header, a.header)
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	if a.target.ID != "" {
		request.Header.Set("Keelson-Cluster", a.target.ID)
	}
	// net/http resends a request with an idempotency key if its pooled connection was dead. So a dial error does not
	// prove that nothing was sent, and a trace must tell whether there ever was a connection.
	var traced, connected atomic.Bool
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { traced.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}
	response, err = c.doWithWatchdog(request.WithContext(httptrace.WithClientTrace(ctx, trace)), a.node, a.stream)
	return response, connected.Load() || !traced.Load(), err
}
