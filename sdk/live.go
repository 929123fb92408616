package sdk

import (
	"errors"
	"log/slog"
	"sync"
)

// Live is a part of a view, decoded once for each version and swapped together with the view.
type Live[T any] struct {
	config   Configuration
	key      string
	defaults T
}

// Bind decodes the value or subtree at a key, or the whole view for "", over a copy of defaults.
// It is a validation hook for as long as the Configuration is open: an update is rejected if it does
// not decode, or if *T has a method Validate() error and that fails. An absent key gives the defaults.
func Bind[T any](config Configuration, key string, defaults T) (*Live[T], error) {
	live := &Live[T]{config, key, defaults}
	if err := config.Validate(func(values *Values) error {
		_, err := live.From(values)
		return err
	}); err != nil {
		return nil, err
	}
	return live, nil
}

// Load returns the current value, without a lock. Its maps and slices are shared, and must not be changed.
func (l *Live[T]) Load() T {
	value, _ := l.From(l.config.Values()) // current values have passed the hook
	return value
}

// From returns the value in one version of the view, such as an Event's or a Snapshot's.
func (l *Live[T]) From(values *Values) (T, error) {
	if decoded, found := values.bound.Load(l); found {
		return *decoded.(*T), nil
	}
	value := new(l.defaults)
	if err := values.Decode(l.key, value); err != nil && !errors.Is(err, ErrNotFound) {
		return l.defaults, err
	}
	if checked, ok := any(value).(interface{ Validate() error }); ok {
		if err := checked.Validate(); err != nil {
			return l.defaults, err
		}
	}
	values.bound.Store(l, value)
	return *value, nil
}

// LogLevel returns a level for slog.HandlerOptions that follows a key whose value is debug, info, warn or error.
// An absent key gives the fallback. Any other value is logged, and leaves the level as it was.
func LogLevel(config Configuration, key string, fallback slog.Level) slog.Leveler {
	var level slog.LevelVar
	var updating sync.Mutex
	level.Set(fallback)
	update := func() {
		updating.Lock()
		defer updating.Unlock()
		values, wanted := config.Values(), fallback
		if found := values.entries[key]; found != nil && values.Decode(key, &wanted) != nil {
			values.warnOnce(key, found, "debug, info, warn or error")
			return
		}
		level.Set(wanted)
	}
	config.OnKey(key, func(KeyChange) { update() })
	update()
	return &level
}
