package node

import (
	"slices"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

func TestAnInitialFileMayHaveAnyFormat(t *testing.T) {
	t.Parallel()
	for _, f := range format.Parsed() {
		if !slices.Contains(initialSuffixes, f.Suffix()) {
			t.Errorf("initialSuffixes lacks %s", f.Suffix())
		}
	}
}
