package workload

import (
	"bytes"
	"context"
	"fmt"
)

// command times `keelson get`, from the start of its process to the end.
func (p Plan) command(ctx context.Context, s stage) (Sample, error) {
	doc := Document{"read", "json"}
	want, err := p.publishForReading(s, doc, Client.Read)
	if err != nil {
		return Sample{}, err
	}
	sample, err := p.drive(ctx, s, toLeader, 1, func(int, Client) operation {
		return func() error {
			got, err := s.Cluster.(Keelson).Get(ctx, s.leader, doc)
			if err == nil && !bytes.Equal(bytes.TrimSpace(got), want) {
				err = fmt.Errorf("the command printed %.100q", got)
			}
			return err
		}
	})
	sample.Value, sample.LoadCPU = sample.P50, 0
	return sample, err
}
