package format

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/profile"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

const (
	activationKey       = "spring.config.activate.on-profile"
	legacyActivationKey = "spring.profiles"
)

// part is a whole document or, in YAML, what stands between two --- lines.
type part struct {
	root *tree.Node
	when profile.Condition // nil if the part always counts
}

func (d *Document) readParts(roots []*tree.Node) error {
	d.parts = make([]part, len(roots))
	for i, root := range roots {
		d.parts[i].root = root
		if d.format != YAML {
			continue
		}
		if len(roots) > 1 && root.Kind == tree.List {
			return d.body.Errorf(root.Start, "a list cannot merge with the other parts of the document; put it under a key")
		}
		if err := d.readCondition(&d.parts[i]); err != nil {
			return err
		}
		if legacy := spellings(root, legacyActivationKey); len(roots) > 1 && len(legacy) > 0 && legacy[0].Node.Kind != tree.Map {
			d.warnAt(legacy[0].Node.Head, legacyActivationKey+" does not limit its part to a profile; write "+activationKey)
		}
	}
	return nil
}

func (d *Document) readCondition(p *part) error {
	for _, place := range spellings(p.root, activationKey) {
		items := []*tree.Node{place.Node}
		if place.Node.Kind == tree.List {
			items = place.Node.Children
		}
		expressions := make([]string, len(items))
		for i, item := range items {
			expressions[i] = item.Value()
		}
		var ok bool
		if p.when, ok = profile.Parse(strings.Join(expressions, ",")); !ok {
			return d.body.Errorf(place.Node.Head, "%s takes profile names joined by commas, !, & or |; "+
				"use parentheses to mix & with |", activationKey)
		}
	}
	return nil
}

// spellings lists the places under root that have the given flat key.
func spellings(root *tree.Node, key string) []*tree.Place {
	trail := (&tree.Place{Node: root}).Trail(key)
	return slices.DeleteFunc(trail, func(p *tree.Place) bool { return p.Key != key })
}

// always picks the parts that have no condition.
func always(p part) bool { return p.when == nil }

// asking picks the parts that count when the given profiles are asked for.
func asking(profiles []string) func(part) bool {
	return func(p part) bool { return p.when == nil || p.when(profiles) }
}

// layers flattens the parts that count, without their conditions.
func (d *Document) layers(counts func(part) bool) []tree.Layer {
	var layers []tree.Layer
	for _, p := range d.parts {
		if !counts(p) {
			continue
		}
		leaves := tree.Flatten(p.root)
		if p.when != nil {
			leaves = slices.DeleteFunc(leaves, func(leaf tree.Place) bool {
				return leaf.Key == activationKey || tree.IsUnder(leaf.Key, activationKey)
			})
		}
		layers = append(layers, tree.Layer{Leaves: leaves, Flat: d.format == Properties})
	}
	return layers
}
