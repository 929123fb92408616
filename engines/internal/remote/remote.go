// Package remote is the part of an engine that is the same on every database server. A database supplies a
// [Store], and [Provider] makes an engine of it. One node's rows in a database are called its copy.
//
// Each copy has a fencing token among its rows. Each Write is one transaction, which also compares and swaps that
// token, and fails if the token is not as this process left it. That one check detects both a second process and a
// server that was restored to an older state. In the database and in messages, the token is called the claim.
package remote

import (
	"context"
	"errors"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/options"
)

// Store is one copy's rows in a database. Commit has one caller at a time, and reads have many.
// Every call returns when its context ends, also if the server has fallen silent, and Close waits only briefly.
type Store interface {
	// ReadToken returns the copy's fencing token, or "" if there is none.
	ReadToken(ctx context.Context) (string, error)
	// Commit durably makes all of the change, or none. It returns ErrTokenChanged unless the stored
	// token is change.OldToken.
	Commit(ctx context.Context, change Change) error
	// Rows returns, as of one moment, the rows with start <= path < limit, by path and then by part.
	Rows(ctx context.Context, start, limit []byte) (Cursor, error)
	// Paths returns up to count paths from start on, in order. A path may be repeated.
	Paths(ctx context.Context, start []byte, count int) ([][]byte, error)
	Close() error
}

// Row is a value, or one part of a long one. Its path is the bucket's name, a NUL, and the key.
type Row struct {
	Path  []byte
	Part  int
	Bytes []byte
}

// TokenPath is the path of the fencing token's row. No key has this path. The token is stored among
// the rows, so that restoring the database cannot bring back one without the other.
var TokenPath = []byte{0}

// Change is what one transaction does.
type Change struct {
	// NewToken replaces OldToken. An empty one stands for no token.
	OldToken, NewToken string
	// Every part of the paths in Remove goes, and then Add is inserted. Both are in order.
	Remove [][]byte
	Add    []Row
}

// ErrTokenChanged is what Commit returns if the fencing token is not the expected one.
var ErrTokenChanged = core.Errorf(core.ErrUnavailable,
	"the claim on this node's rows has changed: the database was restored, or another process has taken them")

// ErrEnd follows a cursor's last row. io.EOF would be ambiguous, because drivers use it for a broken connection.
var ErrEnd = errors.New("no more rows")

// Cursor walks rows.
type Cursor interface {
	// Next returns a row that the caller then owns, or ErrEnd.
	Next() (Row, error)
	Close() error
}

// Database describes one kind of server.
type Database struct {
	// Name is the engine's.
	Name string
	// Schemes are those that its URLs may have, the usual one first.
	Schemes []string
	// PartSize is the most bytes of a value that go in one row.
	PartSize int
	// Connect reaches the server, and creates what is missing there.
	Connect func(ctx context.Context, target Target) (Store, error)
	// Refusal finds the server's own answer in a driver's error, and returns its kind, or "" if waiting may help. The
	// rest of the driver's error, such as that it first tried TLS, is left out because it would hide the cause.
	Refusal func(err error) (kind Refusal, answer error)
	// Authority is the URL's parameter for a private CA, as NAME=FILE.
	Authority string
}

// Target is what a Store is connected to.
type Target struct {
	// URL is well formed: any password in it is where a driver will look for one.
	URL  string
	Copy string
	// Timeout is how long the server should keep a transaction open after its client has stopped answering.
	Timeout time.Duration
}

// Provider returns the provider of engines on a kind of database. Their options are the times timeout and lease.
func Provider(database Database) core.Provider {
	return core.Provider{Name: database.Name, Open: database.open}
}

func (d Database) open(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
	s := &session{
		database: d, mask: core.PasswordMask(config.URL), logger: config.Logger,
		timeout: 10 * time.Second, lease: 10 * time.Second,
	}
	err := options.Parse(d.Name, config.Options, options.Setters{
		"timeout": options.Duration(&s.timeout), "lease": options.Duration(&s.lease),
	})
	if err != nil {
		return nil, err
	}
	if s.lease < shortestLease {
		return nil, core.Errorf(core.ErrInvalid, "option lease of engine %s must be %v or more, "+
			"or a running node would pass for dead", d.Name, shortestLease)
	}
	if err := d.checkURL(config.URL); err != nil {
		return nil, err
	}
	if s.folder, err = lockFolder(config.Dir, config.Copy); err != nil {
		return nil, err
	}
	err = s.call(ctx, 0, func(ctx context.Context) (err error) {
		s.store, err = d.Connect(ctx, Target{URL: config.URL, Copy: s.folder.copy, Timeout: s.timeout})
		return err
	})
	if err != nil {
		return nil, errors.Join(err, s.folder.unlock())
	}
	if err := s.acquire(ctx); err != nil {
		return nil, errors.Join(err, s.disconnect())
	}
	return newEngine(s), nil
}
