package center

import "github.com/keelson-config/keelson/core"

// Owner reads merged views for the program that holds a store. It has no callers and no cluster, and no rule binds it.
type Owner struct{ center *Center }

// NewOwner returns an Owner of the store.
func NewOwner(store core.ConfigStoreManager) Owner {
	return Owner{&Center{store: callerStore{store}, views: newViewCache()}}
}

// Subscribe signals when one of the views may have changed. The caller must Close the subscription.
func (o Owner) Subscribe(specs []ViewSpec) *core.Subscription {
	return o.center.store.Subscribe(spellingsOf(specs))
}

// Views returns all of the views at one revision.
func (o Owner) Views(specs []ViewSpec) (views []*View, revision uint64) {
	o.center.store.Read(func(v core.View) {
		revision = v.Revision()
		for _, spec := range specs {
			views = append(views, o.center.resolve(v, spec, nil))
		}
	})
	return views, revision
}
