// Package view finds the documents of a merged view and merges them. A view is a list of profiles, such as
// shop/base,prod, in which later profiles override earlier ones. This package checks no access rights.
//
// Name a view with [Parse], and read it with [Resolver.Resolve].
package view

import (
	"path"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

const maxProfiles = 32

// profileSuffixes are tried in order to find a profile's document.
var profileSuffixes = [...]string{"", ".yaml", ".yml", ".json", ".properties", ".conf", ".toml", ".env"}

// springSuffixes are those that Spring Boot loads side by side, from the lowest precedence to the highest.
var springSuffixes = [...]string{".yaml", ".yml", ".properties"}

// Spec names a merged view. Later profiles override earlier ones.
type Spec struct {
	// Name is NAMESPACE/PROFILE,PROFILE.
	Name string
	// Profiles have the profile's name as their DataID.
	Profiles []core.DocID
	// Sparse finds documents as Spring does: a profile may have none, or one in each of Spring's formats.
	// A sparse view is not merged here. Its reader needs a role on the documents that exist,
	// and a role on something in each of Namespaces.
	Sparse     bool
	Namespaces []string
	// BlanksDelete makes a key with an empty value delete the key from the view, as null does.
	BlanksDelete bool
}

// Parse reads NAMESPACE/PROFILE,PROFILE.
func Parse(name string) (Spec, error) {
	namespace, profiles, found := strings.Cut(name, "/")
	if !found {
		return Spec{}, core.Errorf(core.ErrInvalid,
			"%.300q does not name a view: write NAMESPACE/PROFILE,PROFILE", name)
	}
	return NewSpec(namespace, profiles)
}

// NewSpec takes a comma-separated list of profiles. The profile other~base comes from the namespace other.
func NewSpec(namespace, profiles string) (Spec, error) {
	if err := core.CheckNamespace(namespace); err != nil {
		return Spec{}, err
	}
	count := strings.Count(profiles, ",") + 1
	if count > maxProfiles {
		return Spec{}, core.Errorf(core.ErrInvalid, "a view has at most %d profiles", maxProfiles)
	}
	spec := Spec{Name: namespace + "/" + profiles, Profiles: make([]core.DocID, 0, count)}
	for profile := range strings.SplitSeq(profiles, ",") {
		id := core.DocID{Namespace: namespace, DataID: strings.TrimSpace(profile)}
		if other, bare, elsewhere := strings.Cut(id.DataID, "~"); elsewhere {
			id = core.DocID{Namespace: other, DataID: bare}
		}
		if strings.Contains(id.DataID, "/") {
			return Spec{}, core.Errorf(core.ErrInvalid, "the profile %.300q has a slash; "+
				"write NAMESPACE/base,prod, and other~base for another namespace's", profile)
		}
		if err := core.CheckNamespace(id.Namespace); err != nil {
			return Spec{}, err
		}
		if err := core.CheckName("profile", id.DataID); err != nil {
			return Spec{}, err
		}
		spec.Profiles = append(spec.Profiles, id)
	}
	return spec, nil
}

// AskedProfiles returns the profiles' names. They select the conditional parts of documents.
func (s Spec) AskedProfiles() (asked []string) {
	for _, profile := range s.Profiles {
		asked = append(asked, profile.DataID)
	}
	return asked
}

// MayInclude reports whether the document is, or could become, part of the view.
func (s Spec) MayInclude(id core.DocID) bool {
	return slices.ContainsFunc(s.Profiles, func(profile core.DocID) bool {
		suffix, found := strings.CutPrefix(id.DataID, profile.DataID)
		return found && id.Namespace == profile.Namespace && slices.Contains(profileSuffixes[:], suffix)
	})
}

// Find calls add with each document of the view, from the lowest precedence to the highest, and returns the
// view's version. Unless the view is sparse, add gets nil for a profile that has no document.
func (s Spec) Find(state core.State, add func(*core.Document)) (version uint64) {
	for _, profile := range s.Profiles {
		first, changed := FirstDocument(state, profile)
		version = max(version, changed)
		if first != nil && !StandsFor(first, profile) {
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
				sibling, changed := state.First(profile, springSuffixes[i:i+1])
				version = max(version, changed)
				if sibling == first || sibling != nil && sibling.Format.HasKeys() {
					add(sibling)
				}
			}
		}
	}
	return version
}

// ProfileOf names the profile that a document is for: shop/prod for shop/prod.yaml.
func ProfileOf(id core.DocID) core.DocID {
	if suffix := path.Ext(id.DataID); slices.Contains(profileSuffixes[:], suffix) {
		id.DataID = strings.TrimSuffix(id.DataID, suffix)
	}
	return id
}

// DocumentNames returns the names that a profile's document may have, in the order in which they are tried.
// Documents with two of these names are called siblings.
func DocumentNames(profile core.DocID) (ids [len(profileSuffixes)]core.DocID) {
	for i, suffix := range profileSuffixes {
		ids[i] = core.DocID{Namespace: profile.Namespace, DataID: profile.DataID + suffix}
	}
	return ids
}

// FirstDocument returns the first of a profile's DocumentNames that exists, or nil,
// and the last version at which that answer changed.
func FirstDocument(state core.State, profile core.DocID) (*core.Document, uint64) {
	return state.First(profile, profileSuffixes[:])
}

// StandsFor reports whether a document with one of the profile's names counts as that profile's.
// A .env document without keys does not, unless the profile names it in full.
func StandsFor(doc *core.Document, profile core.DocID) bool {
	return doc.ID == profile || doc.Format.HasKeys() || !strings.HasSuffix(doc.ID.DataID, ".env")
}

// Dependencies lists every document whose creation, change or deletion could change one of the views.
func Dependencies(specs []Spec) (ids []core.DocID) {
	for _, spec := range specs {
		for _, profile := range spec.Profiles {
			names := DocumentNames(profile)
			ids = append(ids, names[:]...)
		}
	}
	return ids
}
