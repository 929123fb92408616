//go:build linux && (amd64 || arm64)

package robustness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// limitLogSize limits the size of files, as a full disk would not touch a segment that has its space already.
// The limit spares the file of votes, which is rewritten in place, and usually ends within an append.
func (r *round) limitLogSize() bool {
	m := r.victimWith(hasLargeSegments)
	votes, err := os.Stat(filepath.Join(m.Dir, logFolder, votesFile))
	must(r.t, err)
	limit := max(tailOf(m).committed, int(votes.Size())) + r.random.IntN(4096)
	defer r.limitFileSize(m, uint64(limit))()
	full := r.push(func() bool { return m.Health() != nil && tailOf(m).written+frameHeader >= limit }) && complains(m, "too large")
	r.work()
	return full
}

func (r *round) fillEngineDisk() bool {
	m := r.victimWith(isDurable)
	defer r.fill(m, engineFolder)()
	full := r.push(func() bool { return strings.Contains(fmt.Sprint(m.Health()), "space left on device") })
	r.work()
	return full
}

func (r *round) fillSnapshotDisk() bool {
	m := r.victim()
	r.mountSnapshotDisk(m)
	printed, free := news(m), r.fill(m, snapshotFolder)
	full := says(printed, "space left on device")
	r.work()
	free()
	printed = news(m)
	harness.Eventually(r.t, "a snapshot, now that there is room", func() error {
		if !strings.Contains(printed(), "took a snapshot") {
			return fmt.Errorf("%v has taken none", m)
		}
		return nil
	})
	return full
}

// fillLogDisk refuses the log both appends and new segments.
func (r *round) fillLogDisk(m *member) outage {
	refused := m.disk.fill(logFolder)
	return outage{shows: func() bool { return r.push(refused.any) }, heal: m.disk.heal}
}
