package raft

import (
	"time"

	hashiraft "github.com/hashicorp/raft"
)

// reconfigure changes the library's settings while it runs.
func (n *Node) reconfigure(change func(*hashiraft.ReloadableConfig)) error {
	n.reconfiguring.Lock()
	defer n.reconfiguring.Unlock()
	consensus := n.consensus.Load()
	config := consensus.ReloadableConfig()
	change(&config)
	return consensus.ReloadConfig(config)
}

// campaignNow spares a sole voter the wait for a leader that cannot exist.
// The library checks for silence at once when its heartbeat time-out is lowered.
func (n *Node) campaignNow() error {
	for _, step := range []time.Duration{time.Millisecond, -time.Millisecond} {
		err := n.reconfigure(func(config *hashiraft.ReloadableConfig) {
			config.HeartbeatTimeout += step
			config.ElectionTimeout = max(config.ElectionTimeout, config.HeartbeatTimeout)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// savesPerElection is how often the candidate and a voter, one after the other, save a term or a vote.
const savesPerElection = 6

// allowForDisk lets a candidate wait as long as an election takes on a disk that needs this long for one save.
// With a fixed time-out, nodes on slow disks would start election after election and finish none.
func (n *Node) allowForDisk(saving time.Duration) {
	if n.consensus.Load() == nil {
		return
	}
	// The library takes any election time-out that is no shorter than the heartbeat's.
	_ = n.reconfigure(func(config *hashiraft.ReloadableConfig) {
		config.ElectionTimeout = max(config.HeartbeatTimeout, min(savesPerElection*saving, 2*n.stalls.limit))
	})
}
