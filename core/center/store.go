package center

import (
	"context"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/release"
)

// OpenStore opens the store for a Center. It installs the guard that enforces schemas, rollouts and review
// on every write, so options.Guard must be nil.
func OpenStore(ctx context.Context, provider core.Provider, options core.Options) (core.ConfigStoreManager, error) {
	if options.Guard != nil {
		return nil, core.Errorf(core.ErrInvalid, "center.OpenStore installs its own guard; leave Options.Guard nil")
	}
	options.Guard = release.Guard
	return core.OpenProvider(ctx, provider, options)
}
