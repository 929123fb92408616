package leveldb_test

import (
	"testing"

	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/engines/internal/foldertest"
	"github.com/keelson-config/keelson/engines/leveldb"
)

func TestConformance(t *testing.T) { enginetest.Run(t, leveldb.Provider) }

func TestFolder(t *testing.T) { foldertest.Run(t, leveldb.Provider, "*.ldb") }
