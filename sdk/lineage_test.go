package sdk

import "testing"

func TestWhichClustersAreObsolete(t *testing.T) {
	t.Parallel()
	founded, stray := lineage{ID: "a"}, lineage{ID: "x"}
	restored := lineage{ID: "b", Predecessors: []string{"a"}, Generation: 100}
	restoredAgain := lineage{ID: "c", Predecessors: []string{"a"}, Generation: 200}
	recoveredOnASlowClock := lineage{ID: "d", Predecessors: []string{"a", "c"}, Generation: 150}
	all := []lineage{founded, restored, restoredAgain, recoveredOnASlowClock, stray}

	for _, c := range []struct {
		homes    []lineage
		obsolete string
	}{
		{[]lineage{founded}, ""},
		{[]lineage{founded, stray}, ""},
		{[]lineage{restored}, "a"},
		{[]lineage{restoredAgain}, "ab"},
		{[]lineage{recoveredOnASlowClock}, "abc"},
		{[]lineage{restored, restoredAgain, stray}, "ab"},
		{[]lineage{restoredAgain, {ID: "c"}}, "ab"},
	} {
		known, obsolete := &knownClusters{}, ""
		for _, home := range c.homes {
			known = known.withHome(home)
		}
		for _, other := range all {
			if known.isObsolete(other) {
				obsolete += other.ID
			}
		}
		if obsolete != c.obsolete {
			t.Errorf("after the homes %v, %q are obsolete; want %q", c.homes, obsolete, c.obsolete)
		}
	}
}
