//go:build !linux

package remote

// lockIDOf never gives the same id twice, so after a process is killed, the next always waits out its lease.
func lockIDOf(string) (string, error) { return newName(), nil }
