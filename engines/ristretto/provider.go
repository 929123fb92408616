// Package ristretto is the in-memory engine. It is empty each time it opens,
// and a node refills it from Raft. Importing it registers Provider.
//
// Ristretto is a cache: it may drop a write, keeps only hashes of keys, and has
// no order. So every value gets a fresh number as its cache key, a B-tree maps
// real keys to those numbers, and the cache is never allowed to fill.
package ristretto

import (
	"context"

	"github.com/google/btree"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/options"
)

const name = "ristretto"

// Provider opens in-memory engines.
var Provider = core.Provider{Name: name, Open: Open}

func init() { core.Register(Provider) }

// Open returns an empty engine. Its option is the size capacity.
func Open(_ context.Context, config core.EngineConfig) (core.Engine, error) {
	capacity := 256 << 20
	if err := options.Parse(name, config.Options, options.Setters{"capacity": options.Size(&capacity)}); err != nil {
		return nil, err
	}
	values, err := newValues()
	if err != nil {
		return nil, err
	}
	return &engine{
		capacity: int64(capacity),
		values:   values,
		index:    btree.NewG(32, func(a, b entry) bool { return a.key < b.key }),
		scans:    map[*iterator]struct{}{},
	}, nil
}
