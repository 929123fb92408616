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

// owner returns the longest declared name that a name extends with a dot, or the name itself.
func (n names) owner(name string) string {
	for stem := name; ; stem = stem[:strings.LastIndexByte(stem, '.')] {
		if n.whole[stem] {
			return stem
		}
		if !strings.Contains(stem, ".") {
			return name
		}
	}
}

// respell regroups a map's members under the names that are declared: db.host and host within db are one key.
// Otherwise a rule would silently miss a key that is merely spelt the other way.
func respell(v *value, declared names) {
	if len(declared.whole) == 0 {
		return
	}
	members := spreadStems(nil, v.children, "", declared)
	byName := make(map[string]*value, len(members))
	v.children = nil
	var extensions []*value
	for _, member := range members {
		if declared.owner(member.name) != member.name {
			extensions = append(extensions, member)
		} else {
			v.add(byName, member)
		}
	}
	for _, member := range extensions {
		owner := declared.owner(member.name)
		if existing := byName[owner]; existing != nil && existing.kind != format.Map {
			v.add(byName, member) // log.app has a value, and so has log.app.db
			continue
		}
		member.name = member.name[len(owner)+1:]
		v.add(byName, &value{name: owner, key: memberKey(v.key, owner), kind: format.Map, children: []*value{member}})
	}
}

// spreadStems replaces each map that a declared name reaches into with its members, under dotted names.
func spreadStems(to, members []*value, prefix string, declared names) []*value {
	for _, member := range members {
		member.name = prefix + member.name
		if member.kind == format.Map && len(member.children) > 0 && declared.stems[member.name] {
			to = spreadStems(to, member.children, member.name+".", declared)
		} else {
			to = append(to, member)
		}
	}
	return to
}

// add joins maps of one name. Of other values the later wins, as it does for readers.
func (v *value) add(byName map[string]*value, member *value) {
	switch existing := byName[member.name]; {
	case existing == nil:
		byName[member.name], v.children = member, append(v.children, member)
	case existing.kind == format.Map && member.kind == format.Map:
		existing.children = append(existing.children, member.children...)
	default:
		*existing = *member
	}
}
