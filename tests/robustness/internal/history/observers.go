package history

import (
	"slices"
	"sort"
)

// upTo returns a document's versions that are no later than a revision.
func upTo(changes []Change, revision uint64) []Change {
	return changes[:sort.Search(len(changes), func(i int) bool { return changes[i].Version > revision })]
}

func (l *Log) at(revision uint64) (state State) {
	for doc, changes := range l {
		if past := upTo(changes, revision); len(past) > 0 {
			state[doc] = past[len(past)-1].result()
		}
	}
	return state
}

// checkWatch replays the updates. After each, the watcher must hold exactly the state at the update's
// revision, which rules out half a transaction, a change left out, and a value that was never written.
func (r *Round) checkWatch(watch Watch) []Violation {
	held := make([]State, len(r.Logs))
	var revision uint64
	for _, update := range watch.Updates {
		repeats := func(change Change) bool { return change.Version <= revision }
		if update.Revision < revision || !update.Reset && slices.ContainsFunc(update.Changes, repeats) {
			return []Violation{Violated(WatchForward, "%s was at revision %d, and then got %+v",
				watch.Name, revision, update)}
		}
		revision = update.Revision
		if update.Reset {
			clear(held)
		}
		for _, change := range update.Changes {
			past := upTo(r.Logs[change.Group][change.Doc], revision)
			if len(past) == 0 || past[len(past)-1].Version != change.Version {
				return []Violation{Violated(WatchWhole, "%s got %+v, which is not the version at revision %d",
					watch.Name, change, revision)}
			}
			held[change.Group][change.Doc] = change.result()
		}
		for _, group := range watch.Groups {
			if wanted := r.Logs[group].at(revision); held[group] != wanted {
				return []Violation{Violated(WatchWhole, "%s holds %v of group %d after %+v, not %v",
					watch.Name, held[group], group, update, wanted)}
			}
		}
	}
	return nil
}

// checkLocalReads follows the lowest revision that the process can be at, given all that it has served.
func (r *Round) checkLocalReads(process string, reads []LocalRead) []Violation {
	var revision uint64
	for _, read := range reads {
		log := &r.Logs[read.Group]
		if log.at(revision)[read.Doc].Write == read.Write {
			continue
		}
		later := log[read.Doc][len(upTo(log[read.Doc], revision)):]
		next := slices.IndexFunc(later, func(change Change) bool { return change.result().Write == read.Write })
		if next < 0 {
			return []Violation{Violated(LocalForward, "%s served %+v after it had shown revision %d",
				process, read, revision)}
		}
		revision = later[next].Version
	}
	return nil
}
