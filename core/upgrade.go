package core

// UpgradeEntry returns the log entry that raises the cluster version. Every member must speak that version:
// one that does not cannot apply the entry. It takes no revision, so no client notices it.
func UpgradeEntry(version int) []byte { return encodeVersioned(byte(version), &entry{Upgrade: true}) }

// upgrade is where rows are converted, when a version changes their layout. Version 2 changes none.
func (t *transition) upgrade(version byte) { t.head.Version = max(t.head.Version, version) }

func (m *manager) ClusterVersion() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return int(m.served.head.Version)
}
