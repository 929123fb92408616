// Package mysql is the engine on MySQL and MariaDB. It ships as the plugin keelson-engine-mysql.
package mysql

import (
	"context"
	dbsql "database/sql"
	"database/sql/driver"
	"errors"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/remote"
	"github.com/keelson-config/keelson/engines/sql"
)

const (
	partSize       = 128 << 10
	smallestPacket = 1 << 20
)

// Provider opens engines on MySQL and MariaDB.
var Provider = remote.Provider(remote.Database{
	Name: "mysql", Schemes: []string{"mysql", "mariadb"}, PartSize: partSize, Connect: connect, Refusal: refusal,
	Authority: sql.AuthorityParameter + "=FILE",
})

func connect(ctx context.Context, target remote.Target) (remote.Store, error) {
	config, err := configure(target)
	if err != nil {
		return nil, remote.BadURL(err)
	}
	pool := sql.NewPool(sql.Driver{Connector: func(dial sql.Dial) (driver.Connector, error) {
		own := config.Clone()
		own.DialFunc = dial
		connector, err := mysql.NewConnector(own)
		if err != nil {
			return nil, remote.BadURL(err)
		}
		return connector, nil
	}}, target.Timeout)
	var packet int
	err = pool.Do(ctx, func(ctx context.Context, db *dbsql.DB) error {
		return db.QueryRowContext(ctx, "SELECT @@max_allowed_packet").Scan(&packet)
	})
	if err == nil && packet < smallestPacket {
		err = core.Errorf(core.ErrInvalid, "the server's max_allowed_packet is %d; raise it to 1M or more", packet)
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	room := statementSize(min(packet, 16<<20))
	return sql.Open(ctx, pool, sql.Dialect{
		// At the default level, deleting an absent key locks a gap that may border on another node's rows.
		Isolation: dbsql.LevelReadCommitted,
		CreateTable: `CREATE TABLE IF NOT EXISTS keelson_rows (
			node VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin, path VARBINARY(1280), part INT, bytes MEDIUMBLOB,
			claim VARCHAR(1000) CHARACTER SET ascii COLLATE ascii_bin,
			PRIMARY KEY (node, path, part)) ENGINE=InnoDB ROW_FORMAT=DYNAMIC`,
		InsertToken: "INSERT INTO keelson_rows (node, path, part, claim) VALUES (?, ?, 0, ?)",
		IsDuplicate: isDuplicate,
		FirstRows:   "LIMIT %d",
		Remove:      room.remove,
		Add:         room.add,
	}, target)
}

func configure(target remote.Target) (*mysql.Config, error) {
	address, err := target.ParseURL()
	if err != nil {
		return nil, err
	}
	parameters := address.Query()
	secured, err := takeTLS(parameters)
	if err != nil {
		return nil, err
	}
	// The server ends the transaction of a client whose machine has died, and waits for a scan's slow reader.
	parameters.Set("wait_timeout", strconv.Itoa(2+int(target.Timeout.Seconds())))
	parameters.Set("net_write_timeout", "3600")
	config, err := mysql.ParseDSN("tcp(" + address.Host + ")" + address.EscapedPath() + "?" + parameters.Encode())
	if err != nil {
		return nil, err
	}
	if secured != nil {
		secured.ServerName = address.Hostname()
		config.TLS = secured
	}
	config.User = address.User.Username()
	config.Passwd, _ = address.User.Password()
	config.InterpolateParams, config.Logger = true, &mysql.NopLogger{}
	return config, nil
}

var refusals = map[uint16]remote.Refusal{
	1044: remote.NoRight,  // in the database, or it does not exist
	1045: remote.BadLogin, // a wrong password
	1049: remote.NoDatabase,
	1142: remote.NoRight, // in the table
	1193: remote.BadSetting,
	1698: remote.BadLogin, // the user has no password
}

func refusal(err error) (remote.Refusal, error) {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refusals[answer.Number], answer
	}
	return "", nil
}

func isDuplicate(err error) bool {
	const duplicateKey = 1062
	answer, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && answer.Number == duplicateKey
}
