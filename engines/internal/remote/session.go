package remote

import (
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
)

// session is one process's connection to a copy, from opening the engine to closing it.
type session struct {
	database       Database
	store          Store
	folder         *localFolder
	mask           *strings.Replacer
	timeout, lease time.Duration
	logger         *slog.Logger

	// Only the goroutine that commits may use these. storedToken is the token's text in the database.
	token       fencingToken
	storedToken string
}

// call runs a request under the time-out, which is extended by as much again for each 8 MiB of size.
func (s *session) call(ctx context.Context, size int, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout*time.Duration(1+size>>23), s.timeoutError())
	defer cancel()
	err := ask(ctx)
	// A driver that puts the deadline on its socket may fail just before ctx ends. Wait for that, so
	// that explain sees the time-out as the cause.
	if deadline, _ := ctx.Deadline(); err != nil && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return s.explain(ctx, err)
}

func (s *session) timeoutError() error {
	return core.Errorf(core.ErrUnavailable,
		"the database did not answer within %v; if it is only slow, raise the option timeout", s.timeout)
}

// explain gives a driver's error its kind, and takes any password out of it.
func (s *session) explain(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, ErrTokenChanged) {
		return err
	}
	message := s.quote(err)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		message += "; to trust a private CA, name it as " + s.database.Authority + " in " + urlSetting
	}
	if known, ok := errors.AsType[*core.Error](err); ok {
		return core.Errorf(known.Code, "%s", message)
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, core.ErrUnavailable):
		return core.Errorf(core.ErrUnavailable, "%v (%s)", cause, message)
	case cause != nil:
		return cause
	}
	if kind, answer := s.database.Refusal(err); kind != "" {
		return core.Errorf(core.ErrInvalid, "the database refuses this node: %s. It said: %s", kind, s.quote(answer))
	}
	return core.Errorf(core.ErrUnavailable, "the database is unavailable: %s", message)
}

func (s *session) quote(err error) string {
	return strings.Join(strings.Fields(s.mask.Replace(err.Error())), " ")
}

// commit makes a change, and renews the fencing token in the same transaction.
func (s *session) commit(ctx context.Context, change Change) error {
	change.OldToken, change.NewToken = s.storedToken, s.token.renew()
	const rowCost = 256
	size := rowCost * len(change.Remove)
	for _, row := range change.Add {
		size += len(row.Path) + len(row.Bytes)
	}
	err := s.call(ctx, size, func(ctx context.Context) error { return s.store.Commit(ctx, change) })
	if err == nil {
		s.storedToken = change.NewToken
	}
	return err
}

// erasedAtOnce keeps each transaction short, however large the copy.
const erasedAtOnce = 5000

// eraseRows deletes all rows but the token's. The caller sets token.Erasing first, so that the next
// process finishes the work if this one is interrupted.
func (s *session) eraseRows(ctx context.Context) error {
	for start := append(slices.Clone(TokenPath), 0); ; {
		var paths [][]byte
		err := s.call(ctx, 0, func(ctx context.Context) (err error) {
			paths, err = s.store.Paths(ctx, start, erasedAtOnce)
			return err
		})
		if err != nil || len(paths) == 0 {
			return err
		}
		start = paths[len(paths)-1]
		if err := s.commit(ctx, Change{Remove: slices.CompactFunc(paths, slices.Equal)}); err != nil {
			return err
		}
	}
}

// destroy removes the rows, and then the fencing token.
func (s *session) destroy(ctx context.Context) error {
	s.token.Erasing = true
	if err := s.eraseRows(ctx); err != nil {
		return err
	}
	return s.call(ctx, 0, func(ctx context.Context) error {
		return s.store.Commit(ctx, Change{OldToken: s.storedToken})
	})
}

func (s *session) disconnect() error {
	return errors.Join(s.explain(context.Background(), s.store.Close()), s.folder.unlock())
}
