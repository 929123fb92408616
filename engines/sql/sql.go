// Package sql keeps an engine's data in one table of an SQL database. The packages postgres, mysql and
// oracle below it each hold a [Dialect] and its driver, and call [Open].
//
// The table, keelson_rows, has the primary key (node, path, part). The column bytes holds one part of
// a value. In one row for each node, the column claim holds that node's fencing token.
package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"

	"github.com/keelson-config/keelson/engines/internal/remote"
)

// Dialect is what differs between databases. Its statements mark each argument with a ?.
type Dialect struct {
	// Placeholder is the fmt format of an argument's mark, given its number, such as $%d. Empty keeps the ?.
	Placeholder string
	// CreateTable makes keelson_rows, with a path that compares as bytes.
	CreateTable string
	// Isolation is that of each transaction.
	Isolation sql.IsolationLevel
	// Begin, if set, is the first statement of each transaction.
	Begin string
	// InsertToken takes the node, the path and the fencing token. If the row exists, the statement
	// must either add no row, or fail with an error for which IsDuplicate is true.
	InsertToken string
	IsDuplicate func(error) bool
	// FirstRows is the fmt format of the clause that limits a query to a number of rows.
	FirstRows string
	// Remove deletes every part of the paths, and Add inserts rows. Neither is given an empty list.
	Remove func(exec Exec, node string, paths [][]byte) error
	Add    func(exec Exec, node string, rows []remote.Row) error
}

// Exec runs a statement, in the driver's own notation, within a transaction.
type Exec func(statement string, arguments ...any) error

type store struct {
	pool    *Pool
	dialect Dialect
	node    string

	selectToken, insertToken, updateToken, deleteToken, selectRows, selectPaths string
}

// Open returns the store of one copy, and creates the table if it is missing. It closes the pool if it fails.
func Open(ctx context.Context, pool *Pool, dialect Dialect, target remote.Target) (remote.Store, error) {
	const tokenRow = "node = ? AND path = ? AND part = 0"
	s := &store{
		pool: pool, dialect: dialect, node: target.Copy,
		selectToken: dialect.mark("SELECT claim FROM keelson_rows WHERE " + tokenRow),
		insertToken: dialect.mark(dialect.InsertToken),
		updateToken: dialect.mark("UPDATE keelson_rows SET claim = ? WHERE " + tokenRow + " AND claim = ?"),
		deleteToken: dialect.mark("DELETE FROM keelson_rows WHERE " + tokenRow + " AND claim = ?"),
		selectRows: dialect.mark("SELECT path, part, bytes FROM keelson_rows " +
			"WHERE node = ? AND path >= ? AND path < ? ORDER BY path, part"),
		selectPaths: dialect.mark("SELECT path FROM keelson_rows WHERE node = ? AND path >= ? ORDER BY path "),
	}
	if err := pool.Do(ctx, s.ensureTable); err != nil {
		return nil, errors.Join(err, pool.Close())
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

// ensureTable creates the table only if it cannot be read, so a user who may not create tables can use
// one that exists. It also succeeds if another node creates the table at the same time.
func (s *store) ensureTable(ctx context.Context, db *sql.DB) error {
	if err := db.PingContext(ctx); err != nil {
		return err
	}
	if _, err := s.readToken(ctx, db); err == nil {
		return nil
	}
	_, creating := db.ExecContext(ctx, s.dialect.CreateTable)
	if _, err := s.readToken(ctx, db); err != nil {
		return errors.Join(creating, err)
	}
	return nil
}

func (s *store) ReadToken(ctx context.Context) (token string, err error) {
	err = s.pool.Do(ctx, func(ctx context.Context, db *sql.DB) (err error) {
		token, err = s.readToken(ctx, db)
		return err
	})
	return token, err
}

func (s *store) readToken(ctx context.Context, db *sql.DB) (token string, err error) {
	err = db.QueryRowContext(ctx, s.selectToken, s.node, remote.TokenPath).Scan(&token)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return token, err
}

func (s *store) Commit(ctx context.Context, change remote.Change) error {
	return s.pool.Do(ctx, func(ctx context.Context, db *sql.DB) error { return s.commit(ctx, db, change) })
}

func (s *store) commit(ctx context.Context, db *sql.DB, change remote.Change) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: s.dialect.Isolation})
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
		err = s.replaceToken(ctx, tx, change)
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

// replaceToken compares and swaps the fencing token. That also locks its row until the transaction ends.
func (s *store) replaceToken(ctx context.Context, tx *sql.Tx, change remote.Change) (err error) {
	var result sql.Result
	switch {
	case change.OldToken == "":
		result, err = tx.ExecContext(ctx, s.insertToken, s.node, remote.TokenPath, change.NewToken)
		if s.dialect.IsDuplicate != nil && s.dialect.IsDuplicate(err) {
			return remote.ErrTokenChanged
		}
	case change.NewToken == "":
		result, err = tx.ExecContext(ctx, s.deleteToken, s.node, remote.TokenPath, change.OldToken)
	default:
		result, err = tx.ExecContext(ctx, s.updateToken, change.NewToken, s.node, remote.TokenPath, change.OldToken)
	}
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	switch {
	case changed == 1:
		return nil
	case err != nil:
		return err
	}
	return remote.ErrTokenChanged
}

// Rows is one statement, which each of the databases answers from one snapshot.
func (s *store) Rows(ctx context.Context, start, limit []byte) (remote.Cursor, error) {
	return s.query(ctx, s.selectRows, s.node, start, limit)
}

// cursor keeps its connection until its last row, or Close.
type cursor struct {
	rows     *sql.Rows
	giveBack func()
}

func (s *store) query(ctx context.Context, statement string, arguments ...any) (cursor, error) {
	lent, err := s.pool.borrow(ctx)
	if err != nil {
		return cursor{}, err
	}
	rows, err := lent.db.QueryContext(lent.ctx, statement, arguments...)
	if err != nil {
		lent.giveBack()
	}
	return cursor{rows, lent.giveBack}, err
}

// scanNext returns remote.ErrEnd after the last row.
func (c cursor) scanNext(into ...any) error {
	if c.rows.Next() {
		return c.rows.Scan(into...)
	}
	defer c.Close()
	if err := c.rows.Err(); err != nil {
		return err
	}
	return remote.ErrEnd
}

func (c cursor) Next() (row remote.Row, err error) {
	err = c.scanNext(&row.Path, &row.Part, &row.Bytes)
	return row, err
}

func (c cursor) Close() error {
	defer c.giveBack()
	return c.rows.Close()
}

func (s *store) Paths(ctx context.Context, start []byte, count int) (paths [][]byte, err error) {
	rows, err := s.query(ctx, s.selectPaths+fmt.Sprintf(s.dialect.FirstRows, count), s.node, start)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		var path []byte
		err := rows.scanNext(&path)
		if errors.Is(err, remote.ErrEnd) {
			return paths, nil
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
}

func (s *store) Close() error { return s.pool.Close() }

// Columns turns rows into the arrays that one statement can insert.
func Columns(rows []remote.Row) (paths [][]byte, parts []int64, values [][]byte) {
	for _, row := range rows {
		paths, parts, values = append(paths, row.Path), append(parts, int64(row.Part)), append(values, row.Bytes)
	}
	return paths, parts, values
}
