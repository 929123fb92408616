package center

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/presence"
)

const (
	maxProfiles = 32
	// viewCacheText bounds the text whose merged tree is kept. A tree takes about ten times as much.
	viewCacheText = 4 << 20
)

// profileSuffixes are tried in order to find a profile's document.
var profileSuffixes = [...]string{"", ".yaml", ".yml", ".json", ".properties", ".conf", ".toml", ".env"}

// springSuffixes are those that Spring Boot loads side by side, from the weakest to the strongest.
var springSuffixes = [...]string{".yaml", ".yml", ".properties"}

// ViewSpec names a merged view: profiles, of which the later wins.
type ViewSpec struct {
	// Name is NAMESPACE/PROFILE,PROFILE.
	Name string
	// Profiles have the profile's name as their DataID.
	Profiles []core.DocID
	// Sparse finds documents as Spring does: a profile may have none, or one in each of Spring's formats. Such a view
	// is not merged here. The caller needs a role on the documents that exist, and some in each of Namespaces.
	Sparse     bool
	Namespaces []string
	// BlanksDelete makes a key with nothing after it delete, as null does.
	BlanksDelete bool
}

// AskedProfiles are the names that pick the parts of documents.
func (s ViewSpec) AskedProfiles() (asked []string) {
	for _, profile := range s.Profiles {
		asked = append(asked, profile.DataID)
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
	// Documents has one for each profile, or nil if that profile has none. A sparse view has just those that exist.
	Documents []*core.Document
	// Candidates are the ids of the rollouts whose candidates are among them.
	Candidates []uint64
	center     *Center
}

// standsFor is false for a .env document without keys, which is no profile's unless it is named in full.
func standsFor(doc *core.Document, profile core.DocID) bool {
	return doc.ID == profile || doc.Format.HasKeys() || !strings.HasSuffix(doc.ID.DataID, ".env")
}

// find calls add with each document of the view, from the weakest to the strongest, and returns the view's version.
func (s ViewSpec) find(v core.View, add func(*core.Document)) (version uint64) {
	for _, profile := range s.Profiles {
		first, found := v.First(profile, profileSuffixes[:])
		if version = max(version, found); first != nil && !standsFor(first, profile) {
			first = nil
		}
		switch {
		case !s.Sparse:
			add(first)
		case first == nil || first.Format == format.Dotenv:
		case !slices.Contains(springSuffixes[:], first.ID.DataID[len(profile.DataID):]):
			add(first)
		default:
			for i := range springSuffixes {
				sibling, found := v.First(profile, springSuffixes[i:i+1])
				if version = max(version, found); sibling == first || sibling != nil && sibling.Format.HasKeys() {
					add(sibling)
				}
			}
		}
	}
	return version
}

func (c *Center) resolve(v core.View, spec ViewSpec, client *presence.Client) *View {
	view := &View{ViewSpec: spec, Documents: make([]*core.Document, 0, len(spec.Profiles)), center: c}
	view.Version = spec.find(v, func(doc *core.Document) {
		if doc = servedTo(v, doc, client); doc != nil && doc.Candidate != 0 {
			view.Candidates = append(view.Candidates, doc.Candidate)
		}
		view.Documents = append(view.Documents, doc)
	})
	return view
}

// readableBy gives one answer for a document that the caller may not read and for one that is not there.
func (view *View) readableBy(v core.View, caller *access.Caller) error {
	authority := view.center.authority
	for i, doc := range view.Documents {
		var profile core.DocID
		if view.Sparse {
			profile = doc.ID
		} else {
			profile = view.Profiles[i]
		}
		if doc != nil {
			if err := authority.RequireRead(v, caller, doc, profile); err != nil {
				return err
			}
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
	*format.Merged
	textSize int
}

func newViewCache() *Cache[merged] {
	return NewCache(viewCacheText, func(m merged) int { return m.textSize })
}

// Merged returns the view's values. A profile must have a document, or pick a part of
// another profile's; if it does neither it is probably misspelt, and the view is core.ErrNotFound.
func (view *View) Merged() (*format.Merged, error) {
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
	return result.Merged, err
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
	result.Merged, inputs, err = merge(view.ViewSpec, view.Documents, view.center.Keys)
	for _, input := range inputs {
		result.textSize += len(input.Document.Text())
	}
	return result, err
}

// merge takes a document, or nil, for each profile.
func merge(spec ViewSpec, docs []*core.Document, parse func(*core.Document) (*format.Document, error)) (*format.Merged, []format.Input, error) {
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
			return nil, nil, core.Errorf(core.ErrNotFound, "there is no profile %s: no document has that name, as it is or with %s",
				profile, strings.Join(profileSuffixes[1:], ", "))
		}
	}
	mergeInputs := format.Merge
	if spec.BlanksDelete {
		mergeInputs = format.MergeBlanksAsNulls
	}
	values, err := mergeInputs(inputs, asked)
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
