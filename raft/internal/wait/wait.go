// Package wait has a sleep that a context can cut short.
package wait

import (
	"context"
	"time"
)

// Sleep returns true after the duration, or false as soon as ctx ends.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
