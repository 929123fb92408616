package history

import (
	"slices"
	"testing"
)

// sound is a transaction, a delete whose answer was lost, three writes that did nothing, and a last put.
func sound() *Round {
	first, second := Change{0, 0, Value{"a", 5}, false}, Change{0, 1, Value{"a", 5}, false}
	deleted, last := Change{0, 1, Value{"b", 6}, true}, Change{0, 0, Value{"f", 8}, false}
	return &Round{
		Ops: []Op{
			{Call: 1, Return: 2, ID: "a", Edits: []Edit{{Doc: 1}, {Doc: 0, Conditional: true}}, Outcome: Done, Version: 5},
			{Call: 3, Return: 4, ID: "b", Edits: []Edit{{Doc: 1, Delete: true}}, Outcome: Unknown},
			{Call: 5, Return: 6, Docs: []int{0, 1}, Outcome: Done, Saw: State{first.Value, second.Value}},
			{Call: 7, Return: 8, ID: "c", Edits: []Edit{{Doc: 1, Conditional: true, IfVersion: 5}}, Outcome: Mismatch},
			{Call: 9, Return: 10, ID: "d", Edits: []Edit{{Doc: 2}}, Outcome: NotApplied},
			{Call: 11, Return: 12, ID: "e", Edits: []Edit{{Doc: 2}}, Outcome: Unknown},
			{Call: 13, Return: 14, ID: "f", Edits: []Edit{{Doc: 0}}, Outcome: Done, Version: 8},
			{Call: 15, Return: 16, Docs: []int{0}, Outcome: Done, Saw: State{last.Value}},
		},
		Watches: []Watch{{Groups: []int{0}, Updates: []Update{
			{Revision: 4, Reset: true}, {Revision: 5, Changes: []Change{first, second}}, {Revision: 8, Changes: []Change{deleted, last}},
		}}},
		LocalReads: map[string][]LocalRead{"node": {{0, 0, ""}, {0, 1, "a"}, {0, 1, ""}, {0, 0, "a"}, {0, 0, "f"}}},
		Logs:       []Log{{{first, last}, {second, deleted}}},
	}
}

func TestASoundRoundPasses(t *testing.T) {
	if found := sound().Check(); found != nil {
		t.Fatal(found)
	}
}

func TestEachFlawIsFound(t *testing.T) {
	for name, flaw := range map[string]struct {
		breaks Guarantee
		plant  func(*Round)
	}{
		"a lost write":            {Durable, func(r *Round) { r.Logs[0][0] = r.Logs[0][0][:1] }},
		"another version":         {Durable, func(r *Round) { r.Ops[6].Version = 9 }},
		"a 503 that was applied":  {Refused, func(r *Round) { r.Ops[1].Outcome = NotApplied }},
		"half a transaction":      {Atomic, func(r *Round) { r.Logs[0][1] = r.Logs[0][1][1:] }},
		"a write applied twice":   {Atomic, func(r *Round) { r.Logs[0][0] = append(r.Logs[0][0], Change{0, 0, Value{"f", 9}, false}) }},
		"a write by nobody":       {Atomic, func(r *Round) { r.Logs[0][2] = []Change{{0, 2, Value{"z", 9}, false}} }},
		"a repeated version":      {Ordered, func(r *Round) { r.Ops[6].Version = 5 }},
		"a falling version":       {Ordered, func(r *Round) { r.Ops[6].Version = 4 }},
		"a stale read":            {Linearizable, func(r *Round) { r.Ops[7].Saw[0] = Value{"a", 5} }},
		"a read of half":          {Linearizable, func(r *Round) { r.Ops[2].Saw[0] = Value{} }},
		"a condition ignored":     {Linearizable, func(r *Round) { r.Ops[6].Edits[0].Conditional = true }},
		"a groundless mismatch":   {Linearizable, func(r *Round) { r.Ops[3].Edits[0].Doc = 0 }},
		"a watch that goes back":  {WatchForward, func(r *Round) { r.Watches[0].Updates[2] = Update{Revision: 4, Reset: true} }},
		"a watch that repeats":    {WatchForward, func(r *Round) { r.Watches[0].Updates[2] = r.Watches[0].Updates[1] }},
		"a watch of half":         {WatchWhole, func(r *Round) { r.Watches[0].Updates[1].Changes = r.Watches[0].Updates[1].Changes[:1] }},
		"a watched wrong value":   {WatchWhole, func(r *Round) { r.Watches[0].Updates[2].Changes[1].Write = "e" }},
		"a watched wrong version": {WatchWhole, func(r *Round) { r.Watches[0].Updates[2].Changes[0].Version = 7 }},
		"an older local read":     {LocalForward, func(r *Round) { r.LocalReads["node"] = append(r.LocalReads["node"], LocalRead{0, 1, "a"}) }},
		"a local read of nothing": {LocalForward, func(r *Round) { r.LocalReads["node"][3].Write = "" }},
	} {
		t.Run(name, func(t *testing.T) {
			round := sound()
			flaw.plant(round)
			if found := round.Check(); !slices.ContainsFunc(found, func(v Violation) bool { return v.Guarantee == flaw.breaks }) {
				t.Fatalf("wanted %q among %v", flaw.breaks, found)
			}
		})
	}
}
