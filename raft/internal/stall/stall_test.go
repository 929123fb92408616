package stall

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheCommitLimitGrowsUntilACommitFits(t *testing.T) {
	t.Parallel()
	detector, idle := &Detector{Limit: time.Hour}, &Stopwatch{}
	const slow = 3 * time.Hour
	for i, c := range []struct {
		took     time.Duration
		stepDown bool
	}{{slow, true}, {slow, true}, {slow, false}, {slow, false}, {time.Minute, false}, {slow, true}} {
		detector.commit.started.Store(int64(time.Since(processStart) - c.took))
		stepDown := detector.Check(idle)
		detector.EndCommit(!stepDown)
		if stepDown != c.stepDown {
			t.Fatalf("commit %d took %v, and stepDown is %t", i, c.took, stepDown)
		}
	}
}

func TestAStallIsReportedUntilItEnds(t *testing.T) {
	t.Parallel()
	detector, engine := &Detector{Limit: time.Hour}, &Stopwatch{}
	for name, stopwatch := range map[string]*Stopwatch{"disk": &detector.Disk, "engine": engine} {
		stopwatch.started.Store(int64(time.Since(processStart) - 2*time.Hour))
		if !detector.Check(engine) || !strings.Contains(fmt.Sprint(detector.Err()), name+" is stalled") {
			t.Errorf("a stalled %s gives %v", name, detector.Err())
		}
		stopwatch.Stop()
		if detector.Check(engine) || detector.Err() != nil {
			t.Errorf("after the %s's stall: %v", name, detector.Err())
		}
	}
}
