// Package fence stops a node whose cluster has been replaced by another, so that clients meet only one.
// Start with [New].
//
// There are two such cases. A member's folder was emptied, it founded a cluster of its own, and now its old peers
// call. Or a cluster lost its quorum, one of its voters was recovered, and now the other members come back.
//
// Any other encounter with another cluster only raises an alarm, because it may be a recovery drill: a restored
// backup, a recovered read replica, a recovered copy of a voter that is still running, or a voter that was recovered
// while the rest kept their quorum.
package fence

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/raft/internal/mesh"
	"github.com/keelson-config/keelson/raft/internal/wait"
)

// alarmDuration is how long an alarm lasts after the encounter that raised it. A leader calls its members all the
// time, so an alarm whose cause remains is raised again before then.
const alarmDuration = 15 * time.Second

// Self describes the node behind a Fence.
type Self struct {
	ID, Cluster  string
	Predecessors []string
	RecoveredAt  time.Time
	State
	// FoundedAlone means that the node made its cluster from an empty folder, and is its only member.
	FoundedAlone bool
}

// Node is what a Fence needs of its node.
type Node interface {
	Self() Self
	// HasQuorum reports whether the node is in touch with a leader now.
	HasQuorum() bool
	// IsVoterAt reports whether a node is a voter of this cluster, and is expected at that address.
	IsVoterAt(id, address string) bool
	OtherVoters() []string
	// Answers reports whether a member answers a call now.
	Answers(id string) bool
	// ProbeAll makes a handshake with every member and peer.
	ProbeAll(ctx context.Context) []mesh.ProbeResult
	// Save changes the State on the node's disk.
	Save(change func(*State)) error
	Stop(cause error)
}

// Fence is safe for concurrent use.
type Fence struct {
	node            Node
	electionTimeout time.Duration
	logger          *slog.Logger
	quorum          quorumSpan
	lastAnswers     lastAnswers
	// successor is a recovered voter that has been encountered. decide has yet to say whether it replaces this
	// cluster.
	successor atomic.Pointer[successor]
	alarm     atomic.Pointer[alarm]
}

type successor struct {
	id, cluster, address string
	recoveredAt          time.Time
}

type alarm struct {
	text string
	// member is the id of the member whose address another cluster holds, if the alarm is about that.
	member string
	raised time.Time
}

// New returns a Fence. Have the mesh call Observe, and call Run once Raft runs.
func New(node Node, electionTimeout time.Duration, logger *slog.Logger) *Fence {
	// A gap as short as an election does not count as a loss of the quorum.
	return &Fence{
		node: node, electionTimeout: electionTimeout, logger: logger,
		quorum: quorumSpan{maxGap: 2 * electionTimeout},
	}
}

// Lineage returns the Fence's part of what the node says of itself in a handshake.
func (f *Fence) Lineage() mesh.Lineage {
	self := f.node.Self()
	lineage := mesh.Lineage{Predecessors: self.Predecessors, Ignores: self.Ignores}
	if !self.RecoveredAt.IsZero() {
		lineage.RecoveredAgo = time.Since(self.RecoveredAt)
	}
	if from, to := f.quorum.span(); !to.IsZero() {
		lineage.QuorumFor, lineage.QuorumAgo = to.Sub(from), time.Since(to)
	}
	return lineage
}

// Alarm describes another cluster that was recently found in this one's place. It is empty if there is none.
func (f *Fence) Alarm() string {
	if last := f.alarm.Load(); last != nil && time.Since(last.raised) < alarmDuration {
		return last.text
	}
	return ""
}

func (f *Fence) raiseAlarm(member, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	f.alarm.Store(&alarm{text, member, time.Now()})
	f.logger.Error("alarm: another cluster is in this one's place", "detail", text)
}

// Observe examines a handshake with another node. It may stop this node, or raise an alarm.
func (f *Fence) Observe(met mesh.Encounter) {
	self, info := f.node.Self(), met.Info
	if !met.Foreign {
		f.learnFromMember(info)
		return
	}
	ignored := slices.Contains(self.Ignores, info.Cluster)
	calledForMember := met.Dialled == "" && met.Wanted != ""
	recoveredVoter := met.Dialled != "" && slices.Contains(info.Predecessors, self.Cluster) &&
		info.ID != self.ID && f.node.IsVoterAt(info.ID, met.Dialled)
	switch {
	case calledForMember && self.FoundedAlone && met.Wanted != self.ID && !ignored:
		f.stop(&Error{Cause: Emptied, Cluster: info.Cluster, Node: met.Wanted})
	case recoveredVoter && !ignored:
		f.successor.Store(&successor{info.ID, info.Cluster, met.Dialled, time.Now().Add(-info.RecoveredAgo)})
	case met.Dialled != "" && met.Wanted != "":
		f.raiseAlarm(met.Wanted, "the address of member %s, %s, is held by another cluster, %s, "+
			"which does not share this one's writes; stop the node that is there, "+
			"and bring the member back or remove it",
			met.Wanted, met.Dialled, info.Cluster)
	case info.Leader != "" && (calledForMember || met.Dialled != ""):
		f.raiseAlarm("", "another cluster, %s, is at work among this node's peers, with a node at %s, "+
			"and does not share this one's writes; stop the cluster that you do not want",
			info.Cluster, info.HTTPAddress)
	}
}

// learnFromMember copies what another member knows of the quorum and of ignored clusters, so that this knowledge
// survives a rolling restart.
func (f *Fence) learnFromMember(info *mesh.NodeInfo) {
	if last := f.alarm.Load(); last != nil && last.member == info.ID {
		f.alarm.CompareAndSwap(last, nil)
	}
	if info.QuorumFor > 0 {
		to := time.Now().Add(-info.QuorumAgo)
		f.quorum.add(to.Add(-info.QuorumFor), to)
	}
	for _, cluster := range info.Ignores {
		f.ignore(cluster)
	}
}

func (f *Fence) ignore(cluster string) {
	if slices.Contains(f.node.Self().Ignores, cluster) {
		return
	}
	if err := f.node.Save(func(state *State) { state.ignore(cluster) }); err != nil {
		f.logger.Warn("cannot record that another cluster is to be ignored", "error", err)
	}
}

func (f *Fence) stop(fenced *Error) {
	f.node.Stop(errors.Join(fenced, f.node.Save(func(state *State) { state.Fenced = fenced })))
}

// Run keeps track of the quorum, and decides about each recovered voter that is encountered, until ctx ends.
func (f *Fence) Run(ctx context.Context) {
	var polling sync.WaitGroup
	defer polling.Wait()
	polling.Go(func() { f.watchVoters(ctx) })
	for wait.Sleep(ctx, f.electionTimeout/4) {
		if f.node.HasQuorum() {
			f.NoteQuorum()
		}
		f.decide(ctx)
	}
}

// NoteQuorum records that the cluster has a quorum now. Call it as soon as a leader is known: if the
// quorum were seen to begin only at Run's next look, a recovery in between would seem to have come first.
func (f *Fence) NoteQuorum() {
	now := time.Now()
	f.quorum.add(now, now)
}

// Check looks for a recovered voter, if the quorum has only just come back. A new leader calls it before it commits
// anything.
func (f *Fence) Check(ctx context.Context) {
	if !f.quorum.heldSince(time.Now().Add(-f.quorum.maxGap)) {
		f.probeAll(ctx)
	}
	f.decide(ctx)
}

func (f *Fence) probeAll(ctx context.Context) []mesh.ProbeResult {
	ctx, cancel := context.WithTimeout(ctx, f.electionTimeout/2)
	defer cancel()
	return f.node.ProbeAll(ctx)
}

// decide stops the node if the recovered voter has replaced this cluster, and ignores its cluster if it is a drill.
func (f *Fence) decide(ctx context.Context) {
	met := f.successor.Load()
	if met == nil {
		return
	}
	defer f.successor.CompareAndSwap(met, nil)
	// The members' handshakes tell whether the cluster has kept its quorum, and only this node was cut off.
	originalLives := slices.ContainsFunc(f.probeAll(ctx), func(answer mesh.ProbeResult) bool {
		return answer.Err == nil && answer.Info.ID == met.id
	})
	switch {
	case ctx.Err() != nil, slices.Contains(f.node.Self().Ignores, met.cluster):
	case originalLives || f.answeredSince(met.id, met.recoveredAt) || f.quorum.heldSince(met.recoveredAt):
		// The decision is saved and passed on to the other members. Otherwise the next restart of the cluster would
		// look like a lost quorum.
		f.ignore(met.cluster)
		f.probeAll(ctx)
	default:
		f.stop(&Error{Cause: Replaced, Cluster: met.cluster, Node: met.id, Address: met.address})
	}
}
