package tree

import "iter"

// settleHeadings drops the headings that have keys under them, and fills in Headings with the rest.
func (o *Overlaid) settleHeadings() {
	for _, winner := range o.Winners {
		if outcome := &o.Outcomes[winner]; outcome.IsHeading {
			if o.Headings == nil {
				o.Headings = map[string]Kind{}
			}
			o.Headings[outcome.Key] = String
		}
	}
	if o.Headings == nil {
		return
	}
	for i := range o.Outcomes {
		outcome := &o.Outcomes[i]
		if _, found := o.Headings[outcome.Key]; found && !outcome.Node.IsScalar() {
			o.Headings[outcome.Key] = outcome.Node.Kind
		}
		for parent := range parentKeys(outcome.Key) {
			if _, found := o.Headings[parent]; found && outcome.By < 0 {
				delete(o.Headings, parent)
			} else if found && outcome.Key[len(parent)] == '[' {
				o.Headings[parent] = List
			}
		}
	}
	kept := 0
	for i, winner := range o.Winners {
		if _, stands := o.Headings[o.Leaves[i].Key]; stands || !o.Outcomes[winner].IsHeading {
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
