package tree

import "iter"

// settleHeadings drops the headings that have keys under them, and fills in Headings with the rest.
func (o *Overlaid) settleHeadings() {
	for _, winner := range o.Winners {
		if fate := &o.Fates[winner]; fate.IsHeading {
			if o.Headings == nil {
				o.Headings = map[string]Kind{}
			}
			o.Headings[fate.Key] = String
		}
	}
	if o.Headings == nil {
		return
	}
	for i := range o.Fates {
		fate := &o.Fates[i]
		if _, found := o.Headings[fate.Key]; found && !fate.Node.IsScalar() {
			o.Headings[fate.Key] = fate.Node.Kind
		}
		for parent := range parentKeys(fate.Key) {
			if _, found := o.Headings[parent]; found && fate.By < 0 {
				delete(o.Headings, parent)
			} else if found && fate.Key[len(parent)] == '[' {
				o.Headings[parent] = List
			}
		}
	}
	kept := 0
	for i, winner := range o.Winners {
		if _, stands := o.Headings[o.Leaves[i].Key]; stands || !o.Fates[winner].IsHeading {
			o.Leaves[kept], o.Winners[kept] = o.Leaves[i], winner
			kept++
		}
	}
	o.Leaves, o.Winners = o.Leaves[:kept], o.Winners[:kept]
}

// parentKeys yields each flat key that key lies under.
func parentKeys(key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(key) {
			if isStep(key[i]) && !yield(key[:i]) {
				return
			}
		}
	}
}
