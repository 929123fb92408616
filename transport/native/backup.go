package native

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// concurrentBackups bounds what slow readers can hold. Each backup keeps cursors open in the
// engine, and on a database those are connections, which the node also needs to commit.
const concurrentBackups = 2

// backups is a semaphore for the backups that are being sent.
type backups chan struct{}

func newBackups() backups { return make(backups, concurrentBackups) }

func (sending backups) send(r *web.Request) error {
	// Refuse an unauthorized caller before they take a slot. The operator checks again.
	if err := r.Caller.RequireSuperuser(); err != nil {
		return err
	}
	select {
	case sending <- struct{}{}:
		defer func() { <-sending }()
	default:
		return core.Errorf(core.ErrOverloaded,
			"this node is sending %d backups already; try again, or ask another node", concurrentBackups)
	}
	snapshot, err := r.Center.Operator().Backup(r.Ctx(), r.Caller)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	r.Header("Content-Type", "application/octet-stream")
	r.Header("Cache-Control", "no-store")
	if _, err := snapshot.WriteTo(r.Writer); err != nil {
		r.Logger.Warn("a backup was cut short", "error", err)
		r.HangUp() // otherwise the truncated backup would look complete
	}
	return nil
}
