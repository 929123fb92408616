package options_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/options"
)

func parse(given map[string]string) (size, count int, err error) {
	size, count = 1, 2
	err = options.Parse("demo", given, options.Setters{"size": options.Size(&size), "count": options.Count(&count)})
	return size, count, err
}

func TestGivenOptionsReplaceDefaults(t *testing.T) {
	t.Parallel()
	size, count, err := parse(map[string]string{"size": "256MiB"})
	if err != nil || size != 256<<20 || count != 2 {
		t.Fatalf("got %d, %d, %v", size, count, err)
	}
}

func TestRefusalsSayWhatToWrite(t *testing.T) {
	t.Parallel()
	for _, refused := range []struct{ name, value, cure string }{
		{"sise", "1", "count, size"},
		{"size", "0", "256MiB"},
		{"size", "-4", "256MiB"},
		{"size", "12EiB", "256MiB"},
		{"size", "plenty", "256MiB"},
		{"count", "-1", "whole number"},
		{"count", "1.5", "whole number"},
	} {
		_, _, err := parse(map[string]string{refused.name: refused.value})
		if !errors.Is(err, core.ErrInvalid) || !strings.Contains(err.Error(), refused.cure) {
			t.Errorf("%s=%s: got %v", refused.name, refused.value, err)
		}
	}
}

func TestAnEngineWithoutOptionsSaysSo(t *testing.T) {
	t.Parallel()
	if err := options.Parse("demo", map[string]string{"size": "1"}, nil); err == nil || !strings.HasSuffix(err.Error(), "its options are: none") {
		t.Errorf("got %v", err)
	}
}
