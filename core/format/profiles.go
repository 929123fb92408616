package format

import (
	"slices"

	"github.com/keelson-config/keelson/core/format/internal/profile"
)

// ProfileRules are what documents say about which profiles bring others with them. The zero value says nothing.
type ProfileRules struct {
	// included are always active, by spring.profiles.include.
	included []string
	// groups has the members of each spring.profiles.group.
	groups map[string][]string
}

// ProfileRules reads those of the parts that have no condition.
func (d *Document) ProfileRules() (rules ProfileRules) {
	for _, p := range d.parts {
		if len(p.settings) == 0 || !always(p) {
			continue
		}
		own := ProfileRules{groups: map[string][]string{}}
		for key, value := range profile.Values(p.settings) {
			switch key.Name {
			case profile.Include:
				own.included = value.Names()
			case profile.Group:
				own.groups[key.Group] = value.Names()
			}
		}
		rules.Add(own)
	}
	return rules
}

// Add lays the rules of a stronger document over r. Inclusions add up, and a group replaces one of its name.
func (r *ProfileRules) Add(stronger ProfileRules) {
	if len(stronger.included) > 0 {
		r.included = slices.Concat(stronger.included, r.included)
	}
	for group, members := range stronger.groups {
		if r.groups == nil {
			r.groups = map[string][]string{}
		}
		r.groups[group] = members
	}
}

// Size is roughly the bytes that the rules take.
func (r ProfileRules) Size() int {
	const perName = 48
	names := len(r.included)
	for _, members := range r.groups {
		names += 1 + len(members)
	}
	return perName * names
}

// Active lists the profiles that are active when some are asked for, from the weakest to the
// strongest, as Spring Boot does: those, then the included ones, and each followed by its group.
func (r ProfileRules) Active(asked []string) []string {
	if len(r.included)+len(r.groups) == 0 {
		return asked
	}
	var active []string
	seen := map[string]bool{}
	waiting := slices.Concat(asked, r.included)
	slices.Reverse(waiting)
	for len(waiting) > 0 {
		name := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if seen[name] {
			continue
		}
		seen[name], active = true, append(active, name)
		for _, member := range slices.Backward(r.groups[name]) {
			waiting = append(waiting, member)
		}
	}
	return active
}

// ActiveProfiles applies the rules of all the inputs of a view.
func ActiveProfiles(inputs []Input, asked []string) []string {
	var rules ProfileRules
	for _, input := range inputs {
		rules.Add(input.Document.ProfileRules())
	}
	return rules.Active(asked)
}

// Heeds reports whether one of the asked-for profiles decides if some part of the inputs counts.
func Heeds(inputs []Input, name string, asked []string) bool {
	with := ActiveProfiles(inputs, asked)
	without := ActiveProfiles(inputs,
		slices.DeleteFunc(slices.Clone(asked), func(other string) bool { return other == name }))
	return slices.ContainsFunc(inputs, func(input Input) bool {
		return slices.ContainsFunc(input.Document.parts,
			func(p part) bool { return p.matches(with) != p.matches(without) })
	})
}
