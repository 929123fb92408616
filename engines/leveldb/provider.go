// Package leveldb is the default engine: one goleveldb database, in pure Go,
// with each key stored behind its bucket's name. Importing it registers Provider.
package leveldb

import (
	"context"
	"errors"
	"runtime"
	"syscall"

	"github.com/syndtr/goleveldb/leveldb"
	"github.com/syndtr/goleveldb/leveldb/opt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/folder"
	"github.com/keelson-config/keelson/engines/options"
)

const name = "leveldb"

// Provider opens LevelDB engines.
var Provider = core.Provider{Name: name, Open: Open}

func init() { core.Register(Provider) }

// Open opens the database in config.Dir, or creates it.
// Its options are the sizes write-buffer and block-cache.
func Open(_ context.Context, config core.EngineConfig) (core.Engine, error) {
	tuning := &opt.Options{
		WriteBuffer: 4 << 20,
		// Current documents are served from the manager's memory, so reads are rare.
		BlockCacheCapacity:     1 << 20,
		DisableSeeksCompaction: true,
		// For the same reason, rows are rewritten seldom and in large pieces.
		BlockSize:              32 << 10,
		CompactionL0Trigger:    12,
		WriteL0SlowdownTrigger: 32,
		WriteL0PauseTrigger:    48,
		CompactionTableSize:    8 << 20,
		CompactionTotalSize:    16 << 20,
		NoWriteMerge:           true,
		// That path bypasses the journal, and can overtake an earlier batch's flush.
		DisableLargeBatchTransaction: true,
	}
	err := options.Parse(name, config.Options, options.Setters{
		"write-buffer": options.Size(&tuning.WriteBuffer),
		"block-cache":  options.Size(&tuning.BlockCacheCapacity),
	})
	if err != nil {
		return nil, err
	}

	db, err := leveldb.OpenFile(config.Dir, tuning)
	if isLocked(err) {
		return nil, folder.InUse(config.Dir)
	}
	if err != nil {
		return nil, translate(config.Dir, err)
	}
	if err := verify(db); err != nil {
		return nil, errors.Join(translate(config.Dir, err), db.Close())
	}
	return &engine{db: db, dir: config.Dir}, nil
}

// verify reads every table against its checksums. goleveldb opens tables lazily,
// and damage must show at Open, where the node can still rebuild the engine.
func verify(db *leveldb.DB) error {
	all := db.NewIterator(nil, &opt.ReadOptions{DontFillCache: true})
	defer all.Release()
	for all.Next() {
	}
	return all.Error()
}

func isLocked(err error) bool {
	const windowsSharingViolation = syscall.Errno(32)
	if runtime.GOOS == "windows" {
		return errors.Is(err, windowsSharingViolation)
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}
