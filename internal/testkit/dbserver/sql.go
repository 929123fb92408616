package dbserver

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"syscall"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
)

// URL is the address for an engine.
func (s *Server) URL() string {
	return s.Engine + "://" + url.UserPassword("keelson", Password).String() + "@" + s.Address + "/shop"
}

// Postgres has a collation that does not follow the order of bytes.
var Postgres = Kind{
	Name: "postgres", Engine: "postgres", program: "postgres", folders: []string{"/usr/lib/postgresql/*/bin"},
	install: "apt-get install postgresql", stop: syscall.SIGQUIT, refusesRoot: true,
	create: func(s *Server) error {
		_, err := s.run(nil, "initdb", "-D", "data", "-U", "postgres",
			"--auth-local=trust", "--auth-host=scram-sha-256",
			"--no-sync", "--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en")
		return err
	},
	arguments: func(s *Server) []string { return []string{"-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", s.dir} },
	ready:     func(ctx context.Context, s *Server) error { return s.administerPostgres(ctx, "SELECT 1") },
	admit: func(ctx context.Context, s *Server) error {
		return s.administerPostgres(ctx, "CREATE USER keelson PASSWORD '"+Password+"'",
			"CREATE DATABASE shop OWNER keelson")
	},
	tlsArguments: func(files Certificates) []string {
		return []string{"--ssl=on", "--ssl-cert-file=" + files.Server, "--ssl-key-file=" + files.Server}
	},
	dump: func(s *Server) []string {
		return []string{"pg_dump", "--clean", "-h", s.dir, "-p", s.port, "-U", "postgres", "shop"}
	},
	load: func(s *Server) []string {
		return []string{
			"psql", "-X", "--single-transaction", "-v", "ON_ERROR_STOP=1",
			"-h", s.dir, "-p", s.port, "-U", "postgres", "-f", "-", "shop",
		}
	},
}

func (s *Server) administerPostgres(ctx context.Context, statements ...string) error {
	return execute(ctx, "pgx", "user=postgres dbname=postgres host="+s.dir+" port="+s.port, statements)
}

// MariaDB takes only the smallest packets that the engine allows.
var MariaDB = Kind{
	Name: "mariadb", Engine: "mysql", program: "mariadbd", folders: []string{"/usr/sbin"},
	install: "apt-get install mariadb-server", stop: syscall.SIGKILL,
	create: func(s *Server) error {
		_, err := s.run(nil, s.mysqlLine("mariadb-install-db",
			"--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve")...)
		return err
	},
	arguments: func(s *Server) []string { return append(s.mysqlArguments(), "--max-allowed-packet=1M") },
	ready:     mysqlIsReady, admit: admitToMySQL, tlsArguments: mysqlTLS,
	dump: func(s *Server) []string {
		return []string{
			"mariadb-dump", "--no-defaults", "-S", s.path("socket"), "-u", "root",
			"--single-transaction", "--hex-blob", "--net-buffer-length=64K", "shop",
		}
	},
	load: func(s *Server) []string {
		return []string{"mariadb", "--no-defaults", "-S", s.path("socket"), "-u", "root", "shop"}
	},
}

// MySQL is Oracle's server.
var MySQL = Kind{
	Name: "mysql", Engine: "mysql", program: "mysqld", folders: []string{"/usr/sbin"},
	install: "put conda-forge's mysql-server in PATH", stop: syscall.SIGKILL,
	create: func(s *Server) error {
		_, err := s.run(nil, s.mysqlLine("mysqld", "--initialize-insecure")...)
		return err
	},
	arguments: func(s *Server) []string { return append(s.mysqlArguments(), "--mysqlx=OFF") },
	ready:     mysqlIsReady, admit: admitToMySQL, tlsArguments: mysqlTLS,
}

func (s *Server) mysqlLine(program string, more ...string) []string {
	line := []string{program, "--no-defaults", "--datadir=" + s.path("data")}
	if os.Geteuid() == 0 {
		line = append(line, "--user=root")
	}
	return append(line, more...)
}

func (s *Server) mysqlArguments() []string {
	return s.mysqlLine("", "--bind-address=127.0.0.1", "--port="+s.port,
		"--socket="+s.path("socket"), "--skip-name-resolve")[1:]
}

func mysqlTLS(files Certificates) []string {
	return []string{"--ssl-ca=" + files.Authority, "--ssl-cert=" + files.Server, "--ssl-key=" + files.Server}
}

func mysqlIsReady(ctx context.Context, s *Server) error { return s.administerMySQL(ctx, "SELECT 1") }

func admitToMySQL(ctx context.Context, s *Server) error {
	return s.administerMySQL(ctx, "CREATE DATABASE shop", "CREATE USER keelson IDENTIFIED BY '"+Password+"'",
		"GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON shop.* TO keelson")
}

func (s *Server) administerMySQL(ctx context.Context, statements ...string) error {
	return execute(ctx, "mysql", "root@unix("+s.path("socket")+")/", statements)
}

func execute(ctx context.Context, driver, source string, statements []string) error {
	db, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// ConnectSQL returns an operator's connection to the database of an SQL server.
func (s *Server) ConnectSQL() (*sql.DB, error) {
	if s.Engine == "postgres" {
		return sql.Open("pgx", s.URL())
	}
	return sql.Open("mysql", "root@unix("+s.path("socket")+")/shop")
}
