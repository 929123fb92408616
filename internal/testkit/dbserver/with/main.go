// Command with runs a command while a PostgreSQL, a MariaDB and a MongoDB server are up, and then removes them.
// Their URLs are in POSTGRES_URL, MYSQL_URL and MONGODB_URL.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/keelson-config/keelson/internal/testkit/dbserver"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "with:", err)
		os.Exit(1)
	}
}

func run(line []string) (err error) {
	if len(line) == 0 {
		return errors.New("name a command to run")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Stdin, command.Stdout, command.Stderr, command.Env = os.Stdin, os.Stdout, os.Stderr, os.Environ()
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	for _, kind := range []dbserver.Kind{dbserver.Postgres, dbserver.MariaDB, dbserver.MongoDB} {
		server, failure := dbserver.New(kind)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, server.Remove()) }()
		command.Env = append(command.Env, strings.ToUpper(kind.Engine)+"_URL="+server.URL())
	}
	return command.Run()
}
