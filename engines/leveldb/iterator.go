package leveldb

import leveldbiterator "github.com/syndtr/goleveldb/leveldb/iterator"

// iterator needs no snapshot, because goleveldb's iterator shows the data as it was when it was made.
type iterator struct {
	leveldbiterator.Iterator
	prefixLen int
	dir       string
}

func (i *iterator) Key() []byte { return i.Iterator.Key()[i.prefixLen:] }

func (i *iterator) Err() error { return translate(i.dir, i.Error()) }

func (i *iterator) Close() error {
	i.Release()
	return nil
}
