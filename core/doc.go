// Package core holds the two interfaces that Keelson is built on, and the one
// manager that joins them.
//
// An [Engine] is a plain ordered byte store; write one to add a kind of storage.
// A [ConfigStoreManager] adds documents, versions, history, listeners and
// snapshots to any engine. [Open] returns one by the engine's name, either on its
// own as an embedded library or behind a replicated [Log].
package core
