// Package postgres is the engine on PostgreSQL. It ships as the plugin keelson-engine-postgres.
package postgres

import (
	"context"
	dbsql "database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/keelson-config/keelson/engines/internal/remote"
	"github.com/keelson-config/keelson/engines/sql"
)

// Provider opens engines on PostgreSQL.
var Provider = remote.Provider(remote.Database{
	Name: "postgres", Schemes: []string{"postgres", "postgresql"}, PartSize: 1 << 20,
	Connect: connect, Refusal: refusal,
	Authority: "sslrootcert=FILE",
})

func connect(ctx context.Context, target remote.Target) (remote.Store, error) {
	config, err := pgx.ParseConfig(target.URL)
	if err != nil {
		return nil, remote.BadURL(err)
	}
	// A plan that was kept from when the table was small would read all of it.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	// Of several hosts, this picks the primary.
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	pool := sql.NewPool(sql.Driver{
		Connector:    func(sql.Dial) (driver.Connector, error) { return stdlib.GetConnector(*config), nil },
		HeedsContext: true,
	}, target.Timeout)
	return sql.Open(ctx, pool, sql.Dialect{
		Placeholder: "$%d",
		// On a server that is serializable by default, nodes would abort each other's transactions.
		Isolation: dbsql.LevelReadCommitted,
		CreateTable: `CREATE TABLE IF NOT EXISTS keelson_rows (
			node varchar(64) COLLATE "C", path bytea, part integer, bytes bytea, claim text,
			PRIMARY KEY (node, path, part))`,
		// The server's statistics lag far behind a table that is being filled.
		Begin: fmt.Sprintf("SET LOCAL enable_seqscan = off; SET LOCAL idle_in_transaction_session_timeout = %d",
			target.Timeout.Milliseconds()),
		// Naming the key makes this fail while a restore has yet to add it.
		InsertToken: "INSERT INTO keelson_rows (node, path, part, claim) VALUES (?, ?, 0, ?) " +
			"ON CONFLICT (node, path, part) DO NOTHING",
		FirstRows: "LIMIT %d",
		Remove: func(exec sql.Exec, node string, paths [][]byte) error {
			return exec("DELETE FROM keelson_rows WHERE node = $1 AND path = ANY($2)", node, paths)
		},
		Add: func(exec sql.Exec, node string, rows []remote.Row) error {
			paths, parts, values := sql.Columns(rows)
			return exec("INSERT INTO keelson_rows (node, path, part, bytes) "+
				"SELECT $1, * FROM unnest($2::bytea[], $3::bigint[], $4::bytea[])",
				node, paths, parts, values)
		},
	}, target)
}

var refusals = map[string]remote.Refusal{
	"28000": remote.BadLogin,   // no such user, or none from this address
	"28P01": remote.BadLogin,   // a wrong password
	"3D000": remote.NoDatabase, // the database
	"3F000": remote.NoDatabase, // the schema
	"42501": remote.NoRight,
}

func refusal(err error) (remote.Refusal, error) {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusals[answer.Code], answer
	}
	return "", nil
}
