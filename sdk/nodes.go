package sdk

import (
	"context"
	"math/rand/v2"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// rediscoverInterval is the longest time between two reads of the cluster's list of nodes.
const rediscoverInterval = 2 * time.Minute

// nodeList holds base URLs: those that the user gave, and then those that the cluster listed.
type nodeList struct {
	configured []string

	mu      sync.Mutex
	all     []string
	current int
}

func newNodeList(addresses []string) (*nodeList, error) {
	var configured []string
	for address := range strings.SplitSeq(strings.Join(addresses, ","), ",") {
		if address = strings.TrimSpace(address); address == "" {
			continue
		}
		node, err := baseURL(address)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(configured, node) {
			configured = append(configured, node)
		}
	}
	if configured == nil {
		configured = []string{"http://" + DefaultAddress}
	}
	return &nodeList{configured: configured, all: configured}, nil
}

func baseURL(address string) (string, error) {
	bare := !strings.Contains(address, "://")
	if bare {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil {
		return "", errorf(ErrInvalid, "an address is host:port or a URL, without credentials")
	}
	if parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", errorf(ErrInvalid, "the address %q is neither host:port nor an HTTP URL", address)
	}
	if _, defaultPort, _ := net.SplitHostPort(DefaultAddress); bare && parsed.Port() == "" {
		parsed.Host = net.JoinHostPort(parsed.Hostname(), defaultPort)
	}
	return parsed.Scheme + "://" + parsed.Host + strings.TrimRight(parsed.EscapedPath(), "/"), nil
}

// preferred returns the node to try next, and how many there are.
func (l *nodeList) preferred() (node string, count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.all[l.current], len(l.all)
}

// moveOnFrom makes the next node the preferred one, unless another call has already moved on from this node.
func (l *nodeList) moveOnFrom(node string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all[l.current] == node {
		l.current = (l.current + 1) % len(l.all)
	}
}

// prefer makes a node the one to try next, if it is still listed.
func (l *nodeList) prefer(node string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := slices.Index(l.all, node); at >= 0 {
		l.current = at
	}
}

// learn replaces the discovered nodes. Their order is random, so that a failed node's clients spread out.
func (l *nodeList) learn(members []Node) {
	scheme := "http://"
	if slices.ContainsFunc(l.configured, func(node string) bool { return strings.HasPrefix(node, "https://") }) {
		scheme = "https://"
	}
	remote := slices.ContainsFunc(l.configured, func(node string) bool { return !isLoopback(node) })
	all := slices.Clone(l.configured)
	for _, i := range rand.Perm(len(members)) {
		node := scheme + members[i].Address
		parsed, err := url.Parse(node)
		if err != nil || parsed.Host != members[i].Address || parsed.Hostname() == "" || parsed.Port() == "" {
			continue
		}
		// Skip an address that would reach some other server from here: a remote node's loopback address, or the
		// address of a lone node, which the client may be reaching through a tunnel.
		elsewhere := len(members) == 1 || remote && isLoopback(node)
		if !elsewhere && !slices.Contains(all, node) {
			all = append(all, node)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all, l.current = all, max(0, slices.Index(all, l.all[l.current]))
}

func isLoopback(node string) bool {
	parsed, err := url.Parse(node)
	if err != nil {
		return false
	}
	ip := net.ParseIP(parsed.Hostname())
	return parsed.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// Nodes returns the base URLs that the client calls: those of its Config, and then those that it has discovered.
func (c *Client) Nodes() []string {
	c.nodes.mu.Lock()
	defer c.nodes.mu.Unlock()
	return slices.Clone(c.nodes.all)
}

// Discover learns the addresses of the cluster's other nodes, unless Config.OnlyAddresses is set.
// They are called over HTTPS if any configured address is. Subscribe and Watch do this by themselves.
func (c *Client) Discover(ctx context.Context) error {
	if c.config.OnlyAddresses {
		return nil
	}
	cluster, err := c.Cluster(ctx)
	if err == nil {
		c.nodes.learn(cluster.Nodes)
	}
	return err
}

// keepDiscovering runs from the first stream until Close.
func (c *Client) keepDiscovering() {
	for failures := 0; ; {
		wait := backOff(0, rediscoverInterval, rediscoverInterval)
		if err := c.Discover(c.alive); err != nil {
			c.logger.Debug("keelson: cannot list the cluster's nodes; keeping to the known ones", "error", err)
			failures++
			if !isRefusal(err) {
				wait = backOff(failures, time.Second, rediscoverInterval)
			}
		}
		if !sleep(c.alive, wait) {
			return
		}
	}
}
