package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/profile"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Part is a whole document or what stands between two dividers: --- in YAML, and #--- in properties.
// The zero Part is all of a document that has no divider and no condition.
type Part struct {
	// Number counts from 1.
	Number int `json:"part,omitempty"`
	// Condition is the profiles for which the part counts, such as "prod & !eu". It is empty if it always does.
	Condition string `json:"condition,omitempty"`
}

// PartEntry is a flat key and its value in one part.
type PartEntry struct {
	Part
	Key   string `json:"key"`
	Value string `json:"value"`
}

type part struct {
	root *tree.Node
	// settings are the keys that tell Spring Boot what to load.
	settings []profile.Setting
	// when is nil unless the part waits for profiles, which expression names.
	when       profile.Condition
	expression string
	// platform is the only cloud platform on which the part counts, if it is set.
	platform string
	// legacy is set if when comes from spring.profiles.
	legacy bool
	// forced makes the part count whatever its condition.
	forced bool
}

// always picks the parts that have no condition.
func always(p part) bool { return p.forced || p.when == nil && p.platform == "" }

// matches ignores the platform.
func (p part) matches(profiles []string) bool { return p.when == nil || p.when(profiles) }

// needsCloud reports whether only the client can tell if the part counts.
func (p part) needsCloud() bool { return p.platform != "" && !strings.EqualFold(p.platform, "none") }

// asking picks the parts that count when the given profiles are active.
func asking(profiles []string) func(part) bool {
	return func(p part) bool { return p.forced || p.matches(profiles) && !p.needsCloud() }
}

func (p part) condition() string {
	if p.platform == "" {
		return p.expression
	}
	return strings.TrimPrefix(p.expression+" on platform "+p.platform, " ")
}

func (d *Document) readParts(roots []*tree.Node) error {
	d.parts = make([]part, len(roots))
	for i, root := range roots {
		if len(roots) > 1 && root.Kind == tree.List {
			return d.body.Errorf(root.Start,
				"a list cannot merge with the other parts of the document; put it under a key")
		}
		d.parts[i] = part{root: root, settings: profile.Settings(root)}
		if len(d.parts[i].settings) > 0 && (d.format == YAML || d.format == Properties) {
			d.readCondition(&d.parts[i])
		}
	}
	return nil
}

// strayPunctuation finds what properties keep of "prod" or [prod], and a name that ends in a dot.
var strayPunctuation = regexp.MustCompile(`["'\[\];]|\.\s*($|[,&|)])`)

func (d *Document) readCondition(p *part) {
	values := profile.Values(p.settings)
	p.platform = values[profile.Key{Name: profile.OnPlatform}].Text
	condition, found := values[profile.Key{Name: profile.OnProfile}]
	d.newSyntax = d.newSyntax || found && condition.Text == ""
	legacy := values[profile.Key{Name: profile.Legacy}]
	if condition.Text == "" &&
		legacy.Text != "" && len(d.parts) > 1 {
		condition, p.legacy = legacy, true
		d.lint.warnAt(legacy.At, profile.Legacy+" is read as "+profile.OnProfile+
			"; write that, since Spring Boot itself refuses the old name")
	}
	if condition.Text == "" {
		return
	}
	when, ok := profile.Parse(condition.Text)
	tagged := slices.ContainsFunc(p.settings,
		func(s profile.Setting) bool { return s.IsCondition() && s.Node.Tag != "" })
	switch {
	case !ok || tagged:
		when = func([]string) bool { return false }
		d.lint.refuseAt(condition.At, profile.OnProfile+" takes profile names joined by commas, !, & or |; "+
			"use parentheses to mix & with |, and quotes around a !")
	case strings.Contains(condition.Text, "${"):
		d.lint.refuseAt(condition.At,
			"no placeholder is filled in within "+profile.OnProfile+"; name the profiles themselves")
	case strayPunctuation.MatchString(condition.Text):
		d.lint.refuseAt(condition.At,
			"no profile has such a name; in "+profile.OnProfile+", remove the quotes, brackets or full stop")
	}
	p.when, p.expression = when, condition.Text
}

// hasParts is false for a document that is one part, which always counts.
func (d *Document) hasParts() bool {
	return len(d.parts) > 1 || len(d.parts) == 1 && !always(d.parts[0])
}

func (d *Document) describe(i int) Part {
	if !d.hasParts() {
		return Part{}
	}
	return Part{i + 1, d.parts[i].condition()}
}

// PartEntries lists the scalars of every part, also those that wait for a profile or that a later part hides.
// The keys that state a condition are left out.
func (d *Document) PartEntries() []PartEntry {
	var entries []PartEntry
	for i, view := range d.flatParts() {
		described := d.describe(i)
		entries = slices.Grow(entries, len(view.leaves))
		for _, entry := range entriesOf(view.leaves) {
			entries = append(entries, PartEntry{described, entry.Key, entry.Value})
		}
	}
	return entries
}

// flatParts has the flat view of each part by itself.
func (d *Document) flatParts() []*flatView {
	d.partsOnce.Do(func() {
		for _, p := range d.parts {
			if d.hasParts() {
				d.partViews = append(d.partViews, newFlatView(d.layer(p), ignoreRepeat))
			} else {
				d.partViews = append(d.partViews, d.flat())
			}
		}
	})
	return d.partViews
}

// spellings lists the places under root that have the given flat key.
func spellings(root *tree.Node, key string) []*tree.Place {
	trail := (&tree.Place{Node: root}).Trail(key)
	return slices.DeleteFunc(trail, func(p *tree.Place) bool { return p.Key != key })
}

// layers flattens the parts that count.
func (d *Document) layers(counts func(part) bool) []tree.Layer {
	var layers []tree.Layer
	for _, p := range d.parts {
		if counts(p) {
			layers = append(layers, d.layer(p))
		}
	}
	return layers
}

// layer flattens a part, without the keys that state its condition.
func (d *Document) layer(p part) tree.Layer {
	leaves := tree.Flatten(p.root)
	if p.condition() != "" {
		conditions := p.conditionKeys()
		leaves = slices.DeleteFunc(leaves, func(leaf tree.Place) bool { return conditions[leaf.Key] })
	}
	return tree.Layer{Leaves: leaves, Flat: d.format.IsFlat()}
}

// conditionKeys is the set of flat keys that state the part's condition.
func (p part) conditionKeys() map[string]bool {
	keys := map[string]bool{}
	for _, setting := range p.settings {
		keys[setting.Key] = setting.IsCondition() && (p.legacy || setting.Name != profile.Legacy)
	}
	return keys
}

// kubernetesObject recognises a part that is one, and returns its kind and name.
func (v *flatView) kubernetesObject() (kind, name string, ok bool) {
	kind, hasKind := v.get("kind")
	name, hasName := v.get("metadata.name")
	return kind, name, hasKind && hasName
}
