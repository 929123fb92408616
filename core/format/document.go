package format

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Document is a parsed text. It is immutable, and safe for concurrent use.
type Document struct {
	format Format
	text   string
	body   syntax.Text // text without its byte-order mark; offsets count from here
	lint   linter
	parts  []part
	// newSyntax is set if the previous release could not read the text.
	newSyntax bool
	tagged    bool // some value has a tag
	spare     int  // what is left of the budget for the flat view

	// editor is nil after an edit in place, which leaves the offsets in parts behind.
	editor syntax.Editor

	flatOnce sync.Once
	flatView *flatView

	partsOnce sync.Once
	partViews []*flatView
}

// flatView is the leaves that stand in a document when no profile is asked for.
type flatView struct {
	leaves []tree.Leaf
	index  map[string]int

	// shifts is how far edits in place have moved each leaf; nil if there were none.
	shifts []int
}

// Entry is a flat key and its value.
type Entry struct{ Key, Value string }

// Check gives the verdict and the warnings of Parse.
func Check(f Format, text string) (warnings []string, err error) {
	d, err := Parse(f, text)
	if err != nil {
		return nil, err
	}
	return d.lint.warnings, nil
}

// Parse reads text, which must be UTF-8. Every error is an *Error.
func Parse(f Format, text string) (*Document, error) {
	d := &Document{format: f, text: text, body: syntax.Text(strings.TrimPrefix(text, "\ufeff"))}
	d.lint = linter{format: f, body: d.body}
	if err := checkUTF8(string(d.body)); err != nil {
		return nil, err
	}
	if at := conflictAt(string(d.body)); at >= 0 {
		d.lint.warnAt(at, conflictProblem)
	}
	switch f {
	case Text:
		return d, nil
	case Binary:
		if _, err := f.Content(text); err != nil {
			return nil, err
		}
		d.newSyntax = true
		return d, nil
	}
	dialect := dialects[f]
	if dialect == nil {
		return nil, unknownFormat(string(f))
	}
	if at := strings.IndexByte(string(d.body), 0); at >= 0 {
		return nil, d.body.Errorf(at,
			"the text has a zero byte, as UTF-16 without a byte-order mark does; %s", CharsetCure)
	}
	parsed, err := dialect.Parse(string(d.body))
	if err != nil {
		return nil, err
	}
	roots := parsed.Roots
	d.editor, d.newSyntax = parsed.Editor, parsed.NewSyntax
	meter := tree.Meter{Budget: tree.Budget(len(d.body))}
	for _, root := range roots {
		if overrun, at := meter.Measure(root); overrun != tree.WithinLimits {
			return nil, d.body.Overrun(overrun, at)
		}
	}
	d.spare = meter.Budget
	d.tagged = d.newSyntax && slices.ContainsFunc(roots, tree.HasTags)
	for _, remark := range parsed.Remarks {
		if remark.Refused {
			d.lint.refuseAt(remark.At, remark.Problem)
		} else {
			d.lint.warnAt(remark.At, remark.Problem)
		}
	}
	d.lint.warnOfCiphers(roots)
	if err := d.lint.checkSpaces(roots); err != nil {
		return nil, err
	}
	if err := d.readParts(roots); err != nil {
		return nil, err
	}
	// Only these can have a key twice. The others are flattened when first read.
	if meter.Compound || dialect.Flat {
		d.flatOnce.Do(func() { d.flatView = d.flatten(d.lint.warnOfRepeat) })
	}
	return d, nil
}

// Text returns the text as it was written.
func (d *Document) Text() string { return d.text }

// Format returns the format that the text was read in.
func (d *Document) Format() Format { return d.format }

// Warnings lists what is legal in the text but probably a mistake.
func (d *Document) Warnings() []string { return slices.Clone(d.lint.warnings) }

// WarningsSince lists the warnings that an earlier version did not have, on whichever line.
func (d *Document) WarningsSince(earlier *Document) []string {
	return slices.DeleteFunc(d.Warnings(), func(warning string) bool {
		return slices.ContainsFunc(earlier.lint.warnings, func(old string) bool {
			return lineNumber.ReplaceAllString(old, "") == lineNumber.ReplaceAllString(warning, "")
		})
	})
}

var lineNumber = regexp.MustCompile(`line \d+`)

// UsesNewSyntax reports whether the previous release would fail to read the document.
func (d *Document) UsesNewSyntax() bool { return d.newSyntax }

// Entries lists every scalar under its flat key, each key once, in the order of
// the text. Null is the empty string. An empty list or map has no entry. The parts
// without a condition are merged, and the others left out: PartEntries has them all.
func (d *Document) Entries() []Entry { return entriesOf(d.flat().leaves) }

func entriesOf(leaves []tree.Leaf) []Entry {
	entries := make([]Entry, 0, len(leaves))
	for _, leaf := range leaves {
		if leaf.Node != nil && leaf.Node.IsScalar() {
			entries = append(entries, Entry{leaf.Key, leaf.Node.Value()})
		}
	}
	return entries
}

// Get returns the value that Entries has for key.
func (d *Document) Get(key string) (string, bool) { return d.flat().get(key) }

func (v *flatView) get(key string) (string, bool) {
	if n := v.find(key); n != nil && n.IsScalar() {
		return n.Value(), true
	}
	return "", false
}

func (v *flatView) find(key string) *tree.Node {
	if i, ok := v.index[key]; ok {
		return v.leaves[i].Node
	}
	return nil
}

func (d *Document) flat() *flatView {
	d.flatOnce.Do(func() { d.flatView = d.flatten(ignoreRepeat) })
	return d.flatView
}

func ignoreRepeat(string, *tree.Node, *tree.Node) {}

// repeatFunc hears of each key that one part has twice.
type repeatFunc func(key string, first, second *tree.Node)

func (d *Document) flatten(onRepeat repeatFunc) *flatView {
	layers := d.layers(always)
	if len(layers) == 1 {
		return newFlatView(layers[0], onRepeat)
	}
	for _, layer := range layers {
		newFlatView(layer, onRepeat)
	}
	v := &flatView{leaves: tree.Overlay(layers).Leaves, index: make(map[string]int)}
	for i, leaf := range v.leaves {
		v.index[leaf.Key] = i
	}
	return v
}

func newFlatView(layer tree.Layer, onRepeat repeatFunc) *flatView {
	v := &flatView{leaves: make([]tree.Leaf, 0, len(layer.Leaves)), index: make(map[string]int, len(layer.Leaves))}
	for _, place := range layer.Leaves {
		if i, ok := v.index[place.Key]; ok {
			onRepeat(place.Key, v.leaves[i].Node, place.Node)
			v.leaves[i].Node = place.Node
			continue
		}
		leaf := tree.Leaf{Key: place.Key, Node: place.Node, Spelling: place.Parent}
		if layer.Flat {
			leaf.Spelling = nil
		}
		v.index[place.Key] = len(v.leaves)
		v.leaves = append(v.leaves, leaf)
	}
	return v
}
