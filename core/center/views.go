package center

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/core/presence"
)

const (
	maxProfiles = 32
	// viewCacheText bounds the text whose merged tree is kept. A tree takes about ten times as much.
	viewCacheText = 4 << 20
)

// profileSuffixes are tried in order to find a profile's document.
var profileSuffixes = [...]string{"", ".yaml", ".yml", ".json", ".properties", ".conf", ".toml"}

// ViewSpec names a merged view: profiles, of which the later wins.
type ViewSpec struct {
	// Name is NAMESPACE/PROFILE,PROFILE.
	Name string
	// Profiles have the profile's name as their DataID.
	Profiles []core.DocID
	// Sparse lets profiles be missing. The caller needs a role on those that exist, and some in each of Namespaces.
	Sparse     bool
	Namespaces []string
	// Asked, if set, replaces the profiles' names in picking the parts of YAML documents.
	Asked []string
}

// AskedProfiles are the names that pick the parts of YAML documents.
func (s ViewSpec) AskedProfiles() []string {
	asked := s.Asked
	if asked == nil {
		for _, profile := range s.Profiles {
			asked = append(asked, profile.DataID)
		}
	}
	return asked
}

// ParseView reads NAMESPACE/PROFILE,PROFILE.
func ParseView(name string) (ViewSpec, error) {
	namespace, profiles, found := strings.Cut(name, "/")
	if !found {
		return ViewSpec{}, core.Errorf(core.ErrInvalid, "%.300q does not name a view: write NAMESPACE/PROFILE,PROFILE", name)
	}
	return NewView(namespace, profiles)
}

// NewView takes profiles with commas between. A profile other~base comes from the namespace other.
func NewView(namespace, profiles string) (ViewSpec, error) {
	if err := core.CheckNamespace(namespace); err != nil {
		return ViewSpec{}, err
	}
	count := strings.Count(profiles, ",") + 1
	if count > maxProfiles {
		return ViewSpec{}, core.Errorf(core.ErrInvalid, "a view has at most %d profiles", maxProfiles)
	}
	spec := ViewSpec{Name: namespace + "/" + profiles, Profiles: make([]core.DocID, 0, count)}
	for profile := range strings.SplitSeq(profiles, ",") {
		id := core.DocID{Namespace: namespace, DataID: strings.TrimSpace(profile)}
		if other, bare, elsewhere := strings.Cut(id.DataID, "~"); elsewhere {
			id = core.DocID{Namespace: other, DataID: bare}
		}
		if strings.Contains(id.DataID, "/") {
			return ViewSpec{}, core.Errorf(core.ErrInvalid, "the profile %.300q has a slash; write NAMESPACE/base,prod, and other~base for another namespace's", profile)
		}
		if err := cmp.Or(core.CheckNamespace(id.Namespace), core.CheckName("profile", id.DataID)); err != nil {
			return ViewSpec{}, err
		}
		spec.Profiles = append(spec.Profiles, id)
	}
	return spec, nil
}

// spellings are the documents that a profile may turn out to be.
func spellings(profile core.DocID) (ids [len(profileSuffixes)]core.DocID) {
	for i, suffix := range profileSuffixes {
		ids[i] = core.DocID{Namespace: profile.Namespace, DataID: profile.DataID + suffix}
	}
	return ids
}

// mayBe reports whether a document is one of a profile's spellings.
func mayBe(profile, id core.DocID) bool {
	suffix, found := strings.CutPrefix(id.DataID, profile.DataID)
	return found && id.Namespace == profile.Namespace && slices.Contains(profileSuffixes[:], suffix)
}

func (s ViewSpec) drawsOn(id core.DocID) bool {
	return slices.ContainsFunc(s.Profiles, func(profile core.DocID) bool { return mayBe(profile, id) })
}

// View is a merged view at one version.
type View struct {
	ViewSpec
	// Version rises when one of its documents changes, appears or disappears.
	Version uint64
	// Documents has one for each profile, or nil if that profile has none.
	Documents []*core.Document
	// Candidates are the ids of the rollouts whose candidates are among them.
	Candidates []uint64
	center     *Center
}

func (c *Center) resolve(v core.View, spec ViewSpec, client *presence.Client) *View {
	view := &View{ViewSpec: spec, Documents: make([]*core.Document, len(spec.Profiles)), center: c}
	for i, profile := range spec.Profiles {
		doc, version := v.First(profile, profileSuffixes[:])
		if doc = servedTo(v, doc, client); doc != nil && doc.Candidate != 0 {
			view.Candidates = append(view.Candidates, doc.Candidate)
		}
		view.Documents[i], view.Version = doc, max(view.Version, version)
	}
	return view
}

// readableBy gives one answer for a document that the caller may not read and for one that is not there.
func (view *View) readableBy(v core.View, caller *access.Caller) error {
	authority := view.center.authority
	for i, profile := range view.Profiles {
		if doc := view.Documents[i]; doc != nil {
			if err := authority.RequireRead(v, caller, doc, profile); err != nil {
				return err
			}
			continue
		}
		if view.Sparse {
			continue
		}
		possible := spellings(profile)
		// A public document that was deleted may still be seen to be gone.
		knowable := func(id core.DocID) bool {
			return caller.May(access.Reader, id) || authority.MayRead(v, caller, v.Document(id))
		}
		if !slices.ContainsFunc(possible[:], knowable) {
			return caller.Refusal("may not read %s", profile)
		}
	}
	for _, namespace := range view.Namespaces {
		within := func(doc *core.Document) bool { return doc != nil && doc.ID.Namespace == namespace }
		if !caller.Reaches(namespace) && !slices.ContainsFunc(view.Documents, within) {
			return errNoReach(caller, namespace)
		}
	}
	return nil
}

func errNoReach(caller *access.Caller, namespace string) error {
	return caller.Refusal("may not read the namespace %s", namespace)
}

// View finds the documents of a merged view, and fails unless the caller may read them all. It merges nothing yet.
// A nil client takes no part in rollouts.
func (c *Center) View(caller *access.Caller, client *presence.Client, spec ViewSpec) (view *View, err error) {
	c.store.Read(func(v core.View) {
		view = c.resolve(v, spec, client)
		err = view.readableBy(v, caller)
	})
	// Which document of a sparse view was the obstacle would tell what exists.
	if spec.Sparse && errors.Is(err, core.ErrForbidden) {
		err = caller.Refusal("may not read every document of %s", spec.Name)
	}
	return view, err
}

type merged struct {
	*format.View
	textSize int
}

func newViewCache() *Cache[merged] {
	return NewCache(viewCacheText, func(m merged) int { return m.textSize })
}

// Merged returns the view's values. A profile must have a document, or pick a part of
// another profile's; if it does neither it is probably misspelt, and the view is core.ErrNotFound.
func (view *View) Merged() (*format.View, error) {
	// Most views are merged once, for a reply that is itself kept. So a tree is kept only from the view's second use.
	first := false
	result, err := view.center.views.Get(view.Key("used", ""), 0, func() (merged, error) {
		first = true
		return merged{}, nil
	})
	if first {
		result, err = view.merge()
	} else if err == nil {
		result, err = view.center.views.Get(view.Key("tree", ""), view.Version, view.merge)
	}
	return result.View, err
}

// Complete returns the error that Merged would for a missing profile, and merges only if one has no document.
func (view *View) Complete() (err error) {
	if slices.Contains(view.Documents, nil) {
		_, err = view.Merged()
	}
	return err
}

func (view *View) merge() (result merged, err error) {
	var inputs []format.Input
	result.View, inputs, err = merge(view.ViewSpec, view.Documents, view.center.Keys)
	for _, input := range inputs {
		result.textSize += len(input.Document.Text())
	}
	return result, err
}

// merge takes a document, or nil, for each profile.
func merge(spec ViewSpec, docs []*core.Document, parse func(*core.Document) (*format.Document, error)) (*format.View, []format.Input, error) {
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
		heeds := func(input format.Input) bool { return input.Document.Heeds(profile.DataID, asked) }
		if docs[i] == nil && !spec.Sparse && !slices.ContainsFunc(inputs, heeds) {
			return nil, nil, core.Errorf(core.ErrNotFound, "there is no profile %s: no document has that name, as it is or with %s",
				profile, strings.Join(profileSuffixes[1:], ", "))
		}
	}
	values, err := format.Merge(inputs, asked)
	// A view of one document has that document's name, which the error may have given already.
	if err != nil && strings.HasPrefix(err.Error(), spec.Name+" ") {
		return nil, inputs, core.Errorf(core.ErrBadContent, "%v", err)
	}
	return values, inputs, core.ContentError(spec.Name, err)
}

// Lookup returns the value or subtree at a flat key, or the whole view for an empty key.
func (view *View) Lookup(key string) (format.Node, error) {
	values, err := view.Merged()
	if err != nil {
		return format.Node{}, err
	}
	if key == "" {
		return values.Tree(), nil
	}
	node, found := values.Tree().Lookup(key)
	if !found {
		return node, core.Errorf(core.ErrNotFound, "%s has no key %.300q", view.Name, key)
	}
	return node, nil
}
