package remote

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/keelson-config/keelson/core"
)

// iterator joins a cursor's rows into values. The time-out covers each row, not the whole scan.
type iterator struct {
	session *session
	cursor  Cursor
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	// prefix is how much of a path is not the key.
	prefix int

	current, ahead Row
	// end is ErrEnd or a failure, once there is no row ahead.
	end error
}

// read starts a scan, and fetches its first row at once, because a server may not take its snapshot until then.
func (s *session) read(ctx context.Context, start, limit []byte, prefix int) (core.Iterator, error) {
	i := &iterator{session: s, prefix: prefix}
	i.ctx, i.cancel = context.WithCancelCause(ctx)
	i.timer = time.AfterFunc(s.timeout, func() { i.cancel(s.timeoutError()) })
	var err error
	if i.cursor, err = s.store.Rows(i.ctx, start, limit); err != nil {
		i.timer.Stop()
		defer i.cancel(nil)
		return nil, s.explain(i.ctx, err)
	}
	i.fetch()
	if i.Err() != nil {
		return nil, errors.Join(i.Err(), i.Close())
	}
	return i, nil
}

func (i *iterator) fetch() {
	i.timer.Reset(i.session.timeout)
	i.ahead, i.end = i.cursor.Next()
	i.timer.Stop()
	if !i.exhausted() {
		i.end = i.session.explain(i.ctx, i.end)
	}
}

func (i *iterator) exhausted() bool { return errors.Is(i.end, ErrEnd) }

func (i *iterator) Next() bool {
	if i.end != nil {
		return false
	}
	i.current = i.ahead
	for i.fetch(); i.end == nil && bytes.Equal(i.ahead.Path, i.current.Path); i.fetch() {
		i.current.Bytes = append(i.current.Bytes, i.ahead.Bytes...)
	}
	return i.Err() == nil
}

func (i *iterator) Key() []byte { return i.current.Path[i.prefix:] }

func (i *iterator) Value() []byte { return i.current.Bytes }

func (i *iterator) Err() error {
	if i.exhausted() {
		return nil
	}
	return i.end
}

// Close interrupts a query that has rows left, which a driver would otherwise read to the end.
func (i *iterator) Close() error {
	defer i.cancel(nil)
	if !i.exhausted() {
		i.cancel(nil)
	}
	_ = i.cursor.Close() // Next has reported any failure to read.
	return nil
}
