//go:build rocksdb

package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/linxGnu/grocksdb"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/folder"
	"github.com/keelson-config/keelson/engines/options"
)

// Provider opens RocksDB engines.
var Provider = core.Provider{Name: name, Open: Open}

func init() { core.Register(Provider) }

// Open opens the database in config.Dir, or creates it. Its options are the
// count max-column-families and the sizes write-buffer and block-cache.
func Open(_ context.Context, config core.EngineConfig) (core.Engine, error) {
	maxFamilies, writeBuffer, blockCache := 128, 64<<20, 8<<20
	err := options.Parse(name, config.Options, options.Setters{
		"max-column-families": options.Count(&maxFamilies),
		"write-buffer":        options.Size(&writeBuffer),
		"block-cache":         options.Size(&blockCache),
	})
	if err != nil {
		return nil, err
	}

	e := &engine{dir: config.Dir, tuning: newTuning(uint64(writeBuffer), uint64(blockCache))}
	e.db, e.families, err = openFamilies(config.Dir, e.tuning.db, maxFamilies)
	if err != nil {
		e.tuning.destroy()
		return nil, translateOpen(config.Dir, err)
	}
	if err := errors.Join(e.verify(), removeUnfinishedOptions(config.Dir)); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// removeUnfinishedOptions clears what a crash or a full disk left of an OPTIONS file, which RocksDB
// never does. The database must be open, so that its lock keeps out another writer of such a file.
func removeUnfinishedOptions(dir string) error {
	names, err := fs.Glob(os.DirFS(dir), "OPTIONS-*.dbtmp")
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}

// verify reads every table against its checksums, so that damage shows at Open,
// where the node can still rebuild the engine.
func (e *engine) verify() error {
	read := grocksdb.NewDefaultReadOptions()
	defer read.Destroy()
	read.SetFillCache(false)
	for _, family := range e.families.all() {
		all := e.db.NewIteratorCF(read, family)
		for all.SeekToFirst(); all.Valid(); {
			all.Next()
		}
		err := all.Err()
		all.Close()
		if err != nil {
			return translate(e.dir, err)
		}
	}
	return nil
}

// RocksDB's C interface reports a failure as text alone.
func translateOpen(dir string, err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "While lock file"), strings.Contains(text, "lock hold by current process"):
		return folder.InUse(dir)
	case strings.Contains(text, "No such file"):
		return folder.Damaged(dir, err)
	default:
		return translate(dir, err)
	}
}

func translate(dir string, err error) error {
	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(err.Error(), "Corruption:"):
		return folder.Damaged(dir, err)
	default:
		return fmt.Errorf("rocksdb in %s: %w", dir, err)
	}
}
