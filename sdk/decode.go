package sdk

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
)

const tagName = "keelson"

// Decode fills into, a pointer, from the value or subtree at a key, or from the whole view for "". See [Getters].
func (v *Values) Decode(key string, into any) error {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: into, TagName: tagName, MatchName: sameName, DecodeHook: convert, Squash: true,
		// A map, list or pointer that holds a default may be shared, so it is replaced and not filled in.
		ZeroFields: true,
	})
	if err != nil {
		return errorf(ErrInvalid, "Decode needs a pointer to fill, not %T", into)
	}
	node, found := v.subtree(key)
	if !found {
		return errorf(ErrNotFound, "%s has no key %q", v.view, key)
	}
	if err := decoder.Decode(node); err != nil {
		faults := strings.Join(v.describeDecodeErrors(key, err), "; ")
		return errorf(ErrWrongType, "%s does not fit %T: %s", v.view, into, faults)
	}
	return nil
}

// describeDecodeErrors rewrites the decoder's errors to name flat keys, where the decoder names struct fields.
func (v *Values) describeDecodeErrors(under string, err error) (faults []string) {
	var joined interface {
		error
		Unwrap() []error
	}
	if errors.As(err, &joined) {
		for _, one := range joined.Unwrap() {
			faults = append(faults, v.describeDecodeErrors(under, one)...)
		}
		return faults
	}
	field, placed := errors.AsType[*mapstructure.DecodeError](err)
	if !placed {
		return []string{err.Error()}
	}
	key := strings.Trim(under+"."+field.Name(), ".")
	if v.entries[key] == nil {
		for _, flat := range slices.Sorted(maps.Keys(v.entries)) {
			if sameName(indexesAsNames.Replace(flat), indexesAsNames.Replace(key)) {
				key = flat
				break
			}
		}
	}
	return []string{fmt.Sprintf("%s %v", cmp.Or(key, "the whole"), field.Unwrap())}
}

// indexesAsNames is needed because the decoder writes a map's member as it does a list's item.
var indexesAsNames = strings.NewReplacer(".[", ".", "[", ".", "]", "")

// subtree returns the node at a key. It gathers a map's members however they are written, so a top-level key db.host
// belongs to db.
func (v *Values) subtree(key string) (node any, found bool) {
	if key == "" {
		return v.tree, true
	}
	exact := v.entries[key]
	if exact != nil {
		if _, isMap := exact.node.(map[string]any); !isMap {
			return exact.node, true
		}
	}
	members := map[string]any{}
	for flat, member := range v.entries {
		if flat != key && member.parent <= len(key) && within(flat, key) {
			members[strings.TrimPrefix(flat[len(key):], ".")] = member.node
		}
	}
	return members, exact != nil || len(members) > 0
}

var wordJoiners = strings.NewReplacer("-", "", "_", "")

func sameName(key, field string) bool {
	return strings.EqualFold(wordJoiners.Replace(key), wordJoiners.Replace(field))
}

// convert is the decoder's hook: it converts a node to the target type by the getters' rules. Its errors never quote a
// value, which may be a secret.
func convert(_, to reflect.Type, node any) (any, error) {
	if to.Kind() == reflect.Interface {
		return cloneTree(node), nil
	}
	if members, isMap := node.(map[string]any); isMap && to.Kind() == reflect.Struct {
		return forStruct(to, members), nil
	}
	value := readScalar(node)
	if !value.is(isText) {
		return node, nil
	}
	if value.text == "" && !canBeEmpty(to) {
		return nil, nil // a key with nothing after it leaves the field as it is
	}
	target, trimmed := reflect.New(to).Elem(), strings.TrimSpace(value.text)
	converted, ok := node, true
	custom, isCustom := target.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case isCustom:
		ok = custom.UnmarshalText([]byte(value.text)) == nil
		converted = target.Interface()
	case to == reflect.TypeFor[time.Duration]():
		converted = value.duration
		if !value.is(isDuration) {
			return nil, errors.New("is not a duration, which needs a unit, such as 30s")
		}
	case to.Kind() == reflect.String:
		converted = value.text
	case to.Kind() == reflect.Bool:
		converted, ok = value.boolean, value.is(isBool)
	case target.CanInt():
		number, err := strconv.ParseInt(trimmed, 10, to.Bits())
		converted, ok = number, err == nil
	case target.CanUint():
		number, err := strconv.ParseUint(trimmed, 10, to.Bits())
		converted, ok = number, err == nil
	case target.CanFloat():
		converted, ok = value.float, value.is(isFloat) && !target.OverflowFloat(value.float)
	case to == reflect.TypeFor[[]byte]():
		converted = []byte(value.text)
	case to.Kind() == reflect.Slice:
		converted = splitList(value.text)
	}
	if !ok {
		return nil, fmt.Errorf("is not a valid %s", to)
	}
	return converted, nil
}

func canBeEmpty(to reflect.Type) bool {
	if to.Kind() == reflect.Pointer {
		return canBeEmpty(to.Elem())
	}
	return to.Kind() == reflect.String || to.Kind() == reflect.Slice
}

// forStruct lets a tag such as db.host find its value however the document nests it.
func forStruct(to reflect.Type, members map[string]any) map[string]any {
	nested := nestDotted(members)
	for field := range to.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get(tagName), ",")
		if _, spelt := nested[name]; spelt || !strings.Contains(name, ".") {
			continue
		}
		var node any = members
		for step := range strings.SplitSeq(name, ".") {
			level, _ := node.(map[string]any)
			node = nestDotted(level)[step]
		}
		if node != nil {
			nested[name] = node
		}
	}
	return nested
}

// nestDotted lets the name db.host fill the field DB.Host. It returns a copy, in which that name stays too.
func nestDotted(members map[string]any) map[string]any {
	nested, grown := maps.Clone(members), map[string]map[string]any{}
	for name, member := range members {
		first, rest, dotted := strings.Cut(name, ".")
		existing, isMap := members[first].(map[string]any)
		if !dotted || !isMap && members[first] != nil {
			continue
		}
		if grown[first] == nil {
			grown[first] = map[string]any{}
			maps.Copy(grown[first], existing)
		}
		grown[first][rest], nested[first] = member, grown[first]
	}
	return nested
}

// cloneTree keeps a caller's edits out of the tree that every reader shares.
func cloneTree(node any) any {
	switch node := node.(type) {
	case map[string]any:
		clone := make(map[string]any, len(node))
		for name, child := range node {
			clone[name] = cloneTree(child)
		}
		return clone
	case []any:
		clone := make([]any, len(node))
		for i, child := range node {
			clone[i] = cloneTree(child)
		}
		return clone
	}
	return node
}
