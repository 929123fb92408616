package ristretto

import "github.com/google/btree"

// pageSize is how many entries an iterator takes at once from the tree, which has no cursor.
const pageSize = 64

// iterator reads a copy-on-write clone of the index.
type iterator struct {
	engine       *engine
	index        *btree.BTreeG[entry]
	writes       uint64
	start, limit string
	prefixLen    int

	page       []entry
	key, value []byte
	err        error
}

func (i *iterator) Next() bool {
	if len(i.page) == 0 {
		i.turnPage()
	}
	if len(i.page) == 0 || i.err != nil {
		return false
	}
	current := i.page[0]
	i.page = i.page[1:]
	i.key = append(i.key[:0], current.key[i.prefixLen:]...)
	i.value, i.err = i.engine.values.load(current.id)
	return i.err == nil
}

func (i *iterator) turnPage() {
	i.index.AscendRange(entry{key: i.start}, entry{key: i.limit}, func(next entry) bool {
		i.page = append(i.page, next)
		return len(i.page) < pageSize
	})
	if len(i.page) > 0 {
		i.start = i.page[len(i.page)-1].key + "\x00"
	}
}

func (i *iterator) Key() []byte { return i.key }

func (i *iterator) Value() []byte { return i.value }

func (i *iterator) Err() error { return i.err }

func (i *iterator) Close() error {
	i.engine.mu.Lock()
	defer i.engine.mu.Unlock()
	delete(i.engine.scans, i)
	i.engine.freeRetired()
	return nil
}
