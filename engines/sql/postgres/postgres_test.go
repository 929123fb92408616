//go:build linux

package postgres_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/sql/postgres"
	"github.com/keelson-config/keelson/internal/testkit/dbserver"
)

// The server has no TLS, which the driver tries first and reports first.
func TestARefusalNamesItsCauseAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	server := dbserver.For(t, dbserver.Postgres)
	for cause, url := range map[string]string{
		"does not accept the user and password":     strings.Replace(server.URL(), "@", "-wrong@", 1),
		"the database or its schema does not exist": strings.Replace(server.URL(), "/shop", "/absent", 1),
	} {
		_, err := postgres.Provider.Open(t.Context(), core.EngineConfig{
			Dir: t.TempDir(), URL: url, Options: map[string]string{"timeout": "2m"}, Logger: slog.New(slog.DiscardHandler),
		})
		if !errors.Is(err, core.ErrInvalid) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "TLS") {
			t.Errorf("got %v; want only: %s", err, cause)
		}
	}
}
