package remote_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/mongodb"
	"github.com/keelson-config/keelson/engines/sql/mysql"
	"github.com/keelson-config/keelson/engines/sql/oracle"
	"github.com/keelson-config/keelson/engines/sql/postgres"
)

func TestBadSettingsNameTheirCureAndNoPassword(t *testing.T) {
	t.Parallel()
	for badParameter, provider := range map[string]core.Provider{
		"sslmode=perhaps": postgres.Provider, "timeout=soon": mysql.Provider, "TIMEOUT=soon": oracle.Provider, "maxPoolSize=many": mongodb.Provider,
	} {
		expect := func(url string, options map[string]string, kind core.Code, cure string) {
			t.Helper()
			url = strings.Replace(url, "db:", provider.Name+":", 1)
			_, err := provider.Open(t.Context(), core.EngineConfig{Dir: t.TempDir(), URL: url, Options: options, Logger: slog.Default()})
			if !errors.Is(err, kind) || !strings.Contains(err.Error(), cure) || strings.Contains(err.Error(), "hush") {
				t.Errorf("%s with %q: got %v", provider.Name, url, err)
			}
		}
		for _, url := range []string{
			"db://me:hush/hush@127.0.0.1:1/x", "db://127.0.0.1:1/hush@127.0.0.1:1/x", "db://me:hush@hush@127.0.0.1:1/x",
			"db://me:1?hush@127.0.0.1:1/x", "db://me:1#hush@127.0.0.1:1/x", "db://me:hush%zz@127.0.0.1:1/x", "db://me:hush hush@127.0.0.1:1/x",
			"db://me:hush/x", "db://me:hush@127.0.0.1:1", "db://me:hush@/x", "db://127.0.0.1:1/x?password=a&hush", "db://me:hush@127.0.0.1:1/x\n",
			"other://me:hush@127.0.0.1:1/x", "me:hush@tcp(127.0.0.1:1)/x", "host=127.0.0.1 password=hush",
		} {
			expect(url, nil, core.ErrInvalid, provider.Name+"://USER:PASSWORD@HOST:PORT/DATABASE")
		}
		expect("db://me:hush@127.0.0.1:1/x?"+badParameter, nil, core.ErrInvalid, "KEELSON_DB_URL")
		expect("", nil, core.ErrNoURL, "KEELSON_DB_URL")
		expect("", map[string]string{"lease": "1s"}, core.ErrInvalid, "3s or more")
		expect("", map[string]string{"timeout": "10"}, core.ErrInvalid, "such as 10s")
	}
}
