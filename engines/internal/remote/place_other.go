//go:build !linux

package remote

// placeOf never gives the same name twice, so the claim of a killed process always takes its lease to lapse.
func placeOf(string) (string, error) { return newName(), nil }
