package format

import (
	"encoding/json"

	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Annotations are what a view knows and its JSON cannot say. With them, a client renders that JSON as the server would.
type Annotations struct {
	// Tags has the YAML tag of each flat key that has one.
	Tags map[string]string `json:"tags,omitempty"`
	// Variables has the keys that a dotenv document gave. They name their variables exactly as written.
	Variables map[string]bool `json:"variables,omitempty"`
}

// annotate takes in the view's next layer.
func (v *Merged) annotate(d *Document, layer tree.Layer) {
	if v.notes == nil && (d.tagged || d.format == Dotenv) {
		v.notes = &Annotations{Tags: map[string]string{}, Variables: map[string]bool{}}
	}
	if v.notes == nil {
		return
	}
	tree.NoteTags(v.notes.Tags, layer)
	if d.format == Dotenv {
		for _, leaf := range layer.Leaves {
			v.notes.Variables[leaf.Key] = true
		}
	}
}

// Annotations returns those of a view's tree, or nil. They must not be changed.
func (n Node) Annotations() *Annotations { return n.notes }

// FromJSON rebuilds the tree of a view from its JSON and that of its annotations, which may be empty.
func FromJSON(values, annotations []byte) (Node, error) {
	parsed, err := Parse(JSON, string(values))
	if err != nil {
		return Node{}, err
	}
	root := parsed.Tree()
	if len(annotations) > 0 {
		err = json.Unmarshal(annotations, &root.notes)
	}
	return root, err
}

// withTags returns the node, with its tags put back on.
func (n Node) withTags() *tree.Node {
	if n.notes == nil || len(n.notes.Tags) == 0 {
		return n.node
	}
	at := &tree.Place{Key: n.key, Node: n.node}
	if n.key != "" {
		at.Parent = &tree.Place{} // only the root joins no dot to its members' names
	}
	return tree.Tagged(at, n.notes.Tags)
}
