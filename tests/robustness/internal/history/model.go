package history

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// searchLimit only matters to a history that is far from legal. Reaching it fails the round.
const searchLimit = time.Minute

// modelState is a group on a single machine, with the version of its last write.
type modelState struct {
	docs     State
	revision uint64
}

var model = porcupine.Model{
	Init:              func() any { return modelState{} },
	Step:              func(state, op, _ any) (bool, any) { return state.(modelState).step(op.(*Op)) },
	DescribeOperation: func(op, _ any) string { return op.(*Op).String() },
}

func (s modelState) step(op *Op) (legal bool, next modelState) {
	if op.Edits == nil {
		return !slices.ContainsFunc(op.Docs, func(doc int) bool { return op.Saw[doc] != s.docs[doc] }), s
	}
	next = modelState{s.docs, op.Version}
	for _, edit := range op.Edits {
		switch current := s.docs[edit.Doc]; {
		case edit.Conditional && edit.IfVersion != current.Version:
			return op.Outcome == Mismatch, s
		case edit.Delete && current == Value{}:
			return op.Outcome == NotFound, s
		case edit.Delete:
			next.docs[edit.Doc] = Value{}
		default:
			next.docs[edit.Doc] = Value{op.ID, op.Version}
		}
	}
	return op.Outcome == Done && op.Version > s.revision, next
}

func checkLinearizable(ops []Op) (found []Violation) {
	groups := map[int][]porcupine.Operation{}
	for i, op := range ops {
		groups[op.Group] = append(groups[op.Group],
			porcupine.Operation{ClientId: op.Client, Input: &ops[i], Call: op.Call, Return: op.Return})
	}
	for group, operations := range groups {
		switch porcupine.CheckOperationsTimeout(model, operations, searchLimit) {
		case porcupine.Illegal:
			found = append(found, Violated(Linearizable, "%s", explain(operations)))
		case porcupine.Unknown:
			found = append(found,
				Violated(CheckFinishes, "no order was found for the %d operations of group %d", len(operations), group))
		}
	}
	return found
}

// explain names the first answer that the longest legal order leaves out, and draws the history if asked to.
func explain(operations []porcupine.Operation) string {
	_, info := porcupine.CheckOperationsVerbose(model, operations, searchLimit)
	placed := map[int]bool{}
	if orders := info.PartialLinearizations()[0]; len(orders) > 0 {
		for _, i := range slices.MaxFunc(orders, func(a, b []int) int { return cmp.Compare(len(a), len(b)) }) {
			placed[i] = true
		}
	}
	var first *porcupine.Operation
	for i := range operations {
		if !placed[i] && (first == nil || operations[i].Return < first.Return) {
			first = &operations[i]
		}
	}
	text := fmt.Sprintf("no order explains the %v", first.Input)
	if path := os.Getenv("ROBUSTNESS_DRAWING"); path != "" {
		if err := porcupine.VisualizePath(model, info, path); err != nil {
			return fmt.Sprintf("%s; it could not be drawn: %v", text, err)
		}
	}
	return text
}
