package view

import (
	"slices"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

func TestAProfileMayHaveAnyFormat(t *testing.T) {
	t.Parallel()
	for _, f := range format.Parsed() {
		if !slices.Contains(profileSuffixes[:], f.Suffix()) {
			t.Errorf("profileSuffixes lacks %s", f.Suffix())
		}
	}
}
