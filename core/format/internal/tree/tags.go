package tree

// HasTags reports whether n or anything under it has a tag.
func HasTags(n *Node) bool {
	for _, child := range n.Children {
		if HasTags(child) {
			return true
		}
	}
	return n.Tag != ""
}

// NoteTags lays the tags of one more layer over those of the earlier ones, by flat key.
// A map keeps its tag when an untagged one merges into it; any other value loses it when it is replaced.
func NoteTags(tags map[string]string, layer Layer) {
	for i := range layer.Leaves {
		for p := &layer.Leaves[i]; p != nil; p = p.Parent {
			merges := (p.Node.Kind == Map || p.Node.Blank) && !p.InList()
			if p.Node.Tag != "" {
				tags[p.Key] = p.Node.Tag
			} else if !merges {
				delete(tags, p.Key)
			}
		}
	}
}

// Tagged returns a copy of the node at a place, in which each value has the tag of its flat key.
func Tagged(at *Place, tags map[string]string) *Node {
	n := *at.Node
	n.Tag, n.Children = tags[at.Key], make([]*Node, len(n.Children))
	for i := range n.Children {
		n.Children[i] = Tagged(at.Child(i), tags)
	}
	return &n
}
