package hocon

import (
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// value is an expression evaluated at its top level only, so that a
// substitution can look into an object that is still being worked out.
// A nil value is undefined.
type value struct {
	kind  tree.Kind
	style tree.Style
	text  string

	// parts are the items of a list, or the objects that merge into a map, earliest first.
	parts []*expr

	members []member // of a map, gathered when first needed
	index   map[string]int

	node      *tree.Node
	expanding bool
}

// member is every definition of one name, earliest first.
type member struct {
	definitions []*expr
	settled     *value
	winner      *expr
}

type resolver struct {
	syntax.Text
	root        *value
	substitutes bool
	arena       tree.Arena[tree.Node]
	values      tree.Arena[value]
	budget      int
	chain       int // substitutions in progress
}

const maxChain = 2000

func resolve(text syntax.Text, root *expr, substitutes bool) (*tree.Node, error) {
	r := resolver{Text: text, substitutes: substitutes, budget: tree.Budget(len(text))}
	var err error
	if r.root, err = r.evaluate(root); err != nil {
		return nil, err
	}
	return r.expand(r.root, root, 0)
}

// spend charges work that the length of the text does not bound.
func (r *resolver) spend(amount int, e *expr) error {
	if r.budget -= amount; r.budget < 0 {
		return r.Overrun(tree.TooLarge, e.start)
	}
	return nil
}

// expand builds the whole tree of v, which e evaluated to.
func (r *resolver) expand(v *value, e *expr, depth int) (*tree.Node, error) {
	switch {
	case v.expanding:
		return nil, r.Errorf(e.start, "this substitution is inside the value that it refers to; remove the cycle")
	case depth > tree.MaxDepth:
		return nil, r.Overrun(tree.TooDeep, e.start)
	}
	n := r.arena.New(tree.Node{
		Name: e.name, Kind: v.kind, Style: v.style, Text: v.text, Head: e.head, Start: e.start, End: e.end,
	})
	n.Alias = e.form == substitution
	n.Isolated = !r.substitutes && e.form == literal && e.style != tree.Block
	if v.node != nil {
		n.Children = v.node.Children
		return n, nil
	}
	v.expanding = true
	err := r.eachChild(v, func(child *value, written *expr) error {
		node, err := r.expand(child, written, depth+1)
		n.Children = append(n.Children, node)
		return err
	})
	v.node, v.expanding = n, false
	return n, err
}

// eachChild visits the children of v that are defined.
func (r *resolver) eachChild(v *value, visit func(*value, *expr) error) error {
	count := len(v.parts)
	if v.kind == tree.Map {
		if err := r.gather(v); err != nil {
			return err
		}
		count = len(v.members)
	}
	for i := range count {
		var child *value
		var written *expr
		var err error
		if v.kind == tree.Map {
			child, written, err = r.settle(&v.members[i])
		} else {
			written = v.parts[i]
			child, err = r.evaluate(written)
		}
		if err == nil && child != nil {
			err = visit(child, written)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gather sorts the fields of a map by name.
func (r *resolver) gather(v *value) error {
	if v.index != nil {
		return nil
	}
	count := 0
	for _, part := range v.parts {
		count += len(part.children)
	}
	v.index, v.members = make(map[string]int, count), make([]member, 0, count)
	for _, part := range v.parts {
		for i, field := range part.children {
			if at, ok := v.index[field.name]; ok {
				v.members[at].definitions = append(v.members[at].definitions, field)
			} else {
				v.index[field.name] = len(v.members)
				v.members = append(v.members, member{definitions: part.children[i : i+1 : i+1]})
			}
		}
	}
	const perField = 8
	return r.spend(perField*count, v.parts[len(v.parts)-1])
}

// settle merges the definitions of a member, and returns the last that counts.
// Objects merge; any other value hides what came before it, which is then never
// evaluated. A definition that refers to its own key sees only the earlier ones.
func (r *resolver) settle(m *member) (*value, *expr, error) {
	if m.settled != nil {
		return m.settled, m.winner, nil
	}
	var found []*value
	var winner *expr
	final := true
	for _, definition := range slices.Backward(m.definitions) {
		if err := r.spend(1, definition); err != nil {
			return nil, nil, err
		}
		if definition.busy {
			found, winner, final = nil, nil, false
			continue
		}
		v, err := r.evaluate(definition)
		if err != nil {
			return nil, nil, err
		}
		if v == nil {
			continue
		}
		if winner == nil {
			winner = definition
		}
		if v.kind == tree.Map || len(found) == 0 {
			found = append(found, v)
		}
		if v.kind != tree.Map {
			break
		}
	}
	slices.Reverse(found)
	v, err := r.join(found, winner)
	if final {
		m.settled, m.winner = v, winner
	}
	return v, winner, err
}

func (r *resolver) evaluate(e *expr) (v *value, err error) {
	if e.result != nil {
		return e.result, nil
	}
	switch e.form {
	case literal, gap:
		v = r.values.New(value{kind: e.kind, style: e.style, text: e.text})
	case object, path:
		v = &value{kind: tree.Map, parts: []*expr{e}}
	case array:
		v = &value{kind: tree.List, parts: e.children}
	case substitution:
		e.busy = true
		v, err = r.lookUp(e)
	default:
		e.busy = true
		v, err = r.concatenate(e)
	}
	e.result, e.busy = v, false
	return v, err
}

func (r *resolver) lookUp(e *expr) (v *value, err error) {
	if r.chain++; r.chain > maxChain {
		return nil, r.Errorf(e.start,
			"more than %d substitutions depend on one another; write some of the values out", maxChain)
	}
	defer func() { r.chain-- }()
	v = r.root
	for _, name := range e.target {
		if v, err = r.member(v, name); err != nil {
			return nil, err
		}
	}
	if v == nil && !e.optional {
		return nil, r.Errorf(e.start,
			"this substitution names a key that the document does not define, or that depends on it; "+
				"the environment is never read, so define the key, or put the text in double quotes")
	}
	return v, r.spend(len(e.target), e)
}

func (r *resolver) member(v *value, name string) (*value, error) {
	if v == nil || v.kind != tree.Map {
		return nil, nil
	}
	if err := r.gather(v); err != nil {
		return nil, err
	}
	at, ok := v.index[name]
	if !ok {
		return nil, nil
	}
	v, _, err := r.settle(&v.members[at])
	return v, err
}

func (r *resolver) concatenate(e *expr) (*value, error) {
	var all, solid []*value
	for _, piece := range e.children {
		v, err := r.evaluate(piece)
		if err != nil {
			return nil, err
		}
		if v == nil {
			continue
		}
		all = append(all, v)
		if piece.form == gap {
			continue
		}
		solid = append(solid, v)
		if err := checkJoin(r.Text, max(solid[0].kind, tree.String), max(v.kind, tree.String), piece); err != nil {
			return nil, err
		}
	}
	if len(solid) > 0 && solid[0].kind >= tree.List {
		return r.join(solid, e)
	}
	return r.join(all, e)
}

// join makes one value of several maps, several lists or several scalars.
func (r *resolver) join(values []*value, e *expr) (*value, error) {
	switch len(values) {
	case 0:
		return nil, nil
	case 1:
		return values[0], nil
	}
	joined := &value{kind: max(values[0].kind, tree.String)}
	var text strings.Builder
	for _, v := range values {
		if err := r.spend(len(v.text)+len(v.parts), e); err != nil {
			return nil, err
		}
		text.WriteString(v.text)
		joined.parts = append(joined.parts, v.parts...)
	}
	joined.text = text.String()
	if joined.kind == tree.Map && r.substitutes {
		joined.parts = withoutRepeats(joined.parts)
	}
	return joined, nil
}

// withoutRepeats keeps the last of each object. A key that extends itself
// would otherwise double its parts with every definition.
func withoutRepeats(parts []*expr) []*expr {
	left := make(map[*expr]int, len(parts))
	for _, part := range parts {
		left[part]++
	}
	return slices.DeleteFunc(parts, func(part *expr) bool {
		left[part]--
		return left[part] > 0
	})
}
