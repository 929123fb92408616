// Package seata is a test client that is as strict and as fragile as the Java client of Seata's
// Raft configuration center, which no Seata release has. It records whatever would hurt that one.
package seata

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/keelson-config/keelson/core/format"
)

const (
	pause       = time.Second
	pollTimeout = 30 * time.Second
	maxAge      = 30 * time.Second
)

// Config is the client's settings.
type Config struct {
	Seeds                                 []string
	Username, Password, Namespace, DataID string
	// Timeout is for all but the polls; the default is 1 s. TokenValidity defaults to 29 minutes.
	Timeout, TokenValidity time.Duration
	// WatchOnly leaves out the periodic refetch of values, which would hide a watch that missed a change.
	WatchOnly bool
}

// State is what a client holds and has been through.
type State struct {
	Values  map[string]string
	Version int64
	Nodes   []string
	Term    int64
	Logins  int
	// Faults are the answers that were discarded, refused the token, or ended a polling thread.
	Faults []string
	// Busiest is the most requests that were made within one second.
	Busiest int
}

// Client polls until it is closed.
type Client struct {
	config  Config
	http    *http.Client
	ctx     context.Context
	stop    context.CancelFunc
	threads sync.WaitGroup

	mu       sync.Mutex
	state    State
	token    string
	loggedIn time.Time
	recent   []time.Time
}

// Start tries login, the list of nodes and the values once each. It fails where the Java client
// would, and also where that would start but never follow the nodes or the values.
func Start(config Config) (*Client, error) {
	c := &Client{config: config, http: &http.Client{
		Transport:     &http.Transport{},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.ctx, c.stop = context.WithCancel(context.Background())
	err := c.renewToken(c.pickNode())
	if err == nil {
		err = c.fetchNodes()
	}
	if err == nil && len(c.state.Nodes) == 0 {
		err = errors.New("the first list of nodes is unusable")
	}
	if err == nil {
		c.state.Values, err = c.fetchValues()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.threads.Go(func() { c.follow(c.watchNodes, c.fetchNodes, true) })
	c.threads.Go(func() { c.follow(c.watchValues, c.refreshValues, !config.WatchOnly) })
	return c, nil
}

// Close ends the polling.
func (c *Client) Close() {
	c.stop()
	c.threads.Wait()
	c.http.CloseIdleConnections()
}

// State returns a copy.
func (c *Client) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.Values, state.Faults = maps.Clone(state.Values), slices.Clone(state.Faults)
	return state
}

// Lookup fetches for a key that the client does not hold. That advances its version, but not its values.
func (c *Client) Lookup(key string) (value string, found bool) {
	if value, found = c.State().Values[key]; !found {
		values, _ := c.fetchValues() // a failure reads as an absent key
		value, found = values[key]
	}
	return value, found
}

func (c *Client) change(edit func(*State)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(&c.state)
}

func (c *Client) fault(err error) error {
	c.change(func(s *State) { s.Faults = append(s.Faults, err.Error()) })
	return err
}

// follow is one polling thread. It pauses after an error and after nothing else.
func (c *Client) follow(watch func() (bool, error), fetch func() error, periodic bool) {
	for fetched := time.Now(); c.ctx.Err() == nil; {
		var err error
		due := periodic && time.Since(fetched) > maxAge
		if !due {
			due, err = watch()
		}
		if due {
			if err = fetch(); err == nil {
				fetched = time.Now()
			}
		}
		if errors.Is(err, errLoginRefused) {
			return
		}
		if err != nil {
			select {
			case <-time.After(pause):
			case <-c.ctx.Done():
			}
		}
	}
}

func (c *Client) watchNodes() (bool, error) {
	return c.poll("/metadata/v1/watch", url.Values{"config": {strconv.FormatInt(c.State().Term, 10)}})
}

func (c *Client) watchValues() (bool, error) {
	params := c.document()
	params.Set("version", strconv.FormatInt(c.State().Version, 10))
	return c.poll("/metadata/v1/config/watch", params)
}

func (c *Client) document() url.Values {
	return url.Values{"namespace": {c.config.Namespace}, "dataId": {c.config.DataID}}
}

func (c *Client) fetchNodes() error {
	answer, err := fetch[clusterAnswer](c, "/metadata/v1/config/cluster", nil)
	if answer == nil {
		return err
	}
	if answer.Nodes == nil || !slices.Contains([]string{"", "file", "db", "redis", "raft"}, answer.StoreMode) {
		return c.fault(errors.New("the nodes are null, or the store mode is unknown"))
	}
	var nodes []string
	for _, node := range answer.Nodes {
		if !slices.Contains([]string{"", "LEADER", "FOLLOWER", "LEARNER", "MEMBER"}, node.Role) ||
			node.Group != "config" {
			return c.fault(fmt.Errorf("a node has the role %q in the group %q", node.Role, node.Group))
		}
		nodes = append(nodes, net.JoinHostPort(strings.Trim(node.Control.Host, "[]"), strconv.Itoa(node.Control.Port)))
	}
	if len(nodes) > 0 {
		c.change(func(s *State) { s.Nodes, s.Term = nodes, answer.Term })
	}
	return nil
}

// fetchValues adopts the version, and returns no values for an answer that it ignores.
func (c *Client) fetchValues() (values map[string]string, err error) {
	answer, err := fetch[valuesAnswer](c, "/metadata/v1/config/getAll", c.document())
	switch {
	case answer == nil:
		return nil, err
	case !answer.Success:
		return nil, c.fault(fmt.Errorf("getAll failed: %s", answer.ErrMsg))
	case answer.Result.Config == nil || answer.Result.Version == nil:
		return nil, c.fault(errors.New("the config or its version is null"))
	}
	values = map[string]string{}
	for key, item := range answer.Result.Config {
		if item.Value == nil {
			return nil, c.fault(fmt.Errorf("the value of %s is null", key))
		}
		values[key] = *item.Value
	}
	c.change(func(s *State) {
		if *answer.Result.Version < s.Version {
			values, err = nil, errors.New("the node has an older version")
		} else {
			s.Version = *answer.Result.Version
		}
	})
	return values, err
}

// refreshValues keeps the old values when there are no new ones, and passes new ones through unescaped lines.
func (c *Client) refreshValues() error {
	values, err := c.fetchValues()
	if len(values) == 0 {
		return err
	}
	var lines strings.Builder
	for key, value := range values {
		lines.WriteString(key + "=" + value + "\n")
	}
	if parsed, err := format.Parse(format.Properties, lines.String()); err == nil {
		clear(values)
		for _, entry := range parsed.Entries() {
			values[entry.Key] = entry.Value
		}
		c.change(func(s *State) { s.Values = values })
	}
	return nil
}
