package fence

import (
	"testing"
	"time"
)

func TestAQuorumIsHeldOnlyThroughShortGaps(t *testing.T) {
	t.Parallel()
	now := time.Now()
	ago := func(hours int) time.Time { return now.Add(-time.Duration(hours) * time.Hour) }
	for name, c := range map[string]struct {
		stretches [][2]int
		held      bool
	}{
		"never":                            {nil, false},
		"throughout":                       {[][2]int{{20, 0}}, true},
		"but for an election":              {[][2]int{{20, 8}, {7, 0}}, true},
		"with a break":                     {[][2]int{{20, 8}, {5, 0}}, false},
		"no longer":                        {[][2]int{{20, 5}}, false},
		"only since":                       {[][2]int{{5, 0}}, false},
		"as another member knows":          {[][2]int{{1, 0}, {20, 1}}, true},
		"as another knows, before a break": {[][2]int{{1, 0}, {20, 5}}, false},
	} {
		quorum := &quorumSpan{maxGap: 2 * time.Hour}
		for _, stretch := range c.stretches {
			quorum.add(ago(stretch[0]), ago(stretch[1]))
		}
		if quorum.heldSince(ago(10)) != c.held {
			t.Errorf("%s: held is %t", name, !c.held)
		}
	}
}
