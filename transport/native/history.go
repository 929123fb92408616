package native

import (
	"cmp"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

func history(r *web.Request) error {
	versions, err := r.Center.History().Versions(r.Ctx(), r.Caller, docID(r))
	if err != nil {
		return err
	}
	return r.ReplyJSON(map[string]any{"versions": versions})
}

func blame(r *web.Request) error {
	origins, err := r.Center.History().Blame(r.Ctx(), r.Caller, docID(r), r.Query.Get("key"))
	if err != nil {
		return err
	}
	return r.ReplyJSON(map[string]any{"keys": origins})
}

type documentVersion struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	Version   uint64 `json:"version"`
}

func versionOf(doc *core.Document) documentVersion {
	return documentVersion{doc.ID.Namespace, doc.ID.DataID, doc.Version}
}

type keyChange struct {
	Key  string            `json:"key"`
	Kind format.ChangeKind `json:"change"`
	Old  *string           `json:"old,omitempty"`
	New  *string           `json:"new,omitempty"`
	format.Part
}

// diff compares ?from= with ?to=. With ?with=, the second version is of that other document.
func diff(r *web.Request) (err error) {
	from, to := &center.Ref{ID: docID(r)}, center.Ref{ID: docID(r)}
	if from.Version, err = r.Positive("from"); err != nil {
		return err
	}
	if to.Version, err = r.Positive("to"); err != nil {
		return err
	}
	if r.Query.Has("with") {
		if to.ID, err = core.ParseDocID(r.Query.Get("with")); err != nil {
			return err
		}
	} else if from.Version == 0 {
		from = nil
	}
	diff, err := r.Center.History().Diff(r.Ctx(), r.Caller, from, to)
	if err != nil {
		return err
	}
	return r.ReplyJSON(map[string]any{
		"from": versionOf(diff.From), "to": versionOf(diff.To), "text": diff.Text, "keys": keyChanges(diff),
	})
}

func keyChanges(diff center.Diff) []keyChange {
	keys := make([]keyChange, len(diff.Keys))
	for i, change := range diff.Keys {
		keys[i] = keyChange{Key: change.Key, Kind: change.Kind, Part: change.Part}
		if change.Kind != format.Added {
			keys[i].Old = &change.Old
		}
		if change.Kind != format.Removed {
			keys[i].New = &change.New
		}
	}
	return keys
}

func rollback(r *web.Request) error {
	version, err := r.Positive("version")
	if err == nil && version == 0 {
		err = core.Errorf(core.ErrInvalid, "say which version to roll back to, with ?version=")
	}
	if err != nil {
		return err
	}
	return publishCopy(r, version, core.Op{ID: docID(r)}, fmt.Sprintf("Roll back to version %d", version))
}

// clone refuses to overwrite its target, unless the request has a condition of its own.
func clone(r *web.Request) error {
	version, err := r.Positive("version")
	if err != nil {
		return err
	}
	if !r.Query.Has("to") {
		return core.Errorf(core.ErrInvalid, "say where the clone goes, with ?to=NAMESPACE/DATAID")
	}
	target, err := core.ParseDocID(r.Query.Get("to"))
	if err != nil {
		return err
	}
	return publishCopy(r, version, core.Op{ID: target, If: core.IfVersion(0)}, "Clone "+docID(r).String())
}

func publishCopy(r *web.Request, version uint64, target core.Op, message string) error {
	condition, err := r.Condition()
	if err != nil {
		return err
	}
	if len(condition.Match)+len(condition.NoneMatch) > 0 {
		target.If = condition
	}
	if err := r.Linearize(); err != nil {
		return err
	}
	change, err := changeOf(r, target)
	if err != nil {
		return err
	}
	change.Message = cmp.Or(change.Message, message)
	return published(r)(r.Center.Copy(r.Ctx(), r.Caller, center.Ref{ID: docID(r), Version: version}, change))
}
