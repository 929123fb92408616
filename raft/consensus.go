package raft

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"
)

// consensus holds hashicorp/raft's node, which is nil until this node has a cluster.
// It answers questions about the current members, and changes the library's settings while it runs.
type consensus struct {
	atomic.Pointer[hashiraft.Raft]
	self                        string
	electionTimeout, stallLimit time.Duration
	reconfigureMu               sync.Mutex
}

// members returns the latest membership in this node's log. It is empty until Raft runs.
func (c *consensus) members() []hashiraft.Server {
	if library := c.Load(); library != nil {
		return library.GetConfiguration().Configuration().Servers
	}
	return nil
}

func (c *consensus) voters() (ids []string) {
	for _, member := range c.members() {
		if member.Suffrage == hashiraft.Voter {
			ids = append(ids, string(member.ID))
		}
	}
	return ids
}

// others returns the ids of all members but this node.
func (c *consensus) others() (ids []string) {
	for _, member := range c.members() {
		if id := string(member.ID); id != c.self {
			ids = append(ids, id)
		}
	}
	return ids
}

func (c *consensus) isMember(id string) bool {
	return slices.ContainsFunc(c.members(), func(member hashiraft.Server) bool { return string(member.ID) == id })
}

// otherVoters returns the ids of all voters but this node.
func (c *consensus) otherVoters() []string {
	return slices.DeleteFunc(c.voters(), func(id string) bool { return id == c.self })
}

// majority asks the other voters in parallel, and returns true as soon as a majority agrees. This node counts as
// agreeing.
func (c *consensus) majority(ctx context.Context, agrees func(ctx context.Context, id string) bool) bool {
	voters := c.voters()
	if len(voters) == 1 {
		return voters[0] == c.self
	}
	ctx, cancel := context.WithTimeout(ctx, c.electionTimeout)
	defer cancel()
	answers := make(chan bool, len(voters))
	for _, id := range voters {
		if id == c.self {
			answers <- true
		} else {
			go func() { answers <- agrees(ctx, id) }()
		}
	}
	agreed := 0
	for range voters {
		if <-answers {
			agreed++
		}
		if agreed > len(voters)/2 {
			return true
		}
	}
	return false
}

// reconfigure changes the library's settings while it runs.
func (c *consensus) reconfigure(change func(*hashiraft.ReloadableConfig)) error {
	c.reconfigureMu.Lock()
	defer c.reconfigureMu.Unlock()
	library := c.Load()
	config := library.ReloadableConfig()
	change(&config)
	return library.ReloadConfig(config)
}

// campaignNow starts an election without the usual wait, which a sole voter does not need. It raises the heartbeat
// time-out and lowers it again, because the library checks for a silent leader at once when that is lowered.
func (c *consensus) campaignNow() error {
	for _, step := range []time.Duration{time.Millisecond, -time.Millisecond} {
		err := c.reconfigure(func(config *hashiraft.ReloadableConfig) {
			config.HeartbeatTimeout += step
			config.ElectionTimeout = max(config.ElectionTimeout, config.HeartbeatTimeout)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// savesPerElection is how many disk writes an election waits for: the candidate and then a voter save terms and
// votes.
const savesPerElection = 6

// allowForDisk sets the election time-out to suit a disk on which one save takes this long. With a fixed time-out,
// nodes on slow disks would start election after election and finish none.
func (c *consensus) allowForDisk(saving time.Duration) {
	if c.Load() == nil {
		return
	}
	// This cannot fail: the library accepts any election time-out that is no shorter than the heartbeat time-out.
	_ = c.reconfigure(func(config *hashiraft.ReloadableConfig) {
		config.ElectionTimeout = max(config.HeartbeatTimeout, min(savesPerElection*saving, 2*c.stallLimit))
	})
}
