package sdk

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Values is one version of a merged view. It never changes, and its getters are those of [Getters].
type Values struct {
	view        string
	version     uint64
	candidates  []uint64
	raw         []byte
	annotations []byte
	tree        any
	// entries has every flat key, also those of maps and lists.
	entries map[string]*entry
	logger  *slog.Logger
	// bound holds what each Live has decoded from this version.
	bound sync.Map
}

var _ Getters = (*Values)(nil)

type entry struct {
	scalar
	node any
	// parent is the length of the flat key of the map or list that holds the node.
	parent   int
	reported atomic.Bool
}

func newValues(view string, version uint64, raw []byte, logger *slog.Logger) (*Values, error) {
	v := &Values{view: view, version: version, raw: raw, entries: map[string]*entry{}, logger: logger}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&v.tree); err != nil {
		return nil, errorf(ErrUnexpected, "the values of %s are not JSON", view)
	}
	v.index("", v.tree, true)
	return v, nil
}

// Candidates returns the ids of the rollouts whose candidates are in these values. Values from the cache file have
// none.
func (v *Values) Candidates() []uint64 { return slices.Clone(v.candidates) }

// Annotations returns, as JSON, what the JSON of the values cannot express, or nothing: see [Change]. It is for
// format.FromJSON.
func (v *Values) Annotations() []byte { return bytes.Clone(v.annotations) }

// Bytes returns the document of a [Raw] subscription, and nil for a merged view.
func (v *Values) Bytes() (content []byte) {
	if encoded, isRaw := v.tree.(string); isRaw {
		content, _ = base64.StdEncoding.DecodeString(encoded) // this package wrote it
	}
	return content
}

// same reports whether two versions have the same values.
func (v *Values) same(other *Values) bool {
	return v != nil && other != nil && bytes.Equal(v.raw, other.raw) && bytes.Equal(v.annotations, other.annotations)
}

func (v *Values) index(parent string, node any, atRoot bool) {
	add := func(key string, child any) {
		// If both log.app and log.app.db have values, log.app gives its own.
		if taken := v.entries[key]; taken == nil || !taken.is(isText) {
			v.entries[key] = &entry{scalar: readScalar(child), node: child, parent: len(parent)}
		}
		v.index(key, child, false)
	}
	switch node := node.(type) {
	case []any:
		for i, child := range node {
			add(parent+"["+strconv.Itoa(i)+"]", child)
		}
	case map[string]any:
		for name, child := range node {
			if atRoot || strings.HasPrefix(name, "[") {
				add(parent+name, child)
			} else {
				add(parent+"."+name, child)
			}
		}
	}
}

// Version rises when one of the view's documents changes, appears or disappears.
func (v *Values) Version() uint64 { return v.version }

// JSON returns the merged tree, with numbers as they were written.
func (v *Values) JSON() []byte { return bytes.Clone(v.raw) }

// Keys returns the flat keys of all scalars, sorted.
func (v *Values) Keys() []string {
	var keys []string
	for key, found := range v.entries {
		if found.is(isText) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Lookup returns a scalar's text, and whether there is a scalar at the key.
func (v *Values) Lookup(key string) (string, bool) {
	if found := v.entries[key]; found != nil {
		return found.text, found.is(isText)
	}
	return "", false
}

// as returns nil if the key is absent, or its value is not of the kind.
func (v *Values) as(key string, kind kinds) *entry {
	found := v.entries[key]
	if found == nil || found.is(kind) {
		return found
	}
	v.warnOnce(key, found, kind.String())
	return nil
}

// warnOnce logs that a value does not convert. It leaves out the value itself, which may be a secret.
func (v *Values) warnOnce(key string, found *entry, wanted string) {
	if !found.reported.Load() && !found.reported.Swap(true) {
		v.logger.Warn("keelson: a value does not convert, and is ignored",
			"view", v.view, "version", v.version, "key", key, "wanted", wanted)
	}
}

// String gives any scalar as it was written.
func (v *Values) String(key, fallback string) string {
	if found := v.as(key, isText); found != nil {
		return found.text
	}
	return fallback
}

// Int reads a decimal integer.
func (v *Values) Int(key string, fallback int) int {
	if found := v.as(key, isInt); found != nil {
		return found.integer
	}
	return fallback
}

// Bool reads true, yes, on or 1, and false, no, off or 0, in either case.
func (v *Values) Bool(key string, fallback bool) bool {
	if found := v.as(key, isBool); found != nil {
		return found.boolean
	}
	return fallback
}

// Float reads a finite number.
func (v *Values) Float(key string, fallback float64) float64 {
	if found := v.as(key, isFloat); found != nil {
		return found.float
	}
	return fallback
}

// Duration reads a time with its unit, such as 1m30s.
func (v *Values) Duration(key string, fallback time.Duration) time.Duration {
	if found := v.as(key, isDuration); found != nil {
		return found.duration
	}
	return fallback
}

// Strings reads a list of scalars, or one scalar with commas between. The caller owns the result.
func (v *Values) Strings(key string, fallback []string) []string {
	found := v.entries[key]
	if found == nil {
		return fallback
	}
	if found.is(isText) {
		return splitList(found.text)
	}
	items, ok := found.node.([]any)
	texts := make([]string, len(items))
	for i := 0; ok && i < len(items); i++ {
		texts[i], ok = textOf(items[i])
	}
	if !ok {
		v.warnOnce(key, found, "a list of scalars")
		return fallback
	}
	return texts
}

// A subscription's getters are those of its current values.

func (s *subscription) String(key, fallback string) string { return s.Values().String(key, fallback) }

func (s *subscription) Int(key string, fallback int) int { return s.Values().Int(key, fallback) }

func (s *subscription) Bool(key string, fallback bool) bool { return s.Values().Bool(key, fallback) }

func (s *subscription) Float(key string, fallback float64) float64 {
	return s.Values().Float(key, fallback)
}

func (s *subscription) Duration(key string, fallback time.Duration) time.Duration {
	return s.Values().Duration(key, fallback)
}

func (s *subscription) Strings(key string, fallback []string) []string {
	return s.Values().Strings(key, fallback)
}

func (s *subscription) Decode(key string, into any) error { return s.Values().Decode(key, into) }
