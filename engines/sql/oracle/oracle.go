// Package oracle is the engine on Oracle Database 12.1 and later. It ships as the
// plugin keelson-engine-oracle. It has not been run against a server.
package oracle

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"github.com/keelson-config/keelson/engines/internal/remote"
	"github.com/keelson-config/keelson/engines/sql"
)

// Provider opens engines on Oracle.
var Provider = remote.Provider(remote.Database{
	// A part fills a RAW column of the standard size. A BLOB would cost round trips of its own.
	Name: "oracle", Schemes: []string{"oracle"}, PartSize: 2000, Connect: connect, Refusal: refusal,
	Authority: sql.AuthorityParameter + "=FILE",
})

// The driver runs a statement whose arguments are all arrays once for each element, in one round trip.
var dialect = sql.Dialect{
	Placeholder: ":%d",
	// An empty value is stored as NULL, and read back as empty. A path is never empty.
	CreateTable: `CREATE TABLE keelson_rows (
		node VARCHAR2(64), path RAW(1280), part NUMBER(10), bytes RAW(2000), claim VARCHAR2(1000),
		PRIMARY KEY (node, path, part))`,
	InsertToken: "INSERT INTO keelson_rows (node, path, part, claim) VALUES (?, ?, 0, ?)",
	IsDuplicate: isDuplicate,
	FirstRows:   "FETCH FIRST %d ROWS ONLY",
	Remove: func(exec sql.Exec, node string, paths [][]byte) error {
		return inGroups(node, paths, func(nodes []string, paths [][]byte) error {
			return exec("DELETE FROM keelson_rows WHERE node = :1 AND path = :2", nodes, paths)
		})
	},
	Add: func(exec sql.Exec, node string, rows []remote.Row) error {
		return inGroups(node, rows, func(nodes []string, rows []remote.Row) error {
			paths, parts, values := sql.Columns(rows)
			return exec("INSERT INTO keelson_rows (node, path, part, bytes) VALUES (:1, :2, :3, :4)",
				nodes, paths, parts, values)
		})
	},
}

func inGroups[T any](node string, items []T, run func(nodes []string, group []T) error) error {
	const rowsAtOnce = 2000
	for group := range slices.Chunk(items, rowsAtOnce) {
		if err := run(slices.Repeat([]string{node}, len(group)), group); err != nil {
			return err
		}
	}
	return nil
}

func connect(ctx context.Context, target remote.Target) (remote.Store, error) {
	address, err := target.ParseURL()
	if err != nil {
		return nil, remote.BadURL(err)
	}
	parameters := address.Query()
	if !parameters.Has("PREFETCH_ROWS") {
		parameters.Set("PREFETCH_ROWS", "500")
	}
	secured, err := takeAuthority(parameters)
	if err != nil {
		return nil, remote.BadURL(err)
	}
	address.RawQuery = parameters.Encode()
	config, err := goora.ParseConfig(address.String())
	if err != nil {
		return nil, remote.BadURL(err)
	}
	pool := sql.NewPool(sql.Driver{Connector: func(dial sql.Dial) (driver.Connector, error) {
		connector := goora.NewConnector(address.String()).(*goora.OracleConnector)
		connector.Dialer(dialer{dial, config.ConnectTimeout})
		connector.WithTLSConfig(secured.Clone()) // the driver writes the host's name into it
		return connector, nil
	}}, target.Timeout)
	return sql.Open(ctx, pool, dialect, target)
}

// takeAuthority turns the parameter ssl-ca, which the driver does not know, into a TLS configuration
// that trusts that authority. It returns nil if there is no such parameter.
func takeAuthority(parameters url.Values) (*tls.Config, error) {
	if !parameters.Has(sql.AuthorityParameter) {
		return nil, nil
	}
	for name := range parameters {
		switch strings.ToUpper(name) {
		case "WALLET", "SSL", "SSL VERIFY":
			return nil, errors.New("ssl-ca turns TLS on and checks the server, so it takes the place of " + name)
		}
	}
	authorities, err := sql.ReadAuthorities(parameters.Get(sql.AuthorityParameter))
	if err != nil {
		return nil, err
	}
	parameters.Del(sql.AuthorityParameter)
	parameters.Set("SSL", "true")
	return &tls.Config{RootCAs: authorities}, nil
}

// dialer applies the URL's CONNECT TIMEOUT, which the driver leaves to any dialer that it is given.
type dialer struct {
	dial    sql.Dial
	timeout time.Duration
}

func (d dialer) DialContext(ctx context.Context, protocol, address string) (net.Conn, error) {
	if d.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.timeout)
		defer cancel()
	}
	return d.dial(ctx, protocol, address)
}

var refusals = map[int]remote.Refusal{
	1017:  remote.BadLogin, // a wrong password
	1031:  remote.NoRight,
	1045:  remote.NoRight,  // to log on
	1950:  remote.NoRight,  // no quota
	28000: remote.BadLogin, // locked
	28001: remote.BadLogin, // expired
}

func refusal(err error) (remote.Refusal, error) {
	if answer, ok := errors.AsType[*network.OracleError](err); ok {
		return refusals[answer.ErrCode], answer
	}
	return "", nil
}

func isDuplicate(err error) bool {
	const duplicateKey = 1
	answer, ok := errors.AsType[*network.OracleError](err)
	return ok && answer.ErrCode == duplicateKey
}
