package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson-config/keelson/core/format"
)

// names are the property names that a schema declares. For a.b.c, whole has a.b.c, and stems has a and a.b.
type names struct{ whole, stems map[string]bool }

func declaredNames(applying []*jsonschema.Schema) names {
	declared := names{map[string]bool{}, map[string]bool{}}
	for _, s := range applying {
		for _, name := range slices.AppendSeq(slices.Clone(s.Required), maps.Keys(s.Properties)) {
			declared.whole[name] = true
			for stem := name; strings.Contains(stem, "."); {
				stem = stem[:strings.LastIndexByte(stem, '.')]
				declared.stems[stem] = true
			}
		}
	}
	return declared
}

// owner returns the longest declared name that equals name, or is a prefix of it followed by a dot or a bracket.
func (d names) owner(name string) (owner string, found bool) {
	for end := len(name); end > 0; end = strings.LastIndexAny(name[:end], ".[") {
		if d.whole[name[:end]] {
			return name[:end], true
		}
	}
	return name, false
}

// entryOf returns the prefix of name that comes before a declared name: eu for eu.port, if port is declared.
func (d names) entryOf(name string) string {
	for end := range len(name) {
		if name[end] != '.' || end == 0 {
			continue
		}
		if _, found := d.owner(name[end+1:]); found {
			return name[:end]
		}
	}
	return name
}

// regroup rearranges a map's members to match the declared names, since db.host and host within db are one key.
// Otherwise a rule would silently miss a key that is merely spelt the other way.
func (n *normalizer) regroup(v *value, applying []*jsonschema.Schema) {
	var forEntries []*jsonschema.Schema
	for _, s := range applying {
		forEntries = append(forEntries, asSchema(s.AdditionalProperties))
	}
	forEntries = n.applying(forEntries)
	declared, inEntries, wanted := declaredNames(applying), declaredNames(forEntries), wantedTypes(forEntries)
	flatEntries := len(wanted) > 0 && !wanted[format.Map] && !slices.ContainsFunc(forEntries, constrainsKeys)

	members := flatten(nil, v.children, "", func(member *value) bool {
		_, known := declared.owner(member.name)
		// Where entries are plain values, level.com.shop=debug is the entry com.shop.
		return declared.stems[member.name] || flatEntries && !known && member.nestsByDots()
	})
	byName := make(map[string]*value, len(members))
	v.children = nil
	owners := make([]string, len(members))
	for i, member := range members {
		var known bool
		owners[i], known = declared.owner(member.name)
		if !known && len(inEntries.whole) > 0 && member.kind != format.Map {
			owners[i] = inEntries.entryOf(member.name)
		}
		if owners[i] == member.name {
			n.add(v, byName, member)
		}
	}
	for i, member := range members {
		owner := owners[i]
		rest, existing := member.name[len(owner):], byName[owner]
		switch {
		case rest == "":
		case len(rest) > 1 && rest[0] == '[' && '0' <= rest[1] && rest[1] <= '9':
			n.reject(member.key, "items", "must be written as an item of its list, without a gap before it")
		case existing != nil && existing.kind != format.Map:
			existing.mustBeMap = true // log.app has a value, and so has log.app.db
			n.add(v, byName, member)
		default:
			member.name = strings.TrimPrefix(rest, ".")
			group := &value{name: owner, key: memberKey(v.key, owner), kind: format.Map, children: []*value{member}}
			n.add(v, byName, group)
		}
	}
}

// nestsByDots reports whether a map comes from a format in which every dot of a key starts a nested map.
func (v *value) nestsByDots() bool {
	return v.untyped || len(v.children) > 0 && v.children[0].nestsByDots()
}

// flatten replaces each map for which open is true with its members, under dotted names.
func flatten(to, members []*value, prefix string, open func(*value) bool) []*value {
	for _, member := range members {
		member.name = prefix + member.name
		if member.kind == format.Map && len(member.children) > 0 && open(member) {
			to = flatten(to, member.children, member.name+".", open)
		} else {
			to = append(to, member)
		}
	}
	return to
}

// add puts a member into a map, and merges two maps of the same name. It rejects any other
// duplicate, because some applications would read the first value and others the last.
func (n *normalizer) add(to *value, byName map[string]*value, member *value) {
	switch existing := byName[member.name]; {
	case existing == nil:
		byName[member.name], to.children = member, append(to.children, member)
	case existing.kind == format.Map && member.kind == format.Map:
		existing.children = append(existing.children, member.children...)
	default:
		n.reject(member.key, "properties", "is given twice, with dots and nested; keep one")
	}
}
