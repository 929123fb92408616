//go:build linux && (amd64 || arm64)

package robustness

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func (r *round) transfer() bool {
	heir := pick(r.random, r.others(r.leader())...)
	r.askTransfer(pick(r.random, r.members...), r.viewOf(heir).Self, askPatience)
	return r.leader() == heir
}

// remove takes a node out of the cluster, waits for it to exit by itself, and empties its folder.
func (r *round) remove(m *member) {
	id, asked := r.viewOf(m).Self, pick(r.random, r.others(m)...)
	harness.Eventually(r.t, "the removal of "+m.name, func() error {
		got := r.ask(asked, http.MethodDelete, "/v1/cluster/nodes/"+id)
		if slices.ContainsFunc(r.viewOf(asked).Nodes, func(node sdk.Node) bool { return node.ID == id }) {
			return fmt.Errorf("%v", got)
		}
		return nil
	})
	m.AwaitExit()
	r.wipe(m)
}

// visit adds the spare, as a voter or a read replica, gives it clients, and removes it.
func (r *round) visit() bool {
	r.spare.Args = append([]string{"--join", pick(r.random, r.members...).Raft}, pick(r.random, nil, []string{"--non-voter"})...)
	r.start(r.spare)
	r.load.attach(r.spare)
	r.awaitHealthy(r.spare)
	r.work()
	r.remove(r.spare)
	return true
}

func (r *round) replace() bool {
	m := r.victim()
	before := r.viewOf(m).Self
	r.remove(m)
	r.work()
	return r.rejoin(m, before)
}

func (r *round) empty(m *member) bool {
	before := r.viewOf(m).Self
	r.kill(m)
	r.wipe(m)
	return r.rejoin(m, before)
}

func (r *round) rejoin(m *member, oldID string) bool {
	r.start(m)
	r.awaitHealthy(r.members...)
	r.reroute()
	return r.viewOf(m).Self != oldID
}
