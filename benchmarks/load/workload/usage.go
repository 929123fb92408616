package workload

import (
	"context"
	"errors"
	"os"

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

// meter reads the CPU time of the servers and of this program.
type meter struct {
	servers, load             processes
	serversBefore, loadBefore float64
}

func (s stage) meter(ctx context.Context) (*meter, error) {
	var billed []int
	for node := range s.nodes + s.replicas {
		if node == s.leader || !s.billsLeaderOnly {
			billed = append(billed, node)
		}
	}
	servers, err := s.processes(ctx, billed...)
	return &meter{servers: servers, load: processes{{Pid: int32(os.Getpid())}}}, err
}

func (m *meter) start() (err error) {
	m.serversBefore, m.loadBefore, err = m.spent()
	return err
}

// spent is in seconds since the start.
func (m *meter) spent() (servers, load float64, err error) {
	servers, err = m.servers.cpuSeconds()
	load, loadErr := m.load.cpuSeconds()
	return servers - m.serversBefore, load - m.loadBefore, errors.Join(err, loadErr)
}

// bill divides what was spent among a sample's operations.
func (m *meter) bill(sample Sample) (Sample, error) {
	servers, load, err := m.spent()
	sample.CPU, sample.LoadCPU = servers*1e6/float64(sample.Operations), load*1e6/float64(sample.Operations)
	return sample, err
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
