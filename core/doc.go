// Package core holds the two interfaces that Keelson is built on, and the one manager that joins them.
//
// An [Engine] is a plain ordered byte store; write one to add a kind of storage. A [ConfigStoreManager]
// adds documents, versions, history, listeners and snapshots to any engine. [Open] returns one by the
// engine's name, either on its own as an embedded library or behind a replicated [Log].
//
// A write takes three steps. Commit checks it and hands it to the Log. The Log's leader calls Prepare,
// which turns writes into a log entry. Then every replica calls Apply, which writes the entry's rows
// to the engine, changes the state in memory, and wakes subscribers.
package core
