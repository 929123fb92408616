// Package options reads core.EngineConfig.Options, for Keelson's engines and for yours. Start with Parse.
package options

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/keelson-config/keelson/core"
)

// Setters maps each option that an engine knows to the function that stores it.
type Setters map[string]func(text string) error

// Parse hands each given option to its setter, and refuses one that has none.
func Parse(engine string, given map[string]string, known Setters) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		set, ok := known[name]
		if !ok {
			return core.Errorf(core.ErrInvalid, "engine %s has no option %q; its options are: %s",
				engine, name, cmp.Or(strings.Join(slices.Sorted(maps.Keys(known)), ", "), "none"))
		}
		if err := set(given[name]); err != nil {
			return core.Errorf(core.ErrInvalid, "option %s of engine %s is %q: %v", name, engine, given[name], err)
		}
	}
	return nil
}

// Size stores a positive number of bytes, written like 4096, 500kB or 256MiB.
func Size(target *int) func(string) error {
	return func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt {
			return errors.New("write a size above zero, such as 256MiB")
		}
		*target = int(size)
		return nil
	}
}

// Duration stores a time of a second or more, written like 10s or 2m.
func Duration(target *time.Duration) func(string) error {
	return func(text string) error {
		duration, err := time.ParseDuration(text)
		if err != nil || duration < time.Second {
			return errors.New("write a time of 1s or more, such as 10s")
		}
		*target = duration
		return nil
	}
}

// Count stores a whole number that is not negative.
func Count(target *int) func(string) error {
	return func(text string) error {
		count, err := strconv.Atoi(text)
		if err != nil || count < 0 {
			return errors.New("write a whole number, 0 or more")
		}
		*target = count
		return nil
	}
}
