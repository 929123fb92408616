package center

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// Genesis is what a new cluster starts with: its first administrator, and perhaps a document.
type Genesis struct {
	Admin string
	// Password is called only if the cluster has no administrator yet, or for ResetAdmin.
	// If it is nil, this node leaves the founding to another.
	Password func() (string, error)
	// ResetAdmin gives Admin that password and every right again, in a cluster that is already founded.
	ResetAdmin bool
	// InitialFile may be nil.
	InitialFile *InitialFile
}

// InitialFile is a document that a cluster starts with.
type InitialFile struct {
	Path   string
	ID     core.DocID
	Text   string
	Format format.Format
}

// retryable are the failures after which Initialize tries again.
var retryable = []core.Code{core.ErrUnavailable, core.ErrOutcomeUnknown, core.ErrOverloaded, core.ErrVersionMismatch}

// initialFileRecord holds the checksum of the initial file that the cluster loaded.
var initialFileRecord = core.RecordID{Kind: "cluster", Name: "initial-file"}

// Initialize waits for the node to catch up, creates whatever the cluster still lacks of the genesis, and then lets
// requests in. Any number of nodes may do so at the same time.
func (c *Center) Initialize(ctx context.Context, genesis Genesis) error {
	for {
		err := c.initializeOnce(ctx, &genesis)
		if err == nil {
			c.initialized.Store(true)
			c.open()
			return nil
		}
		if !slices.Contains(retryable, core.AsError(err).Code) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(startupPause):
		}
	}
}

func (c *Center) initializeOnce(ctx context.Context, genesis *Genesis) error {
	if err := c.cluster.Health(); err != nil {
		return err
	}
	if err := c.nodeStore.Linearize(ctx); err != nil {
		return err
	}
	if isFounded := founded(c.nodeStore); !isFounded || genesis.ResetAdmin {
		if err := c.setAdmin(ctx, genesis, isFounded); err != nil {
			return err
		}
		genesis.ResetAdmin = false
	}
	if genesis.InitialFile == nil {
		return nil
	}
	return loadInitialFile(ctx, c.nodeStore, c.logger, genesis.InitialFile)
}

func (c *Center) setAdmin(ctx context.Context, genesis *Genesis, isFounded bool) error {
	if genesis.Password == nil {
		return errStarting
	}
	password, err := genesis.Password()
	switch {
	case err != nil:
		return err
	case isFounded:
		return c.authority.ResetAdmin(ctx, genesis.Admin, password)
	}
	return c.authority.Bootstrap(ctx, c.ClusterID(), genesis.Admin, password)
}

func loadInitialFile(ctx context.Context, store core.Documents, logger *slog.Logger, file *InitialFile) error {
	var loaded *core.Record
	var current *core.Document
	store.Read(func(state core.State) { loaded, current = state.Record(initialFileRecord), state.Document(file.ID) })
	sum := sha256.Sum256([]byte(file.Text))
	if loaded != nil {
		if !slices.Equal(loaded.Value, sum[:]) {
			logger.Warn("the initial file differs from the one that this cluster loaded, and is ignored; "+
				"publish it with keelson put", "file", file.Path, "document", file.ID.String())
		}
		return nil
	}

	write := core.Write{
		Author: "keelson", Message: "Load the initial file",
		Records: []core.RecordOp{{ID: initialFileRecord, Value: sum[:], If: core.IfVersion(0)}},
	}
	if current.Deleted {
		write.Ops = []core.Op{
			{Kind: core.PutText, ID: file.ID, Text: file.Text, Format: file.Format, If: core.IfVersion(0)},
		}
	}
	result, err := store.Commit(ctx, write)
	switch {
	case err != nil:
		return fmt.Errorf("the initial file %s: %w", file.Path, err)
	case current.Deleted:
		logger.Info("loaded the initial file",
			"file", file.Path, "document", file.ID.String(), "warnings", result.Warnings)
	default:
		logger.Warn("the initial file is ignored, because its document already exists",
			"file", file.Path, "document", file.ID.String())
	}
	return nil
}
