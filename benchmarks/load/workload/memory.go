package workload

import (
	"context"

	"github.com/shirou/gopsutil/v4/process"
)

func (p Plan) idleMemory(ctx context.Context, s stage) (Sample, error) {
	if err := pause(ctx, p.WarmUp+p.Duration); err != nil {
		return Sample{}, err
	}
	resident, err := residentWithChildren(ctx, &process.Process{Pid: int32(s.PID(0))})
	return Sample{Value: float64(resident) / 1e6}, err
}

func residentWithChildren(ctx context.Context, parent *process.Process) (uint64, error) {
	memory, err := parent.MemoryInfoWithContext(ctx)
	if err != nil {
		return 0, err
	}
	children, err := parent.ChildrenWithContext(ctx)
	if err != nil {
		return 0, err
	}
	total := memory.RSS
	for _, child := range children {
		resident, err := residentWithChildren(ctx, child)
		if err != nil {
			return 0, err
		}
		total += resident
	}
	return total, nil
}
