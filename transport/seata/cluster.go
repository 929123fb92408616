package seata

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	// group is the only one that the configuration client takes addresses from.
	group = "config"
	// rosterAge is how old the list of nodes may be. askTimeout keeps making it well within the client's 1 s.
	rosterAge  = 500 * time.Millisecond
	askTimeout = 300 * time.Millisecond
)

// roster is the list of nodes that clients may use: this one, and its peers that answer and are caught up.
// The client picks among them at random for every request.
type roster struct {
	site             *web.Site
	addressIsGuessed bool

	mu     sync.Mutex
	status core.ClusterStatus
	made   time.Time
	// changed is closed when the list changes. It exists, and the list is kept fresh, while anyone is watching.
	changed  chan struct{}
	watchers int
}

func (n *roster) current() core.ClusterStatus {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.refresh()
	return n.status
}

func (n *roster) refresh() {
	if time.Since(n.made) < rosterAge {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	status := n.site.Center.Status(ctx)
	status.Nodes = slices.DeleteFunc(status.Nodes, func(node core.NodeStatus) bool { return !node.Healthy && node.ID != status.Self })
	same := status.Term == n.status.Term && slices.EqualFunc(status.Nodes, n.status.Nodes, func(a, b core.NodeStatus) bool {
		return a.Address == b.Address && a.Role == b.Role
	})
	if n.status, n.made = status, time.Now(); !same && n.changed != nil {
		close(n.changed)
		n.changed = make(chan struct{})
	}
}

// subscribe returns the current term, a channel that closes at the next change, and the way to leave.
func (n *roster) subscribe() (term uint64, changed <-chan struct{}, leave func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.refresh()
	if n.watchers++; n.changed == nil {
		n.changed = make(chan struct{})
		go n.keepFresh()
	}
	return n.status.Term, n.changed, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.watchers--
	}
}

func (n *roster) keepFresh() {
	for watched := true; watched; {
		time.Sleep(rosterAge)
		n.mu.Lock()
		if watched = n.watchers > 0; watched {
			n.refresh()
		} else {
			n.changed = nil
		}
		n.mu.Unlock()
	}
}

func (n *roster) watch(r *web.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	hold, err := holdTime(r)
	if err != nil {
		return err
	}
	term, changed, leave := n.subscribe()
	defer leave()
	held, err := number(r, group, int64(term))
	if err != nil {
		return err
	}
	fetch := int64(term) > held
	if !fetch {
		timeout := time.NewTimer(hold)
		defer timeout.Stop()
		fetch, err = r.Wait(changed, timeout.C)
		r.ExtendWriteDeadline()
	}
	answerPoll(r, fetch)
	return err
}

type endpoint struct {
	Host string `json:"host"`
	Port int    `json:"port"`
}

func endpointOf(address string) endpoint {
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	// The client joins host and port into a URL as they are.
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return endpoint{host, number}
}

type node struct {
	Control  endpoint          `json:"control"`
	Internal endpoint          `json:"internal"`
	Group    string            `json:"group"`
	Role     string            `json:"role"`
	Metadata map[string]string `json:"metadata"`
}

var roles = map[string]string{core.RoleLeader: "LEADER", core.RoleFollower: "FOLLOWER", core.RoleNonVoter: "LEARNER"}

func (n *roster) cluster(r *web.Request) error {
	status := n.current()
	nodes := []node{}
	for _, member := range status.Nodes {
		if _, _, err := net.SplitHostPort(r.Request.Host); member.ID == status.Self && n.addressIsGuessed && err == nil {
			member.Address = r.Request.Host
		}
		nodes = append(nodes, node{endpointOf(member.Address), endpointOf(member.RaftAddress), group, roles[member.Role], map[string]string{}})
	}
	return r.ReplyJSON(map[string]any{"nodes": nodes, "storeMode": nil, "configMode": "raft", "term": status.Term})
}
