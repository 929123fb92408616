package workload

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// slot is a document or a key, with the newest write to it that was acknowledged.
type slot struct {
	name  string
	write func(Client, []byte) (uint64, error)
	read  func(Client) ([]byte, error)

	mu      sync.Mutex
	version uint64
	content []byte
	// rivals stands in for content where there are no versions: of writes that overlap, any may be the last.
	rivals []receipt
}

func (s *slot) holds(got []byte) bool {
	if s.rivals == nil {
		return bytes.Equal(got, s.content)
	}
	return slices.ContainsFunc(s.rivals, func(r receipt) bool { return bytes.Equal(got, r.text) })
}

func (s *slot) set(client Client, content []byte) (uint64, error) {
	began := time.Now()
	version, err := s.write(client, content)
	s.mu.Lock()
	defer s.mu.Unlock()
	if version == Unversioned {
		s.rivals = slices.DeleteFunc(s.rivals, func(r receipt) bool { return r.at.Before(began) })
		s.rivals = append(s.rivals, receipt{text: bytes.Clone(content), at: time.Now()})
	} else if err == nil && version > s.version {
		s.version, s.content = version, append(s.content[:0], content...)
	}
	return version, err
}

func (p Plan) writes(format, target string, clients int) measurement {
	return func(ctx context.Context, s stage) (Sample, error) {
		fill := func(text []byte, random *rand.Rand) []byte { return appendSmall(text, format, random) }
		slots := make([]*slot, p.Documents)
		err := s.each(ctx, len(slots), func(client Client, i int) error {
			doc := Document{fmt.Sprintf("write%d", i), format}
			slots[i] = &slot{
				name:  doc.Name,
				write: func(c Client, text []byte) (uint64, error) { return c.Put(doc, text) },
				read:  func(c Client) ([]byte, error) { return c.Read(doc) },
			}
			_, err := slots[i].set(client, fill(nil, p.random(-1-i)))
			return err
		})
		if err != nil {
			return Sample{}, err
		}
		return p.overwrite(ctx, s, target, clients, slots, fill)
	}
}

// edits has all clients work on one document.
func (p Plan) edits(format, target string, clients int) measurement {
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
func (p Plan) overwrite(
	ctx context.Context, s stage, target string, clients int, slots []*slot, fill func([]byte, *rand.Rand) []byte,
) (Sample, error) {
	sample, err := p.drive(ctx, s, target, clients, func(i int, client Client) operation {
		random := p.random(1 + i)
		var content []byte
		var last uint64
		return func() error {
			content = fill(content[:0], random)
			version, err := slots[random.IntN(len(slots))].set(client, content)
			if err == nil && version <= last && version != Unversioned {
				err = fmt.Errorf("a write got version %d after one that got %d", version, last)
			}
			last = version
			return err
		}
	})
	if err != nil {
		return Sample{}, err
	}
	return sample, s.each(ctx, len(slots), func(client Client, i int) error {
		got, err := slots[i].read(client)
		if err == nil && !slots[i].holds(got) {
			err = fmt.Errorf("%s does not hold its last acknowledged write", slots[i].name)
		}
		return err
	})
}
