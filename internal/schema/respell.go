package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keelson-config/keelson/core/format"
)

// names are the members that a schema speaks of, and what stands before each dot in them.
type names struct{ whole, stems map[string]bool }

func declaredNames(applying []*jsonschema.Schema) names {
	declared := names{map[string]bool{}, map[string]bool{}}
	for _, s := range applying {
		for _, name := range slices.AppendSeq(slices.Clone(s.Required), maps.Keys(s.Properties)) {
			declared.whole[name] = true
			for stem := name; strings.Contains(stem, "."); declared.stems[stem] = true {
				stem = stem[:strings.LastIndexByte(stem, '.')]
			}
		}
	}
	return declared
}

// owner returns the longest declared name that a name is, or goes on from with a dot or a bracket.
func (n names) owner(name string) (owner string, found bool) {
	for end := len(name); end > 0; end = strings.LastIndexAny(name[:end], ".[") {
		if n.whole[name[:end]] {
			return name[:end], true
		}
	}
	return name, false
}

// entryOf returns the start of a name whose rest is one of the names: eu in eu.port.
func (n names) entryOf(name string) string {
	for end := range len(name) {
		if name[end] != '.' || end == 0 {
			continue
		}
		if _, found := n.owner(name[end+1:]); found {
			return name[:end]
		}
	}
	return name
}

// respell regroups a map's members under the names that are declared: db.host and host within db are one key.
// Otherwise a rule would silently miss a key that is merely spelt the other way.
func (f *fitter) respell(v *value, applying []*jsonschema.Schema) {
	var forEntries []*jsonschema.Schema
	for _, s := range applying {
		forEntries = append(forEntries, asSchema(s.AdditionalProperties))
	}
	forEntries = f.applying(forEntries)
	declared, inEntries, wanted := declaredNames(applying), declaredNames(forEntries), wantedTypes(forEntries)
	flatEntries := len(wanted) > 0 && !wanted[format.Map] && !slices.ContainsFunc(forEntries, speaksOfKeys)

	members := spread(nil, v.children, "", func(member *value) bool {
		_, known := declared.owner(member.name)
		// Where entries are plain values, level.com.shop=debug is the entry com.shop.
		return declared.stems[member.name] || flatEntries && !known && member.nestsByDots()
	})
	byName := make(map[string]*value, len(members))
	v.children = nil
	owners := make([]string, len(members))
	for i, member := range members {
		var known bool
		if owners[i], known = declared.owner(member.name); !known && len(inEntries.whole) > 0 && member.kind != format.Map {
			owners[i] = inEntries.entryOf(member.name)
		}
		if owners[i] == member.name {
			f.add(v, byName, member)
		}
	}
	for i, member := range members {
		owner := owners[i]
		switch rest, existing := member.name[len(owner):], byName[owner]; {
		case rest == "":
		case len(rest) > 1 && rest[0] == '[' && '0' <= rest[1] && rest[1] <= '9':
			f.fault(member.key, "items", "must be written as an item of its list, without a gap before it")
		case existing != nil && existing.kind != format.Map:
			existing.meantForKeys = true // log.app has a value, and so has log.app.db
			f.add(v, byName, member)
		default:
			member.name = strings.TrimPrefix(rest, ".")
			f.add(v, byName, &value{name: owner, key: memberKey(v.key, owner), kind: format.Map, children: []*value{member}})
		}
	}
}

// nestsByDots reports whether a map is from a format in which every dot makes one.
func (v *value) nestsByDots() bool {
	return v.untyped || len(v.children) > 0 && v.children[0].nestsByDots()
}

// spread replaces each map that is to be opened with its members, under dotted names.
func spread(to, members []*value, prefix string, open func(*value) bool) []*value {
	for _, member := range members {
		member.name = prefix + member.name
		if member.kind == format.Map && len(member.children) > 0 && open(member) {
			to = spread(to, member.children, member.name+".", open)
		} else {
			to = append(to, member)
		}
	}
	return to
}

// add joins maps of one name. Of other values, one reader would take the first and another the last.
func (f *fitter) add(to *value, byName map[string]*value, member *value) {
	switch existing := byName[member.name]; {
	case existing == nil:
		byName[member.name], to.children = member, append(to.children, member)
	case existing.kind == format.Map && member.kind == format.Map:
		existing.children = append(existing.children, member.children...)
	default:
		f.fault(member.key, "properties", "is given twice, with dots and nested; keep one")
	}
}
