package center

import "github.com/keelson-config/keelson/core"

// Owner reads merged views for the program that holds a store. It has no callers and no cluster, and no rule binds it.
type Owner struct{ center *Center }

// NewOwner returns an Owner of the store.
func NewOwner(store core.ConfigStoreManager) Owner {
	return Owner{&Center{store: callerStore{store}, views: newViewCache()}}
}

// Subscribe signals when one of the views or documents may have changed. The caller must Close the subscription.
func (o Owner) Subscribe(specs []ViewSpec, ids []core.DocID) *core.Subscription {
	return o.center.store.Subscribe(append(spellingsOf(specs), ids...))
}

// Read returns all of the views and documents at one revision.
func (o Owner) Read(specs []ViewSpec, ids []core.DocID) (views []*View, docs []*core.Document, revision uint64) {
	o.center.store.Read(func(v core.View) {
		revision = v.Revision()
		for _, spec := range specs {
			views = append(views, o.center.resolve(v, spec, nil))
		}
		for _, id := range ids {
			docs = append(docs, v.Document(id))
		}
	})
	return views, docs, revision
}
