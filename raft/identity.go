package raft

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft/internal/fence"
	"github.com/keelson-config/keelson/raft/internal/logstore"
)

// The keys of the values that a node keeps beside its log.
const (
	identityKey = "identity"
	contactsKey = "contacts"
)

// currentTermKey is the key under which the library saves its term.
var currentTermKey = []byte("CurrentTerm")

// folderFormat is the version of the Raft folder's layout.
const folderFormat = 1

// identity says which node this is, and of which cluster. It is stored in the same file as the node's votes, so a
// node that has lost its votes has also lost the id under which it cast them, and cannot vote twice.
type identity struct {
	Format int    `json:"format"`
	Node   string `json:"node"`
	// Cluster, Group and Founders are set together, before Raft first runs.
	Cluster  string   `json:"cluster,omitempty"`
	Group    string   `json:"group,omitempty"`
	Founders []string `json:"founders,omitempty"`
	// Predecessors are the clusters from which this one was recovered, the oldest first.
	Predecessors []string `json:"predecessors,omitempty"`
	// RecoveredAt is when this folder was last recovered or restored.
	RecoveredAt time.Time `json:"recoveredAt,omitzero"`
	// RecoveredFrom is where the log ended before that recovery. The next start checks the engine against it, and
	// then clears it. An engine that is further on would mistake the recovery's entries for ones that it has applied.
	RecoveredFrom uint64 `json:"recoveredFrom,omitempty"`
	// Copy is a new name for the node's rows in a shared database. A recovery sets it, because the folder may have
	// been copied from a node that is still running and using the old name.
	Copy string `json:"copy,omitempty"`
	// Joining is set until the cluster has given this node the role that it asked for.
	Joining bool `json:"joining,omitempty"`
	// Removed is set once the node has heard that it was taken out of its cluster.
	Removed bool `json:"removed,omitempty"`
	fence.State
}

// copyName is the name for the node's rows in a shared database.
func (id *identity) copyName() string { return cmp.Or(id.Copy, id.Node) }

func newID() string { return strings.ToLower(rand.Text()[:12]) }

// loadIdentity reads a folder's identity, and checks that the node may start. It returns nil if there is none.
func loadIdentity(d *logstore.Store, config *Config) (*identity, error) {
	found := &identity{}
	if err := d.Load(identityKey, found); err != nil {
		return nil, err
	}
	switch {
	case found.Node == "":
		return nil, nil
	case found.Format > folderFormat:
		return nil, core.Errorf(core.ErrNewerFormat,
			"%s was written by a newer release of Keelson; run that release", d.Dir)
	case found.Removed:
		return nil, errRemoved(d.Dir)
	case found.Group != "" && found.Group != config.Group:
		return nil, fmt.Errorf("%s belongs to server.raft.group %q, but this node is set to %q",
			d.Dir, found.Group, config.Group)
	case found.Fenced != nil && !config.Unfence:
		return nil, found.Fenced
	case found.Fenced != nil:
		found.Lift()
		return found, d.Save(identityKey, found)
	case found.Cluster != "" && found.Group == "":
		found.Group = config.Group // a restored folder takes the group of its first start
		return found, d.Save(identityKey, found)
	}
	return found, nil
}

// locationOf names a folder and the machine that it is on.
func locationOf(dir string) string {
	host, _ := os.Hostname()
	path, _ := filepath.Abs(dir)
	return host + ":" + path
}

func errRemoved(dir string) error {
	return fmt.Errorf("this node has been removed from its cluster; to join again as a new one, empty %s", dir)
}

// identityStore holds the node's identity in memory and on disk. An identity is never changed in place.
type identityStore struct {
	atomic.Pointer[identity]
	disk     *logstore.Store
	updateMu sync.Mutex
}

// update saves a changed copy of the identity. Readers see it only once it is on disk.
func (s *identityStore) update(change func(*identity)) error {
	s.updateMu.Lock()
	defer s.updateMu.Unlock()
	changed := *s.Load()
	change(&changed)
	if err := s.disk.Save(identityKey, &changed); err != nil {
		return err
	}
	s.Store(&changed)
	return nil
}
