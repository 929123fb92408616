//go:build !rocksdb

package rocksdb_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	_ "github.com/keelson-config/keelson/engines/rocksdb"
)

func TestConformance(t *testing.T) {
	for _, form := range []string{"rocksdb", "plugin:rocksdb"} {
		t.Run(form, func(t *testing.T) { t.Skip(form, "needs librocksdb-dev and -tags rocksdb") })
	}
}

func TestLookupSaysHowToGetRocksDB(t *testing.T) {
	for _, name := range []string{"rocksdb", "plugin:rocksdb"} {
		if _, err := core.Lookup(name, nil); !errors.Is(err, core.ErrNotFound) || !strings.Contains(err.Error(), "librocksdb-dev") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
