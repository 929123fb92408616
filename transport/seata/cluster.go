package seata

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	// group is the only Raft group that the configuration client takes addresses from.
	group = "config"
	// nodeListAge is how old the list of nodes may be. askTimeout bounds a refresh, well within the client's timeout
	// of 1 s.
	nodeListAge = 500 * time.Millisecond
	askTimeout  = 300 * time.Millisecond
	// slowGrace is how long a peer stays listed while it misses askTimeout.
	slowGrace = 2 * time.Second
)

// nodeList is the list of nodes that clients may use: this one, and its peers that answer and are caught up.
// The client picks among them at random for every request, and forgets all others. So a dead node in the
// list fails requests, and a list that shrinks needlessly strands the client if those few die.
type nodeList struct {
	site             *web.Site
	addressIsGuessed bool

	mu     sync.Mutex
	status clusterinfo.Status
	made   time.Time
	// usableAt is when each listed node was last found usable.
	usableAt map[string]time.Time
}

func (n *nodeList) current() clusterinfo.Status {
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.made) >= nodeListAge {
		ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
		defer cancel()
		status := n.site.Center.Operator().Status(ctx)
		n.update(status, ctx.Err() != nil, time.Now())
	}
	return n.status
}

// update keeps the usable nodes of a status. A node that did not answer has no revision in it.
func (n *nodeList) update(status clusterinfo.Status, timedOut bool, now time.Time) {
	var self clusterinfo.NodeStatus
	for _, member := range status.Nodes {
		if member.ID == status.Self {
			self = member
		}
	}
	usableAt := map[string]time.Time{}
	status.Nodes = slices.DeleteFunc(status.Nodes, func(member clusterinfo.NodeStatus) bool {
		switch answered := member.Revision > 0; {
		// During an election no node is healthy, so list the peers that are at least as up to date as this node.
		case member.Healthy, member.ID == self.ID, answered && !self.Healthy && member.Revision >= self.Revision:
			usableAt[member.ID] = now
		case !answered && timedOut && now.Sub(n.usableAt[member.ID]) < slowGrace:
			usableAt[member.ID] = n.usableAt[member.ID]
		default:
			return true
		}
		return false
	})
	n.status, n.made, n.usableAt = status, now, usableAt
}

func sameToClients(a, b clusterinfo.Status) bool {
	return a.Term == b.Term && slices.EqualFunc(a.Nodes, b.Nodes, func(a, b clusterinfo.NodeStatus) bool {
		return a.Address == b.Address && a.Role == b.Role
	})
}

// watch holds a poll until the list changes. It checks the list, and the caller's credential, once every nodeListAge.
func (n *nodeList) watch(r *web.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	hold, err := holdTime(r)
	if err != nil {
		return err
	}
	end, first := time.Now().Add(hold), n.current()
	held, err := number(r, group, int64(first.Term))
	if err != nil {
		return err
	}
	fetch := int64(first.Term) > held
	for !fetch && time.Now().Before(end) && r.Stopping.Err() == nil {
		if _, err := r.Wait(nil, time.After(min(nodeListAge, time.Until(end)))); err != nil {
			return err
		}
		caller, err := r.Center.Access().Reauthenticate(r.Caller)
		if err == nil {
			err = caller.RequireLogin()
		}
		if err != nil {
			return err
		}
		fetch = !sameToClients(first, n.current())
	}
	answerPoll(r, fetch)
	return nil
}

type endpoint struct {
	Host string `json:"host"`
	Port int    `json:"port"`
}

func endpointOf(address string) endpoint {
	host, digits, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(digits)
	// The client joins host and port into a URL as they are.
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return endpoint{host, port}
}

type node struct {
	Control  endpoint          `json:"control"`
	Internal endpoint          `json:"internal"`
	Group    string            `json:"group"`
	Role     string            `json:"role"`
	Metadata map[string]string `json:"metadata"`
}

var roles = map[string]string{
	clusterinfo.RoleLeader: "LEADER", clusterinfo.RoleFollower: "FOLLOWER", clusterinfo.RoleNonVoter: "LEARNER",
}

func (n *nodeList) cluster(r *web.Request) error {
	status := n.current()
	nodes := []node{}
	for _, member := range status.Nodes {
		if member.ID == status.Self && n.addressIsGuessed {
			if _, _, err := net.SplitHostPort(r.Request.Host); err == nil {
				member.Address = r.Request.Host
			}
		}
		nodes = append(nodes, node{
			Control: endpointOf(member.Address), Internal: endpointOf(member.RaftAddress),
			Group: group, Role: roles[member.Role], Metadata: map[string]string{},
		})
	}
	return r.ReplyJSON(map[string]any{"nodes": nodes, "storeMode": nil, "configMode": "raft", "term": status.Term})
}
