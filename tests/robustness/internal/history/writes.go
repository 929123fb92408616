package history

import (
	"cmp"
	"math"
	"slices"
)

// settle accounts for every write against the logs. It returns the operations that took effect or
// learnt something, in which a write of unknown outcome has become one that was done, or is left out.
func (r *Round) settle() (settled []Op, found []Violation) {
	logged := map[string][]Change{}
	for _, log := range r.Logs {
		for _, change := range slices.Concat(log[:]...) {
			logged[change.Write] = append(logged[change.Write], change)
		}
	}
	for _, op := range r.Ops {
		changes := logged[op.ID]
		delete(logged, op.ID)
		if op.Outcome == Unknown && changes != nil {
			op.Outcome, op.Version, op.Return = Done, changes[0].Version, math.MaxInt64
		}
		switch {
		case op.Edits == nil:
		case op.Outcome != Done && changes != nil:
			found = append(found, Violated(Refused, "%v, but the log has %v", op, changes))
		case op.Outcome != Done:
		case changes == nil || changes[0].Version != op.Version:
			found = append(found, Violated(Durable, "%v, but the log has %v", op, changes))
		case !slices.Equal(changes, op.changes()):
			found = append(found, Violated(Atomic, "%v, but the log has %v", op, changes))
		}
		if op.Outcome != Unknown && op.Outcome != NotApplied {
			settled = append(settled, op)
		}
	}
	for _, changes := range logged {
		found = append(found, Violated(Atomic, "the log has %v, which nobody wrote", changes))
	}
	return settled, found
}

// changes is what a write that was done leaves in the log, by document.
func (o Op) changes() (changes []Change) {
	for _, edit := range o.Edits {
		changes = append(changes, Change{o.Group, edit.Doc, Value{o.ID, o.Version}, edit.Delete})
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Doc, b.Doc) })
	return changes
}

// checkOrder requires that versions follow real time, across groups too. As a write then precedes all
// those of higher versions, its Return is moved up to the earliest of theirs. That excludes
// no legal order, and spares the search from carrying a late or lost answer to the end.
func checkOrder(ops []Op) (found []Violation) {
	var writes []*Op
	for i := range ops {
		if ops[i].Edits != nil && ops[i].Outcome == Done {
			writes = append(writes, &ops[i])
		}
	}
	slices.SortFunc(writes, func(a, b *Op) int { return cmp.Compare(b.Version, a.Version) })
	var firstAnswered *Op
	for i, write := range writes {
		switch {
		case i > 0 && write.Version == writes[i-1].Version:
			found = append(found, Violated(Ordered, "%v, and %v", write, writes[i-1]))
		case i == 0 || write.Return < firstAnswered.Return:
			firstAnswered = write
		case firstAnswered.Return < write.Call:
			found = append(found, Violated(Ordered, "%v began after the answer to %v", write, firstAnswered))
		default:
			write.Return = firstAnswered.Return
		}
	}
	return found
}
