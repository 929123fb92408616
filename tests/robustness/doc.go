// Package robustness checks docs/guarantees.md on real processes, while faults strike them.
//
// A round loads a cluster, injects one fault, heals it, and hands all that the clients saw to
// package history. Start at round_test.go; the faults are in faults_test.go. It runs on Linux.
package robustness
