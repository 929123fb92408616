package enginetest_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
)

type (
	batch     = []core.Mutation
	writeFunc = func(ctx context.Context, sound core.Engine, mutations batch) error
	scanFunc  = func(ctx context.Context, sound core.Engine, bucket string, from, to []byte) (core.Iterator, error)
)

// flawed is a sound engine with some of its methods replaced.
type flawed struct {
	core.Engine
	write writeFunc
	scan  scanFunc
}

func (f flawed) Write(ctx context.Context, mutations batch) error {
	if f.write == nil {
		return f.Engine.Write(ctx, mutations)
	}
	return f.write(ctx, f.Engine, mutations)
}

func (f flawed) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	if f.scan == nil {
		return f.Engine.Scan(ctx, bucket, from, to)
	}
	return f.scan(ctx, f.Engine, bucket, from, to)
}

func wrapping(wrap func(sound core.Engine) core.Engine) core.Provider {
	return core.Provider{Name: "broken", Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		sound, err := leveldb.Open(ctx, config)
		if err != nil {
			return nil, err
		}
		return wrap(sound), nil
	}}
}

func withWrite(write writeFunc) core.Provider {
	return wrapping(func(sound core.Engine) core.Engine { return flawed{Engine: sound, write: write} })
}

func withScan(scan scanFunc) core.Provider {
	return wrapping(func(sound core.Engine) core.Engine { return flawed{Engine: sound, scan: scan} })
}

func withConfig(change func(*core.EngineConfig)) core.Provider {
	return core.Provider{Name: "broken", Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		change(&config)
		return leveldb.Open(ctx, config)
	}}
}

func withMutations(change func(*core.Mutation)) core.Provider {
	return withWrite(func(ctx context.Context, sound core.Engine, mutations batch) error {
		mutations = slices.Clone(mutations)
		for i := range mutations {
			change(&mutations[i])
		}
		return sound.Write(ctx, mutations)
	})
}

func dropsEvery(nth int) core.Provider {
	writes := 0
	return withWrite(func(ctx context.Context, sound core.Engine, mutations batch) error {
		if writes++; writes%nth == 0 {
			return nil
		}
		return sound.Write(ctx, mutations)
	})
}

func tearsBatches(ctx context.Context, sound core.Engine, mutations batch) (err error) {
	for single := range slices.Chunk(mutations, 1) {
		err = errors.Join(err, sound.Write(ctx, single))
		runtime.Gosched()
	}
	return err
}

func reversesBatches(ctx context.Context, sound core.Engine, mutations batch) error {
	mutations = slices.Clone(mutations)
	slices.Reverse(mutations)
	return sound.Write(ctx, mutations)
}

func stopsHalfwayIfCancelled(ctx context.Context, sound core.Engine, mutations batch) error {
	if ctx.Err() != nil {
		mutations = mutations[:len(mutations)/2]
	}
	return errors.Join(sound.Write(ctx, mutations), ctx.Err())
}

type listed struct {
	core.Iterator
	pairs [][2][]byte
}

func (l *listed) Next() bool    { l.pairs = l.pairs[1:]; return len(l.pairs) > 0 }
func (l *listed) Key() []byte   { return l.pairs[0][0] }
func (l *listed) Value() []byte { return l.pairs[0][1] }

func sortsAsText(ctx context.Context, sound core.Engine, bucket string, from, to []byte) (core.Iterator, error) {
	iterator, err := sound.Scan(ctx, bucket, from, to)
	pairs := [][2][]byte{{}}
	for err == nil && iterator.Next() {
		pairs = append(pairs, [2][]byte{bytes.Clone(iterator.Key()), bytes.Clone(iterator.Value())})
	}
	slices.SortStableFunc(pairs, func(a, b [2][]byte) int { return bytes.Compare(bytes.ToLower(a[0]), bytes.ToLower(b[0])) })
	return &listed{iterator, pairs}, err
}

func includesUpperBound(ctx context.Context, sound core.Engine, bucket string, from, to []byte) (core.Iterator, error) {
	if len(to) > 0 {
		to = append(bytes.Clone(to), 0)
	}
	return sound.Scan(ctx, bucket, from, to)
}

func appendsToBound(ctx context.Context, sound core.Engine, bucket string, from, to []byte) (core.Iterator, error) {
	return sound.Scan(ctx, bucket, append(from, 0)[:len(from)], to)
}

// lazy takes its snapshot at the first Next.
type lazy struct {
	core.Iterator
	rescan func() (core.Iterator, error)
}

func (l *lazy) Next() bool {
	if l.rescan != nil {
		l.Close()
		l.Iterator, _ = l.rescan()
		l.rescan = nil
	}
	return l.Iterator.Next()
}

func scansLazily(ctx context.Context, sound core.Engine, bucket string, from, to []byte) (core.Iterator, error) {
	rescan := func() (core.Iterator, error) { return sound.Scan(ctx, bucket, from, to) }
	iterator, err := rescan()
	return &lazy{iterator, rescan}, err
}

func foldsBucketCase(mutation *core.Mutation) { mutation.Bucket = strings.ToLower(mutation.Bucket) }

type forgetful struct{ core.Engine }

func (f forgetful) Close() error { return f.Destroy() }

type indelible struct{ core.Engine }

func (i indelible) Destroy() error { return i.Close() }

// killable fails every Write after Kill, having first let lastWords harm the store.
type killable struct {
	core.Engine
	killed    atomic.Bool
	lastWords func(first, interrupted batch) batch
	first     batch
}

func (k *killable) Kill() { k.killed.Store(true) }

func (k *killable) Write(ctx context.Context, mutations batch) error {
	if k.first == nil {
		k.first = mutations
	}
	if k.killed.Load() {
		return errors.Join(errors.New("killed"), k.Engine.Write(ctx, k.lastWords(k.first, mutations)))
	}
	return k.Engine.Write(ctx, mutations)
}

func dyingWith(lastWords func(first, interrupted batch) batch) core.Provider {
	return wrapping(func(sound core.Engine) core.Engine { return &killable{Engine: sound, lastWords: lastWords} })
}

// lending hands out large values from two pages that it takes turns to fill, as a copy-on-write store does.
type lending struct {
	core.Engine
	pages [2][1 << 17]byte
	syncs int
}

func (l *lending) Sync(ctx context.Context) error {
	l.syncs++
	return l.Engine.Sync(ctx)
}

func (l *lending) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	value, err := l.Engine.Get(ctx, bucket, key)
	if len(value) < 1024 {
		return value, err
	}
	return append(l.pages[l.syncs%2][:0], value...), err
}

// locking holds writes up for as long as an iterator is open.
type locking struct {
	core.Engine
	turn      chan struct{}
	destroyed bool
}

type unlocking struct {
	core.Iterator
	unlock func()
}

func (u unlocking) Close() error {
	defer u.unlock()
	return u.Iterator.Close()
}

func (l *locking) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	l.turn <- struct{}{}
	iterator, err := l.Engine.Scan(ctx, bucket, from, to)
	return unlocking{iterator, func() { <-l.turn }}, err
}

func (l *locking) Write(ctx context.Context, mutations batch) error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	return l.Engine.Write(ctx, mutations)
}

func (l *locking) Destroy() error {
	l.destroyed = true
	return l.Engine.Destroy()
}

type claimsVolatile struct{ core.Engine }

func (claimsVolatile) Traits() core.Traits { return core.Traits{Volatile: true} }

// folderless needs its folder to open, and removes it when destroyed.
type folderless struct {
	core.Engine
	dir string
}

func (f folderless) Destroy() error { return errors.Join(f.Close(), os.RemoveAll(f.dir)) }

func openFolderless(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
	if _, err := os.Stat(config.Dir); err != nil {
		return nil, err
	}
	sound, err := leveldb.Open(ctx, config)
	return folderless{sound, config.Dir}, err
}
