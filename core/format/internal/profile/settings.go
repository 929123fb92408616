package profile

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// The keys with which a file tells Spring Boot what to load.
const (
	OnProfile  = "spring.config.activate.on-profile"
	OnPlatform = "spring.config.activate.on-cloud-platform"
	Import     = "spring.config.import"
	Active     = "spring.profiles.active"
	Default    = "spring.profiles.default"
	Include    = "spring.profiles.include"
	Group      = "spring.profiles.group"
	// Legacy is what OnProfile was called before Spring Boot 2.4.
	Legacy = "spring.profiles"
)

var byRelaxedName = func() map[string]string {
	names := map[string]string{}
	for _, name := range []string{OnProfile, OnPlatform, Import, Active, Default, Include, Legacy} {
		names[relaxed(name)] = name
	}
	return names
}()

var wordJoiners = strings.NewReplacer("-", "", "_", "")

// relaxed is the same for all spellings that Spring Boot takes for one name, such as on-profile and onProfile.
func relaxed(key string) string { return strings.ToLower(wordJoiners.Replace(key)) }

// Setting is the value, or one list item, of one of those keys.
type Setting struct {
	*tree.Place
	// Name is the key in its usual spelling.
	Name string
	// Group is the name of the group, if Name is Group.
	Group  string
	isItem bool
}

// IsCondition reports whether the setting can limit its part.
func (s Setting) IsCondition() bool {
	return s.Name == OnProfile || s.Name == OnPlatform || s.Name == Legacy
}

// Settings lists those of one part, in order.
func Settings(root *tree.Node) (found []Setting) {
	for i, child := range root.Children {
		if len(child.Name) >= len("spring") && strings.EqualFold(child.Name[:len("spring")], "spring") {
			found = appendSettings(found, (&tree.Place{Node: root}).Child(i))
		}
	}
	return found
}

// MayBeSetting reports whether a flat key is one of those keys, or lies above or under one.
func MayBeSetting(key string) bool {
	first, rest, _ := strings.Cut(key, ".")
	if !strings.EqualFold(first, "spring") {
		return false
	}
	second, _, _ := strings.Cut(rest, ".")
	second, _, _ = strings.Cut(second, "[")
	return rest == "" || strings.EqualFold(second, "config") || strings.EqualFold(second, "profiles")
}

func appendSettings(found []Setting, at *tree.Place) []Setting {
	if !MayBeSetting(at.Key) {
		return found
	}
	for i := range at.Node.Children {
		found = appendSettings(found, at.Child(i))
	}
	if len(at.Node.Children) > 0 {
		return found
	}
	key, isItem := withoutIndex(at.Key)
	if name := byRelaxedName[relaxed(key)]; name != "" {
		return append(found, Setting{Place: at, Name: name, isItem: isItem})
	}
	if len(key) > len(Group) && strings.EqualFold(key[:len(Group)], Group) && tree.IsUnder(key, key[:len(Group)]) {
		return append(found,
			Setting{Place: at, Name: Group, Group: strings.Trim(key[len(Group):], ".[]"), isItem: isItem})
	}
	return found
}

// withoutIndex cuts [0] off a key, or the [] of a list that is written in one line.
func withoutIndex(key string) (stem string, isItem bool) {
	open := strings.LastIndexByte(key, '[')
	if open < 0 {
		return key, false
	}
	if _, length, ok := tree.LeadingIndex(key[open:]); ok && open+length == len(key) {
		return key[:open], true
	}
	return strings.TrimSuffix(key, "[]"), false
}

// Value is what one key says, with commas between its items.
type Value struct {
	Text string
	// At is the offset of the key.
	At int
}

// Names splits the value at its commas.
func (v Value) Names() (names []string) {
	for name := range strings.SplitSeq(v.Text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Key names a setting, whose items it gathers.
type Key struct{ Name, Group string }

// Values gathers the items of each setting. Of a key that is written twice, the last counts.
func Values(settings []Setting) map[Key]Value {
	items, offsets := map[Key][]string{}, map[Key]int{}
	for _, s := range settings {
		key := Key{s.Name, s.Group}
		if !s.isItem || strings.HasSuffix(s.Key, "[0]") {
			items[key], offsets[key] = nil, s.Node.Head
		}
		items[key] = append(items[key], strings.TrimSpace(s.Node.Value()))
	}
	values := make(map[Key]Value, len(items))
	for key, texts := range items {
		values[key] = Value{strings.Join(texts, ","), offsets[key]}
	}
	return values
}
