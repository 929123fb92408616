// Package wake tells a goroutine that there is work for it. Start with [Up].
package wake

// Up sends on a channel of capacity one, unless it is full. It never blocks, and signals that pile up become one.
func Up(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
