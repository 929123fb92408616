package sdk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// call is one request, which may be sent several times and to several nodes.
type call struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	// public calls carry no credential.
	public bool
	// stream is set for a call whose reply does not end.
	stream *watchStream
	// afterIn is the id of the cluster that issued the revision in the parameter "after", if that is known.
	afterIn string
}

func (r *call) writes() bool { return r.header.Get("Idempotency-Key") != "" }

func (r *call) unexpected() error {
	return errorf(ErrUnexpected, "the answer to %s is not a Keelson reply; check the address", r.path)
}

func mustMarshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only this package's own types come here
	}
	return data
}

// decode sends a call and reads its JSON reply.
func (c *Client) decode(ctx context.Context, r call, into any) error {
	_, body, err := c.fetch(ctx, r)
	if err == nil && json.Unmarshal(body, into) != nil {
		return r.unexpected()
	}
	return err
}

// fetch sends a call and reads its whole reply.
func (c *Client) fetch(ctx context.Context, r call) (header http.Header, body []byte, err error) {
	err = c.send(ctx, r, func(_ responder, response *http.Response) (err error) {
		defer response.Body.Close()
		header = response.Header
		body, err = io.ReadAll(response.Body)
		return err
	})
	return header, body, err
}

// responder is the node that an answer came from. cluster is empty if it is not known.
type responder struct{ node, cluster string }

// acceptor reads a node's 200 answer. It must close the body, or pass it to someone who will.
type acceptor func(from responder, response *http.Response) error

// send tries nodes in turn until one answers 200 and accept succeeds, or until the time for retries is up.
func (c *Client) send(ctx context.Context, r call, accept acceptor) error {
	var token string
	if !r.public {
		var err error
		if token, err = c.credential(ctx, ""); err != nil {
			return err
		}
	}
	giveUp := time.Now().Add(c.config.RetryFor)
	var mayHaveApplied, renewed bool
	for tries, refused := 0, 0; ; tries++ {
		node, count := c.nodes.preferred()
		began := time.Now()
		known := c.clusters.known.Load()
		a := attempt{call: &r, node: node, token: token, known: known, target: known.Home}
		result := c.tryClusters(ctx, a, accept)
		failure := result.failure
		if failure == nil {
			return nil
		}
		if failure.Code == ErrUnauthenticated && !r.public && !renewed {
			fresh, err := c.credential(ctx, token)
			if err == nil && fresh != token {
				token, renewed = fresh, true
				continue
			}
			if err != nil && !mayHaveApplied {
				return err
			}
		}
		if failure.Code == ErrUnauthenticated && !r.public && token == "" {
			failure.Detail = "this needs a credential, and the client has none: " +
				"set Config.Token, which FromEnv reads from KEELSON_TOKEN"
		}
		// If an earlier attempt may have applied the write, only a refusal of the write itself shows that it did not. A
		// refusal from what may be the wrong cluster shows nothing.
		retryable := failure.retryable()
		if !retryable && (!mayHaveApplied || !result.maybeWrongCluster()) {
			return failure
		}
		mayHaveApplied = mayHaveApplied || r.writes() && result.mayHaveApplied()
		if ctx.Err() == nil {
			c.nodes.moveOnFrom(node)
		}
		refused++
		if result.sent {
			refused = 0
		}
		// If no node could even be reached, there is no election to wait for.
		allDown := refused >= count && refused == tries+1
		// An attempt is never cut short, because that would leave a write's outcome unknown. So none begins if most of
		// it would fall after the deadline.
		outOfTime := tries+1 >= count && time.Until(giveUp) < time.Since(began)/2
		if allDown || !retryable || outOfTime || !pause(ctx, tries/count) {
			if mayHaveApplied && failure.Code != ErrOutcomeUnknown {
				unknown := errorf(ErrOutcomeUnknown, "the write may or may not have been applied: %v", failure)
				return errors.Join(unknown, ctx.Err())
			}
			return cmp.Or(ctx.Err(), error(failure))
		}
	}
}

// warningInterval is the least time between two warnings of one kind.
const warningInterval = time.Minute

// warningDue reports whether it is time for another warning, and notes the time if so.
func warningDue(warned *atomic.Pointer[time.Time]) bool {
	last := warned.Load()
	return (last == nil || time.Since(*last) >= warningInterval) && warned.CompareAndSwap(last, new(time.Now()))
}

func markedStale(response *http.Response) bool { return response.Header.Get("Keelson-Stale") != "" }

func (c *Client) warnOfStale(node string) {
	if warningDue(&c.warnedOfStale) {
		c.logger.Warn("keelson: the node is out of touch with its cluster, so its answer may be stale", "node", node)
	}
}

// pause backs off by the number of rounds over all nodes, with jitter. It reports whether ctx is still alive.
func pause(ctx context.Context, round int) bool {
	return sleep(ctx, backOff(round, 20*time.Millisecond, time.Second))
}

func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// backOff doubles with each round, and is spread over its upper half so that clients do not move in step.
func backOff(round int, first, most time.Duration) time.Duration {
	longest := min(first<<min(round, 10), most)
	return longest/2 + rand.N(longest/2)
}
