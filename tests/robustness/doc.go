// Package robustness checks docs/guarantees.md on real processes, while faults strike them.
//
// A round loads a cluster, injects a fault, heals it, and hands all that the clients saw to
// package history. Start at round_test.go. faults_test.go lists the faults, and upgrade_test.go plays
// the same rounds on nodes of two releases. It runs on Linux.
package robustness
