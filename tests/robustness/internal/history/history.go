// Package history judges what clients saw of a cluster. Fill in a [Round], and call [Round.Check].
//
// Documents come in groups, and no operation spans two, so each group is checked alone.
// Every write has an id, which is both the value that it stores and its message. The server's
// own log of versions therefore names the write behind each, and settles every unknown outcome.
// That log is only a witness: it must fit all that the clients saw, or the round fails.
package history

import "fmt"

// GroupSize is the number of documents in a group.
const GroupSize = 3

// Value is a document at one version. The zero Value is an absent document.
type Value struct {
	Write   string
	Version uint64
}

// State is a whole group.
type State [GroupSize]Value

// Outcome is what a client can conclude from an answer.
type Outcome string

// The outcomes.
const (
	Done       Outcome = "done"
	Mismatch   Outcome = "version mismatch"
	NotFound   Outcome = "not found"
	NotApplied Outcome = "not applied"
	Unknown    Outcome = "unknown"
)

// Edit is one document's part in a write.
type Edit struct {
	Doc    int
	Delete bool
	// Conditional requires IfVersion, where 0 means absent.
	Conditional bool
	IfVersion   uint64
}

// Op is a write if it has edits, and otherwise a linearizable read.
type Op struct {
	Client, Node, Group int
	// Call and Return are on one monotonic clock.
	Call, Return int64
	Outcome      Outcome

	ID      string
	Edits   []Edit
	Version uint64

	Docs []int
	Saw  State
}

func (o Op) String() string {
	if o.Edits == nil {
		return fmt.Sprintf("read of group %d %v on node %d: %v", o.Group, o.Docs, o.Node, o.Saw)
	}
	return fmt.Sprintf("write %s to group %d %+v on node %d: %s, version %d",
		o.ID, o.Group, o.Edits, o.Node, o.Outcome, o.Version)
}

// Change is one version of one document.
type Change struct {
	Group, Doc int
	Value
	Deleted bool
}

func (c Change) result() Value {
	if c.Deleted {
		return Value{}
	}
	return c.Value
}

// Update is one reply or event of a watch.
type Update struct {
	Revision uint64
	Reset    bool
	Changes  []Change
}

// Watch is all that one watcher was told, over any number of connections.
type Watch struct {
	Name    string
	Groups  []int
	Updates []Update
}

// LocalRead is what one process served from its memory. Write is empty for an absent document.
type LocalRead struct {
	Group, Doc int
	Write      string
}

// Log is a group's versions as the server kept them: each document's, oldest first.
type Log [GroupSize][]Change

// Round is the record of some groups, from their first write on.
type Round struct {
	Ops     []Op
	Watches []Watch
	// LocalReads holds, for each process, reads that were made one after another.
	LocalReads map[string][]LocalRead
	// Logs has one for each group, read after all of the above.
	Logs []Log
}

// Guarantee names a promise in docs/guarantees.md.
type Guarantee string

// The guarantees.
const (
	Durable       Guarantee = "an acknowledged write is kept"
	Refused       Guarantee = "a refused write is not applied"
	Atomic        Guarantee = "a write is applied whole, and once"
	Ordered       Guarantee = "versions rise and never repeat"
	Linearizable  Guarantee = "reads and writes are linearizable"
	WatchForward  Guarantee = "a watch never goes back"
	WatchWhole    Guarantee = "a watch shows the state at its revision"
	WatchLast     Guarantee = "a watch gets the last change"
	LocalForward  Guarantee = "local reads never go back"
	NodesAgree    Guarantee = "all nodes agree"
	SteadyLeader  Guarantee = "a slow disk causes no election"
	Recovers      Guarantee = "a node recovers when its disk does"
	KnownAnswers  Guarantee = "every answer is a documented one"
	CheckFinishes Guarantee = "the checker reaches a verdict"
)

// Violation is a broken guarantee, with the evidence.
type Violation struct {
	Guarantee Guarantee
	Detail    string
}

// Violated describes a violation.
func Violated(guarantee Guarantee, format string, args ...any) Violation {
	return Violation{guarantee, fmt.Sprintf(format, args...)}
}

func (v Violation) String() string { return fmt.Sprintf("broken: %s: %s", v.Guarantee, v.Detail) }

// Check returns every violation in the round.
func (r *Round) Check() []Violation {
	settled, found := r.settle()
	found = append(found, checkOrder(settled)...)
	found = append(found, checkLinearizable(settled)...)
	for _, watch := range r.Watches {
		found = append(found, r.checkWatch(watch)...)
	}
	for process, reads := range r.LocalReads {
		found = append(found, r.checkLocalReads(process, reads)...)
	}
	return found
}
