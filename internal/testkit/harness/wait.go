package harness

import (
	"testing"
	"time"
)

// Patience is how long any condition may take. It only matters when a test is failing.
const Patience = 90 * time.Second

// Eventually waits until the condition returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, what string, condition func() error) {
	t.Helper()
	for giveUp := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}
