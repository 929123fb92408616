package workload

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
)

// slot is a document or a key, with the newest write to it that was acknowledged.
type slot struct {
	name  string
	write func(Client, []byte) (uint64, error)
	read  func(Client) ([]byte, error)

	mu      sync.Mutex
	version uint64
	content []byte
}

func (s *slot) set(client Client, content []byte) (uint64, error) {
	version, err := s.write(client, content)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && version > s.version {
		s.version, s.content = version, append(s.content[:0], content...)
	}
	return version, err
}

func (p Plan) writes(format, target string, clients int) func(context.Context, stage) (Sample, error) {
	return func(ctx context.Context, s stage) (Sample, error) {
		client := s.Connect(s.leader, Patience)
		defer client.Close()
		fill := func(text []byte, random *rand.Rand) []byte { return appendSmall(text, format, random) }
		random, slots := p.random(0), make([]*slot, p.Documents)
		for i := range slots {
			doc := Document{fmt.Sprintf("write%d", i), format}
			slots[i] = &slot{
				name:  doc.Name,
				write: func(c Client, text []byte) (uint64, error) { return c.Put(doc, text) },
				read:  func(c Client) ([]byte, error) { return c.Read(doc) },
			}
			if _, err := slots[i].set(client, fill(nil, random)); err != nil || ctx.Err() != nil {
				return Sample{}, cmp.Or(err, ctx.Err())
			}
		}
		return p.overwrite(ctx, s, target, clients, slots, fill)
	}
}

// edits has all clients work on one document.
func (p Plan) edits(format, target string, clients int) func(context.Context, stage) (Sample, error) {
	return func(ctx context.Context, s stage) (Sample, error) {
		client := s.Connect(s.leader, Patience)
		defer client.Close()
		doc := Document{"edit", format}
		text, keys, values := sectioned(format, p.random(0))
		if _, err := client.Put(doc, text); err != nil {
			return Sample{}, err
		}
		slots := make([]*slot, len(keys))
		for i, key := range keys {
			slots[i] = &slot{
				name: key, content: []byte(values[i]),
				write: func(c Client, value []byte) (uint64, error) { return c.SetKey(doc, key, value) },
				read:  func(c Client) ([]byte, error) { return c.ReadKey(doc, key) },
			}
		}
		return p.overwrite(ctx, s, target, clients, slots, func(value []byte, random *rand.Rand) []byte {
			return appendValue(value, valueSize, random)
		})
	}
}

// overwrite writes new content to slots at random, and then reads each one back.
func (p Plan) overwrite(ctx context.Context, s stage, target string, clients int, slots []*slot, fill func([]byte, *rand.Rand) []byte) (Sample, error) {
	sample, err := p.drive(ctx, s, target, clients, func(i int, client Client) operation {
		random := p.random(1 + i)
		var content []byte
		var last uint64
		return func() error {
			content = fill(content[:0], random)
			version, err := slots[random.IntN(len(slots))].set(client, content)
			if err == nil && version <= last {
				err = fmt.Errorf("a write got version %d after one that got %d", version, last)
			}
			last = version
			return err
		}
	})
	if err != nil {
		return Sample{}, err
	}
	client := s.Connect(s.leader, Patience)
	defer client.Close()
	for _, written := range slots {
		got, err := written.read(client)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return Sample{}, err
		}
		if !bytes.Equal(got, written.content) {
			return Sample{}, fmt.Errorf("%s does not hold its last acknowledged write", written.name)
		}
	}
	return sample, nil
}
