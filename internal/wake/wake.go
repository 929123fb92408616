// Package wake signals a goroutine that has something to look at. Start with [Up].
package wake

// Up fills a channel of capacity one without waiting, so signals that pile up become one.
func Up(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
