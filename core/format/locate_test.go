package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

func TestLine(t *testing.T) {
	for f, text := range map[format.Format]string{
		format.YAML: "x: 1\na:\n  b: 2", format.Properties: "a.b=1\n\na.b=2", format.HOCON: "x = 1\na {\n b = 2 }", format.TOML: "x = 1\n[a]\nb = 2",
	} {
		if d := parse(t, f, text); d.Line("a.b") != 3 || d.Line("absent") != 0 {
			t.Errorf("%s: a.b is on line %d, and an absent key on %d", f, d.Line("a.b"), d.Line("absent"))
		}
	}
}

func TestUnifiedDiffOfManyScatteredChangesShowsOnlyThose(t *testing.T) {
	var old, text strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&old, "key%d=1\n", i)
		fmt.Fprintf(&text, "key%d=%d\n", i, min(i%10, 1))
	}
	got := format.UnifiedDiff("a", "b", old.String(), text.String())
	if removed := strings.Count(got, "\n-key"); removed != 2000 || !strings.HasPrefix(got, "--- a\n+++ b\n@@") {
		t.Errorf("%d lines are removed, in %.40q", removed, got)
	}
	if got := format.UnifiedDiff("a", "b", "same", "same"); got != "" {
		t.Errorf("equal texts give %q", got)
	}
}
