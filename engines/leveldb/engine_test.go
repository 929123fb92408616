package leveldb_test

import (
	"testing"

	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/engines/internal/foldertest"
	"github.com/keelson-config/keelson/engines/leveldb"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	enginetest.Run(t, leveldb.Provider)
}

func TestFolder(t *testing.T) {
	t.Parallel()
	foldertest.Run(t, leveldb.Provider, "*.ldb")
}
