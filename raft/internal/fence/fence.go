// Package fence stops a node whose cluster has been replaced by another, so that clients meet only one.
// Start with [New].
//
// There are two such cases. A member's folder was emptied, it founded a cluster of its own, and now its old peers
// call. Or a cluster lost its quorum, one of its voters was recovered, and now the other members come back.
//
// Any other meeting with another cluster only raises an alarm, because it may be a drill: a restored backup,
// a recovered read replica, a recovered copy of a voter that lived on, or a voter recovered while the rest kept their quorum.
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
)

// alarmLife is how long an alarm outlasts the last meeting that raised it. A leader calls its members all the time.
const alarmLife = 15 * time.Second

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
	// Greet exchanges cards with every member and peer.
	Greet(ctx context.Context) []mesh.Answer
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
	roll            roll
	// successor is a recovered voter that has been met, and is yet to be judged.
	successor atomic.Pointer[successor]
	alarm     atomic.Pointer[alarm]
}

type successor struct {
	id, cluster, address string
	recoveredAt          time.Time
}

type alarm struct {
	text string
	// member is the one whose address is taken, if the alarm is about that.
	member string
	raised time.Time
}

// New returns a Fence. Give Meet to the mesh, and call Run once Raft runs.
func New(node Node, electionTimeout time.Duration, logger *slog.Logger) *Fence {
	// An election is no loss of the quorum.
	return &Fence{node: node, electionTimeout: electionTimeout, logger: logger, quorum: quorumSpan{maxGap: 2 * electionTimeout}}
}

// Lineage is the Fence's part of the node's card.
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

// Alarm describes another cluster that has lately been met in this one's place. It is empty if there is none.
func (f *Fence) Alarm() string {
	if last := f.alarm.Load(); last != nil && time.Since(last.raised) < alarmLife {
		return last.text
	}
	return ""
}

func (f *Fence) raise(member, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	f.alarm.Store(&alarm{text, member, time.Now()})
	f.logger.Error("alarm: another cluster is in this one's place", "detail", text)
}

// Meet takes note of another node's greeting.
func (f *Fence) Meet(met mesh.Encounter) {
	self, card := f.node.Self(), met.Card
	if !met.Foreign {
		f.learnFromMember(card)
		return
	}
	ignored := slices.Contains(self.Ignores, card.Cluster)
	calledForMember := met.Dialled == "" && met.Wanted != ""
	recoveredVoter := met.Dialled != "" && slices.Contains(card.Predecessors, self.Cluster) &&
		card.ID != self.ID && f.node.IsVoterAt(card.ID, met.Dialled)
	switch {
	case calledForMember && self.FoundedAlone && met.Wanted != self.ID && !ignored:
		f.stop(&Verdict{Cause: Emptied, Cluster: card.Cluster, Node: met.Wanted})
	case recoveredVoter && !ignored:
		f.successor.Store(&successor{card.ID, card.Cluster, met.Dialled, time.Now().Add(-card.RecoveredAgo)})
	case met.Dialled != "" && met.Wanted != "":
		f.raise(met.Wanted, "the address of member %s, %s, is held by another cluster, %s, which does not share this one's writes; "+
			"stop the node that is there, and bring the member back or remove it", met.Wanted, met.Dialled, card.Cluster)
	case card.Leader != "" && (calledForMember || met.Dialled != ""):
		f.raise("", "another cluster, %s, is at work among this node's peers, with a node at %s, and does not share this one's writes; "+
			"stop the cluster that you do not want", card.Cluster, card.HTTPAddress)
	}
}

// learnFromMember lets what the cluster knows outlast the restart of each node in turn.
func (f *Fence) learnFromMember(card *mesh.Card) {
	if last := f.alarm.Load(); last != nil && last.member == card.ID {
		f.alarm.CompareAndSwap(last, nil)
	}
	if card.QuorumFor > 0 {
		to := time.Now().Add(-card.QuorumAgo)
		f.quorum.add(to.Add(-card.QuorumFor), to)
	}
	for _, cluster := range card.Ignores {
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

func (f *Fence) stop(verdict *Verdict) {
	f.node.Stop(errors.Join(verdict, f.node.Save(func(state *State) { state.Fenced = verdict })))
}

// Run keeps track of the quorum, and judges each recovered voter that is met, until ctx ends.
func (f *Fence) Run(ctx context.Context) {
	var rolling sync.WaitGroup
	defer rolling.Wait()
	rolling.Go(func() { f.keepRoll(ctx) })
	for mesh.Pause(ctx, f.electionTimeout/4) {
		if f.node.HasQuorum() {
			f.NoteQuorum()
		}
		f.judge(ctx)
	}
}

// NoteQuorum records that the cluster has a quorum now. Call it as soon as a leader is known: if the
// quorum were seen to begin only at Run's next look, a recovery in between would seem to have come first.
func (f *Fence) NoteQuorum() {
	now := time.Now()
	f.quorum.add(now, now)
}

// Check looks for a recovered voter, if the quorum has only just come back. A new leader calls it before it commits anything.
func (f *Fence) Check(ctx context.Context) {
	if !f.quorum.heldSince(time.Now().Add(-f.quorum.maxGap)) {
		f.greet(ctx)
	}
	f.judge(ctx)
}

func (f *Fence) greet(ctx context.Context) []mesh.Answer {
	ctx, cancel := context.WithTimeout(ctx, f.electionTimeout/2)
	defer cancel()
	return f.node.Greet(ctx)
}

func (f *Fence) judge(ctx context.Context) {
	met := f.successor.Load()
	if met == nil {
		return
	}
	defer f.successor.CompareAndSwap(met, nil)
	// The members' cards tell whether the cluster has kept the quorum that this node alone may have lost.
	originalLives := slices.ContainsFunc(f.greet(ctx), func(answer mesh.Answer) bool {
		return answer.Err == nil && answer.Card.ID == met.id
	})
	switch {
	case ctx.Err() != nil, slices.Contains(f.node.Self().Ignores, met.cluster):
	case originalLives || f.answeredSince(met.id, met.recoveredAt) || f.quorum.heldSince(met.recoveredAt):
		// The verdict is saved and passed on, or the next restart of the cluster would look like a lost quorum.
		f.ignore(met.cluster)
		f.greet(ctx)
	default:
		f.stop(&Verdict{Cause: Replaced, Cluster: met.cluster, Node: met.id, Address: met.address})
	}
}
