package workload

import (
	"context"

	"github.com/shirou/gopsutil/v4/process"
)

func (p Plan) idleMemory(ctx context.Context, s stage) (Sample, error) {
	if err := pause(ctx, p.WarmUp+p.Duration); err != nil {
		return Sample{}, err
	}
	resident, err := s.megabytes(ctx, 0)
	return Sample{Value: resident, Memory: resident}, err
}

type processes []*process.Process

func (s stage) all() (nodes []int) {
	for node := range s.nodes {
		nodes = append(nodes, node)
	}
	return nodes
}

// processes finds those of the nodes, with all their descendants.
func (s stage) processes(ctx context.Context, nodes ...int) (found processes, err error) {
	for _, node := range nodes {
		found = append(found, &process.Process{Pid: int32(s.PID(node))})
	}
	for i := 0; i < len(found); i++ {
		children, err := found[i].ChildrenWithContext(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, children...)
	}
	return found, nil
}

func (s stage) megabytes(ctx context.Context, node int) (resident float64, err error) {
	found, err := s.processes(ctx, node)
	for _, one := range found {
		memory, err := one.MemoryInfoWithContext(ctx)
		if err != nil {
			return 0, err
		}
		resident += float64(memory.RSS) / 1e6
	}
	return resident, err
}

func (p processes) cpuSeconds() (total float64, err error) {
	for _, one := range p {
		times, err := one.Times()
		if err != nil {
			return 0, err
		}
		total += times.User + times.System
	}
	return total, nil
}

func microsecondsEach(seconds float64, operations int) float64 {
	return seconds * 1e6 / float64(operations)
}
