package center

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// Genesis is what a cluster is given once in its life.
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

var initialFileRecord = core.RecordID{Kind: "cluster", Name: "initial-file"}

// Initialize waits for the node to catch up, gives the cluster whatever it still lacks of
// the genesis, and then lets requests in. Any number of nodes may do so at once.
func (c *Center) Initialize(ctx context.Context, genesis Genesis) error {
	for {
		err := c.initializeOnce(ctx, &genesis)
		if err == nil {
			c.initialized.Store(true)
			c.open()
			return nil
		}
		passing := []core.Code{core.ErrUnavailable, core.ErrOutcomeUnknown, core.ErrOverloaded, core.ErrVersionMismatch}
		if !slices.Contains(passing, core.AsError(err).Code) {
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
	if err := c.store.asNode().Linearize(ctx); err != nil {
		return err
	}
	if founded := c.founded(); !founded || genesis.ResetAdmin {
		if err := c.setAdmin(ctx, genesis, founded); err != nil {
			return err
		}
		genesis.ResetAdmin = false
	}
	if genesis.InitialFile == nil {
		return nil
	}
	return c.loadInitialFile(ctx, genesis.InitialFile)
}

func (c *Center) setAdmin(ctx context.Context, genesis *Genesis, founded bool) error {
	if genesis.Password == nil {
		return errStarting
	}
	password, err := genesis.Password()
	switch {
	case err != nil:
		return err
	case founded:
		return c.authority.ResetAdmin(ctx, genesis.Admin, password)
	}
	return c.authority.Found(ctx, c.ClusterID(), genesis.Admin, password)
}

func (c *Center) loadInitialFile(ctx context.Context, file *InitialFile) error {
	var loaded *core.Record
	var current *core.Document
	c.store.Read(func(v core.View) { loaded, current = v.Record(initialFileRecord), v.Document(file.ID) })
	sum := sha256.Sum256([]byte(file.Text))
	if loaded != nil {
		if !slices.Equal(loaded.Value, sum[:]) {
			c.logger.Warn("the initial file differs from the one that this cluster loaded, and is ignored; publish it with keelson put",
				"file", file.Path, "document", file.ID.String())
		}
		return nil
	}

	write := core.Write{
		Author: "keelson", Message: "Load the initial file",
		Records: []core.RecordOp{{ID: initialFileRecord, Value: sum[:], If: core.IfVersion(0)}},
	}
	if current.Deleted {
		write.Ops = []core.Op{{Kind: core.PutText, ID: file.ID, Text: file.Text, Format: file.Format, If: core.IfVersion(0)}}
	}
	result, err := c.store.asNode().Commit(ctx, write)
	switch {
	case err != nil:
		return fmt.Errorf("the initial file %s: %w", file.Path, err)
	case current.Deleted:
		c.logger.Info("loaded the initial file", "file", file.Path, "document", file.ID.String(), "warnings", result.Warnings)
	default:
		c.logger.Warn("the initial file is ignored, because its document already exists", "file", file.Path, "document", file.ID.String())
	}
	return nil
}
