package enginebench

import (
	"context"
	"encoding/gob"
	"errors"
	"io"

	"github.com/keelson-config/keelson/core"
)

// engineStore calls a core.Engine directly.
type engineStore struct {
	provider core.Provider
	config   core.EngineConfig
	// buckets are those to snapshot: an engine cannot list its own.
	buckets []string
	engine  core.Engine
}

func (s *engineStore) open(ctx context.Context) (err error) {
	s.engine, err = s.provider.Open(ctx, s.config)
	return err
}

func (s *engineStore) close() error   { return release(&s.engine, core.Engine.Close) }
func (s *engineStore) destroy() error { return release(&s.engine, core.Engine.Destroy) }

// release ends what is held, if anything is, and forgets it.
func release[T comparable](held *T, end func(T) error) error {
	var none T
	if *held == none {
		return nil
	}
	defer func() { *held = none }()
	return end(*held)
}

func (s *engineStore) write(ctx context.Context, batch []row) error {
	mutations := make([]core.Mutation, len(batch))
	for i, r := range batch {
		mutations[i] = core.Mutation{Bucket: r.bucket, Key: []byte(r.key), Value: r.value}
	}
	return s.engine.Write(ctx, mutations)
}

func (s *engineStore) read(ctx context.Context, want *row) error {
	got, err := s.engine.Get(ctx, want.bucket, []byte(want.key))
	if err != nil {
		return err
	}
	return checkValue(want, got, want.value)
}

func (s *engineStore) scan(ctx context.Context, from, to string, want []row) error {
	err := each(ctx, s.engine, want[0].bucket, from, to, func(key, value []byte) (err error) {
		want, err = checkNext(want, key, value)
		return err
	})
	if err != nil {
		return err
	}
	return checkEnd(want)
}

func each(ctx context.Context, engine core.Engine, bucket, from, to string, visit func(key, value []byte) error) error {
	rows, err := engine.Scan(ctx, bucket, []byte(from), []byte(to))
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = visit(rows.Key(), rows.Value())
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

func (s *engineStore) snapshot(ctx context.Context, to io.Writer) error {
	encoder := gob.NewEncoder(to)
	for _, bucket := range s.buckets {
		err := each(ctx, s.engine, bucket, "", "", func(key, value []byte) error {
			return encoder.Encode(core.Mutation{Bucket: bucket, Key: key, Value: value})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

const restoreBatchRows = 4096

func (s *engineStore) restore(ctx context.Context, from io.Reader) error {
	decoder := gob.NewDecoder(from)
	for more := true; more; {
		var batch []core.Mutation
		for more && len(batch) < restoreBatchRows {
			var next core.Mutation
			switch err := decoder.Decode(&next); {
			case errors.Is(err, io.EOF):
				more = false
			case err != nil:
				return err
			default:
				batch = append(batch, next)
			}
		}
		if err := s.engine.Write(ctx, batch); err != nil {
			return err
		}
	}
	return s.engine.Sync(ctx)
}
