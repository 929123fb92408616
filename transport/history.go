package transport

import (
	"cmp"
	"fmt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
)

func (s *Server) history(r request) error {
	versions, err := s.center.History(r.ctx(), r.caller, r.docID())
	if err != nil {
		return err
	}
	return r.replyJSON(map[string]any{"versions": versions})
}

func (s *Server) blame(r request) error {
	origins, err := s.center.Blame(r.ctx(), r.caller, r.docID(), r.query.Get("key"))
	if err != nil {
		return err
	}
	return r.replyJSON(map[string]any{"keys": origins})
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
}

// diff compares ?from= with ?to=. With ?with=, the second version is of that other document.
func (s *Server) diff(r request) (err error) {
	from, to := &center.Ref{ID: r.docID()}, center.Ref{ID: r.docID()}
	if from.Version, err = r.positive("from"); err != nil {
		return err
	}
	if to.Version, err = r.positive("to"); err != nil {
		return err
	}
	if r.query.Has("with") {
		if to.ID, err = core.ParseDocID(r.query.Get("with")); err != nil {
			return err
		}
	} else if from.Version == 0 {
		from = nil
	}
	diff, err := s.center.Diff(r.ctx(), r.caller, from, to)
	if err != nil {
		return err
	}
	keys := make([]keyChange, len(diff.Keys))
	for i, change := range diff.Keys {
		keys[i] = keyChange{Key: change.Key, Kind: change.Kind}
		if change.Kind != format.Added {
			keys[i].Old = &change.Old
		}
		if change.Kind != format.Removed {
			keys[i].New = &change.New
		}
	}
	return r.replyJSON(map[string]any{"from": versionOf(diff.From), "to": versionOf(diff.To), "text": diff.Text, "keys": keys})
}

func (s *Server) rollback(r request) error {
	version, err := r.positive("version")
	if err == nil && version == 0 {
		err = core.Errorf(core.ErrInvalid, "say which version to roll back to, with ?version=")
	}
	if err != nil {
		return err
	}
	return s.copy(r, version, core.Op{ID: r.docID()}, fmt.Sprintf("Roll back to version %d", version))
}

// clone only creates its target, unless the request has a condition of its own.
func (s *Server) clone(r request) error {
	version, err := r.positive("version")
	if err != nil {
		return err
	}
	if !r.query.Has("to") {
		return core.Errorf(core.ErrInvalid, "say where the clone goes, with ?to=NAMESPACE/DATAID")
	}
	target, err := core.ParseDocID(r.query.Get("to"))
	if err != nil {
		return err
	}
	return s.copy(r, version, core.Op{ID: target, If: core.IfVersion(0)}, "Clone "+r.docID().String())
}

func (s *Server) copy(r request, version uint64, target core.Op, message string) error {
	condition, err := r.condition()
	if err != nil {
		return err
	}
	if len(condition.Match)+len(condition.NoneMatch) > 0 {
		target.If = condition
	}
	if err := s.center.Linearize(r.ctx()); err != nil {
		return err
	}
	change := r.change(target)
	change.Message = cmp.Or(change.Message, message)
	return r.replyWritten(s.center.Copy(r.ctx(), r.caller, center.Ref{ID: r.docID(), Version: version}, change))
}
