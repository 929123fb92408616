//go:build unix

package enginetest_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/enginetest"
)

// mapping returns each value in a read-only mapping of a file.
type mapping struct {
	core.Engine
	t *testing.T
}

func (m mapping) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	value, err := m.Engine.Get(ctx, bucket, key)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(m.t.TempDir(), "page"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, unwritten := file.Write(value)
	mapped, err := syscall.Mmap(int(file.Fd()), 0, len(value), syscall.PROT_READ, syscall.MAP_SHARED)
	m.t.Cleanup(func() { _ = syscall.Munmap(mapped) })
	return mapped, errors.Join(unwritten, err)
}

func TestValueInReadOnlyMemoryFailsWithoutACrash(t *testing.T) {
	t.Parallel()
	provider := wrapping(func(e core.Engine) core.Engine { return mapping{e, t} })
	expectFailure(t, "ownership", enginetest.Target{Provider: provider}, "cannot write to")
}
