package view

import (
	"slices"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/internal/errkind"
	"github.com/keelson-config/keelson/internal/presence"
)

// cachedText bounds the total size of the texts whose merged trees are cached. A tree is about ten times its text.
const cachedText = 4 << 20

// Substitute returns the document that a client gets in the place of doc, which is usually doc itself.
// It is how a rollout gives canaries its candidate. The document and the client may be nil.
type Substitute func(state core.State, doc *core.Document, client *presence.Client) *core.Document

// Resolver reads views from one store, and caches their merged values. It is safe for concurrent use.
type Resolver struct {
	store      core.Documents
	substitute Substitute
	trees      *cache.Cache[tree]
}

// tree is a cached merge.
type tree struct {
	*format.Merged
	textSize int
}

// NewResolver returns a Resolver. If substitute is nil, every client gets the stored documents.
func NewResolver(store core.Documents, substitute Substitute) *Resolver {
	return &Resolver{store, substitute, cache.New(cachedText, func(t tree) int { return t.textSize })}
}

// Resolve finds a view's documents in the state, as the client gets them. It merges nothing yet.
func (r *Resolver) Resolve(state core.State, spec Spec, client *presence.Client) *View {
	view := &View{Spec: spec, Documents: make([]*core.Document, 0, len(spec.Profiles)), resolver: r}
	view.Version = spec.Find(state, func(doc *core.Document) {
		doc = r.ForClient(state, doc, client)
		if doc != nil && doc.Candidate != 0 {
			view.Candidates = append(view.Candidates, doc.Candidate)
		}
		view.Documents = append(view.Documents, doc)
	})
	return view
}

// ForClient returns one document as the client gets it.
func (r *Resolver) ForClient(state core.State, doc *core.Document, client *presence.Client) *core.Document {
	if r.substitute == nil {
		return doc
	}
	return r.substitute(state, doc, client)
}

// Parse returns a document's parsed form. Only the current version goes through the store's cache,
// so that an old version or a candidate does not evict it.
func (r *Resolver) Parse(doc *core.Document) (*format.Document, error) {
	var current *core.Document
	r.store.Read(func(state core.State) { current = state.Document(doc.ID) })
	if current != doc {
		return doc.Parse()
	}
	return r.store.Parse(doc)
}

// View is a merged view at one version.
type View struct {
	Spec
	// Version rises when one of the view's documents changes, appears or disappears.
	Version uint64
	// Documents has an entry for each profile, which is nil if that profile has no document.
	// A sparse view lists only the documents that exist.
	Documents []*core.Document
	// Candidates are the ids of the rollouts whose candidates are among the Documents.
	Candidates []uint64
	resolver   *Resolver
}

// Key returns the cache key of something that is made from the view.
func (v *View) Key(form, part string) cache.Key {
	subject := v.Name
	if v.BlanksDelete {
		subject += " blanks"
	}
	for _, id := range v.Candidates {
		subject += " " + strconv.FormatUint(id, 10)
	}
	return cache.Key{Subject: subject, Form: form, Part: part}
}

// Merged returns the view's values. Each profile must have a document, or select a part of another profile's
// document. One that does neither is probably misspelt, and the error is core.ErrNotFound.
func (v *View) Merged() (*format.Merged, error) {
	// Most views are merged once, for a reply that is itself cached. So a tree is cached only from the second use.
	first := false
	result, err := v.resolver.trees.Get(v.Key("used", ""), 0, func() (tree, error) {
		first = true
		return tree{}, nil
	})
	if first {
		result, err = v.merge()
	} else if err == nil {
		result, err = v.resolver.trees.Get(v.Key("tree", ""), v.Version, v.merge)
	}
	return result.Merged, err
}

// Complete returns the error that Merged would give for a missing profile.
// It merges only if some profile has no document.
func (v *View) Complete() (err error) {
	if slices.Contains(v.Documents, nil) {
		_, err = v.Merged()
	}
	return err
}

// Lookup returns the value or subtree at a flat key, or the whole view for an empty key.
func (v *View) Lookup(key string) (format.Node, error) {
	values, err := v.Merged()
	if err != nil {
		return format.Node{}, err
	}
	if key == "" {
		return values.Tree(), nil
	}
	node, found := values.Tree().Lookup(key)
	if !found {
		return node, core.Errorf(core.ErrNotFound, "%s has no key %.300q", v.Name, key)
	}
	return node, nil
}

func (v *View) merge() (result tree, err error) {
	var inputs []format.Input
	result.Merged, inputs, err = Merge(v.Spec, v.Documents, v.resolver.Parse)
	for _, input := range inputs {
		result.textSize += len(input.Document.Text())
	}
	return result, err
}

// Parser returns a document's parsed form.
type Parser func(*core.Document) (*format.Document, error)

// Merge merges docs, which has a document or nil for each profile, without any cache.
// It also returns the parsed documents.
func Merge(spec Spec, docs []*core.Document, parse Parser) (*format.Merged, []format.Input, error) {
	var inputs []format.Input
	asked := spec.AskedProfiles()
	for _, doc := range docs {
		if doc == nil {
			continue
		}
		parsed, err := parse(doc)
		if err != nil {
			return nil, nil, err
		}
		inputs = append(inputs, format.Input{Name: doc.ID.String(), Document: parsed})
	}
	for i, profile := range spec.Profiles {
		if docs[i] == nil && !format.Heeds(inputs, profile.DataID, asked) {
			return nil, nil, core.Errorf(core.ErrNotFound,
				"there is no profile %s: no document has that name, as it is or with %s",
				profile, strings.Join(profileSuffixes[1:], ", "))
		}
	}
	mergeInputs := format.Merge
	if spec.BlanksDelete {
		mergeInputs = format.MergeBlanksAsNulls
	}
	values, err := mergeInputs(inputs, asked)
	// A view of one document has that document's name, which the error may start with already.
	if err != nil && strings.HasPrefix(err.Error(), spec.Name+" ") {
		return nil, inputs, core.Errorf(core.ErrBadContent, "%v", err)
	}
	return values, inputs, errkind.ContentError(spec.Name, err)
}
