// Package sql keeps an engine's data in one table of an SQL database. The packages
// postgres, mysql and oracle below it each hold a [Dialect] and its driver, and call [Open].
//
// The table, keelson_rows, has the primary key (node, path, part), a part of a value in bytes,
// and in one row of each node the claim.
package sql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/keelson-config/keelson/engines/internal/remote"
)

// Dialect is what differs between databases. Its statements mark each argument with a ?.
type Dialect struct {
	// Placeholder is the format that turns an argument's number into its mark, unless that is ?.
	Placeholder string
	// CreateTable makes keelson_rows, with a path that compares as bytes.
	CreateTable string
	// Isolation is that of each transaction.
	Isolation sql.IsolationLevel
	// Begin, if set, is the first statement of each transaction.
	Begin string
	// InsertClaim takes node, path and claim. If the row exists, it adds none or fails with an error that IsDuplicate tells.
	InsertClaim string
	IsDuplicate func(error) bool
	// FirstRows is the format of the clause that limits a query to a number of rows.
	FirstRows string
	// Remove deletes every part of the paths, and Add inserts rows. Neither is given an empty list.
	Remove func(exec Exec, node string, paths [][]byte) error
	Add    func(exec Exec, node string, rows []remote.Row) error
}

// Exec runs a statement, in the driver's own notation, within a transaction.
type Exec func(statement string, arguments ...any) error

type store struct {
	db      *sql.DB
	dialect Dialect
	node    string

	selectClaim, insertClaim, updateClaim, deleteClaim, selectRows, selectPaths string
}

// Open returns the store of one copy, and creates the table if it is missing. It closes db if it fails.
func Open(ctx context.Context, db *sql.DB, dialect Dialect, target remote.Target) (remote.Store, error) {
	db.SetMaxIdleConns(5)
	// A server may be told to drop a connection that is silent for the time-out.
	db.SetConnMaxIdleTime(max(target.Timeout/2, time.Second))
	const claimRow = "node = ? AND path = ? AND part = 0"
	s := &store{
		db: db, dialect: dialect, node: target.Copy,
		selectClaim: dialect.mark("SELECT claim FROM keelson_rows WHERE " + claimRow),
		insertClaim: dialect.mark(dialect.InsertClaim),
		updateClaim: dialect.mark("UPDATE keelson_rows SET claim = ? WHERE " + claimRow + " AND claim = ?"),
		deleteClaim: dialect.mark("DELETE FROM keelson_rows WHERE " + claimRow + " AND claim = ?"),
		selectRows:  dialect.mark("SELECT path, part, bytes FROM keelson_rows WHERE node = ? AND path >= ? AND path < ? ORDER BY path, part"),
		selectPaths: dialect.mark("SELECT path FROM keelson_rows WHERE node = ? AND path >= ? ORDER BY path "),
	}
	if err := s.ensureTable(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

var questionMark = regexp.MustCompile(`\?`)

func (d Dialect) mark(statement string) string {
	if d.Placeholder == "" {
		return statement
	}
	number := 0
	return questionMark.ReplaceAllStringFunc(statement, func(string) string {
		number++
		return fmt.Sprintf(d.Placeholder, number)
	})
}

// ensureTable needs no right to create a table that exists, and bears with another node creating it meanwhile.
func (s *store) ensureTable(ctx context.Context) error {
	if err := s.db.PingContext(ctx); err != nil {
		return err
	}
	if _, err := s.Claim(ctx); err == nil {
		return nil
	}
	_, creating := s.db.ExecContext(ctx, s.dialect.CreateTable)
	if _, err := s.Claim(ctx); err != nil {
		return errors.Join(creating, err)
	}
	return nil
}

func (s *store) Claim(ctx context.Context) (claim string, err error) {
	err = s.db.QueryRowContext(ctx, s.selectClaim, s.node, remote.ClaimPath).Scan(&claim)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return claim, err
}

func (s *store) Commit(ctx context.Context, change remote.Change) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: s.dialect.Isolation})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // The server drops a transaction that cannot be rolled back.
	exec := func(statement string, arguments ...any) error {
		_, err := tx.ExecContext(ctx, statement, arguments...)
		return err
	}
	if s.dialect.Begin != "" {
		err = exec(s.dialect.Begin)
	}
	if err == nil {
		err = s.replaceClaim(ctx, tx, change)
	}
	if err == nil && len(change.Remove) > 0 {
		err = s.dialect.Remove(exec, s.node, change.Remove)
	}
	if err == nil && len(change.Add) > 0 {
		err = s.dialect.Add(exec, s.node, change.Add)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// replaceClaim also locks the claim's row until the transaction ends.
func (s *store) replaceClaim(ctx context.Context, tx *sql.Tx, change remote.Change) (err error) {
	var result sql.Result
	switch {
	case change.Held == "":
		result, err = tx.ExecContext(ctx, s.insertClaim, s.node, remote.ClaimPath, change.Claim)
		if s.dialect.IsDuplicate != nil && s.dialect.IsDuplicate(err) {
			return remote.ErrClaimChanged
		}
	case change.Claim == "":
		result, err = tx.ExecContext(ctx, s.deleteClaim, s.node, remote.ClaimPath, change.Held)
	default:
		result, err = tx.ExecContext(ctx, s.updateClaim, change.Claim, s.node, remote.ClaimPath, change.Held)
	}
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); changed != 1 {
		return cmp.Or(err, remote.ErrClaimChanged)
	}
	return nil
}

// Rows is one statement, which each of the databases answers from one snapshot.
func (s *store) Rows(ctx context.Context, start, limit []byte) (remote.Cursor, error) {
	rows, err := s.db.QueryContext(ctx, s.selectRows, s.node, start, limit)
	return cursor{rows}, err
}

type cursor struct{ rows *sql.Rows }

func (c cursor) Next() (row remote.Row, err error) {
	if !c.rows.Next() {
		return row, cmp.Or(c.rows.Err(), remote.ErrEnd)
	}
	err = c.rows.Scan(&row.Path, &row.Part, &row.Bytes)
	return row, err
}

func (c cursor) Close() error { return c.rows.Close() }

func (s *store) Paths(ctx context.Context, start []byte, count int) (paths [][]byte, err error) {
	rows, err := s.db.QueryContext(ctx, s.selectPaths+fmt.Sprintf(s.dialect.FirstRows, count), s.node, start)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var path []byte
		if err := rows.Scan(&path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, rows.Err()
}

func (s *store) Close() error { return s.db.Close() }

// Columns turns rows into the arrays that one statement can insert.
func Columns(rows []remote.Row) (paths [][]byte, parts []int64, values [][]byte) {
	for _, row := range rows {
		paths, parts, values = append(paths, row.Path), append(parts, int64(row.Part)), append(values, row.Bytes)
	}
	return paths, parts, values
}
