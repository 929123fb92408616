package workload

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"
	"sync/atomic"
)

// Route is a way in which applications read.
type Route string

// Merged takes two documents, and the others one. OneKey reads [OnlyKey].
const (
	Native Route = "native"
	Merged Route = "merged"
	OneKey Route = "one key"
	Seata  Route = "Seata"
	Duic   Route = "duic"
	Spring Route = "Spring"

	OnlyKey = "all"
)

// RouteReader is a [Client] of Keelson.
type RouteReader interface {
	ReadBy(route Route, profiles []Document) ([]byte, error)
}

// seataKeys make a reply of 3.2 KB, since Seata's protocol wraps each value in an object.
const seataKeys = 32

// reading is one row of the routes case. Its documents hold the first keys of the text for reading.
type reading struct {
	part  string
	route Route
	// stems begin the names of its documents.
	stems []string
	keys  int
}

// The last is for information, and the others are to be alike in speed.
var readings = []reading{
	{string(Native), Native, []string{"whole"}, readKeys},
	{string(Merged), Merged, []string{"base", "overlay"}, readKeys},
	{string(OneKey), OneKey, []string{"key"}, readKeys},
	{string(Seata), Seata, []string{"short"}, seataKeys},
	{string(Duic), Duic, []string{"whole"}, readKeys},
	{string(Spring), Spring, []string{"whole"}, readKeys},
	{"Seata, all keys", Seata, []string{"whole"}, readKeys},
}

func (p Plan) routesCase(placement string, documents int, pinned *cores) Case {
	c := Case{
		Name: fmt.Sprintf("routes %s documents=%d",
			placement, documents), Needs: KeelsonsOwn, layout: Layout{Nodes: 1}, cores: pinned,
	}
	var alike []string
	for _, r := range readings[:len(readings)-1] {
		alike = append(alike, RowName(c.Name, r.part))
	}
	for _, r := range readings[:len(alike)] {
		c.Goals = append(c.Goals, Goal{Part: r.part, Measure: Median, AtLeast: 0.8, Basis: Own, Against: alike})
	}
	c.play = func(s *script) {
		s.do(func() error { return s.stage.each(s.ctx, documents, p.publishForRoutes) })
		keelson, node := s.stage.Cluster.(Keelson), s.stage.leader
		for _, r := range readings {
			// The replies of all routes together would not fit a node's cache.
			s.do(func() error { return keelson.Halt(node) })
			s.do(func() error { return keelson.Restart(node) })
			s.do(s.acceptNewTerm)
			s.measure(r.part, "reads/s", p.readsBy(r, documents))
		}
	}
	return c
}

func routeDocument(stem string, i int) Document { return Document{fmt.Sprint(stem, i), "json"} }

func (p Plan) publishForRoutes(client Client, i int) error {
	values := p.readValues(i)
	whole := jsonOf(values, 0, readKeys)
	for stem, text := range map[string][]byte{
		"whole": whole, "base": jsonOf(values, 0, readKeys/2), "overlay": jsonOf(values, readKeys/2, readKeys),
		"short": jsonOf(values, 0, seataKeys), "key": fmt.Appendf(nil, "{%q:%q}", OnlyKey, whole),
	} {
		if _, err := client.Put(routeDocument(stem, i), text); err != nil {
			return err
		}
	}
	return nil
}

// readsBy looks for every value in the first reply for each document. Later ones need only have the same hash.
func (p Plan) readsBy(r reading, documents int) measurement {
	return func(ctx context.Context, s stage) (Sample, error) {
		seed, hashes, profiles := maphash.MakeSeed(), make([]uint64, documents), make([][]Document, documents)
		var size atomic.Int64
		err := s.each(ctx, documents, func(client Client, i int) error {
			for _, stem := range r.stems {
				profiles[i] = append(profiles[i], routeDocument(stem, i))
			}
			reply, err := client.(RouteReader).ReadBy(r.route, profiles[i])
			if err != nil {
				return err
			}
			for _, value := range p.readValues(i)[:r.keys] {
				if !bytes.Contains(reply, value) {
					return fmt.Errorf("a read of %v lacks the value %s", profiles[i], value)
				}
			}
			hashes[i] = maphash.Bytes(seed, reply)
			size.Add(int64(len(reply)))
			return nil
		})
		if err != nil {
			return Sample{}, err
		}
		sample, err := p.drive(ctx, s, toLeader, p.ReadClients, func(n int, client Client) operation {
			reader, random := client.(RouteReader), p.random(n)
			return func() error {
				i := random.IntN(documents)
				reply, err := reader.ReadBy(r.route, profiles[i])
				if err == nil && maphash.Bytes(seed, reply) != hashes[i] {
					err = fmt.Errorf("a read differs from the first: %.100q", reply)
				}
				return err
			}
		})
		if documents == 1 {
			sample.Note = fmt.Sprintf("a reply has %d bytes", size.Load())
		}
		return sample, err
	}
}
