package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/internal/callerstore"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/internal/schema"
)

// maxSchemaViews bounds, for each namespace, the views with schemas that a write must look through.
const maxSchemaViews = 200

// Schemas attaches JSON Schemas to documents and merged views.
type Schemas struct{ store *callerstore.Store }

// NewSchemas returns the Schemas of a store.
func NewSchemas(store *callerstore.Store) *Schemas { return &Schemas{store} }

// SchemaTarget is what a schema is attached to: the View if that is set, and otherwise the document Doc.
type SchemaTarget struct {
	Doc  core.DocID
	View *view.Spec
}

// record names the schema's record. A view has one such name, however the request spelt it.
func (t SchemaTarget) record() core.RecordID {
	if t.View == nil {
		return recordOf(schemaRecords, t.Doc)
	}
	home, _, _ := strings.Cut(t.View.Name, "/")
	var profiles []string
	for _, profile := range t.View.Profiles {
		profiles = append(profiles, strings.TrimPrefix(profile.Namespace+"~"+profile.DataID, home+"~"))
	}
	return core.RecordID{Kind: viewSchemaRecords, Name: home + "/" + strings.Join(profiles, ",")}
}

func (t SchemaTarget) namespaces() (names []string) {
	if t.View != nil {
		for _, profile := range t.View.Profiles {
			names = append(names, profile.Namespace)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// require checks the caller's role on the target. For a view, the role must cover each of its namespaces in full,
// because any document there may become part of the view.
func (t SchemaTarget) require(caller *access.Caller, role access.Role) error {
	if t.View == nil {
		return requireRole(caller, role, t.Doc)
	}
	for _, namespace := range t.namespaces() {
		if err := caller.Require(role, callerstore.WholeNamespace(namespace)); err != nil {
			return err
		}
	}
	return nil
}

// requireRole checks a document's name, and then the caller's role on it.
func requireRole(caller *access.Caller, role access.Role, id core.DocID) error {
	if err := id.Check(); err != nil {
		return err
	}
	return caller.Require(role, id)
}

func mayReadViewSchema(caller *access.Caller, spec view.Spec) bool {
	return SchemaTarget{View: &spec}.require(caller, access.Reader) == nil
}

// Get returns a schema's text and version.
func (s *Schemas) Get(caller *access.Caller, target SchemaTarget) (record *core.Record, err error) {
	if err := target.require(caller, access.Reader); err != nil {
		return nil, err
	}
	var covering []string
	s.store.Read(func(state core.State) {
		record = state.Record(target.record())
		if record != nil || target.View != nil {
			return
		}
		for _, spec := range indexedViews(state.Record(viewIndex(target.Doc.Namespace))) {
			if spec.MayInclude(target.Doc) && mayReadViewSchema(caller, spec) {
				covering = append(covering, "the view "+spec.Name)
			}
		}
	})
	switch {
	case covering != nil:
		return nil, core.Errorf(core.ErrNotFound,
			"%s has no schema of its own, but writes to it must satisfy that of %s",
			target.Doc, strings.Join(covering, " and of "))
	case record == nil:
		return nil, errNoSchema(target)
	}
	return record, nil
}

func errNoSchema(target SchemaTarget) error {
	return core.Errorf(core.ErrNotFound, "%s has no schema", target.record().Name)
}

// SchemaInfo names a schema by its Document or its View.
type SchemaInfo struct {
	Document string `json:"document,omitempty"`
	View     string `json:"view,omitempty"`
	Version  uint64 `json:"version"`
}

// List returns the schemas that the caller may read.
func (s *Schemas) List(caller *access.Caller) []SchemaInfo {
	listed := []SchemaInfo{}
	s.store.Read(func(state core.State) {
		for name, record := range state.Records(schemaRecords) {
			if id, _ := core.ParseDocID(name); caller.May(access.Reader, id) {
				listed = append(listed, SchemaInfo{Document: name, Version: record.Version})
			}
		}
		for name, record := range state.Records(viewSchemaRecords) {
			if spec, _ := view.Parse(name); mayReadViewSchema(caller, spec) {
				listed = append(listed, SchemaInfo{View: name, Version: record.Version})
			}
		}
	})
	slices.SortFunc(listed, func(a, b SchemaInfo) int { return cmp.Compare(a.Document+a.View, b.Document+b.View) })
	return listed
}

// Set attaches a schema, unless the current content fails it. A nil text removes the schema.
// The condition is on the schema's own version.
func (s *Schemas) Set(
	ctx context.Context, request access.Request, target SchemaTarget, condition core.Condition, text *string,
) (core.Result, error) {
	if err := target.require(request.Caller, access.Admin); err != nil {
		return core.Result{}, err
	}
	op := core.RecordOp{ID: target.record(), Delete: true}
	event := access.Event{Action: "schema.remove", Target: op.ID.Name}
	var warnings []string
	if text != nil {
		rules, err := schema.Compile(*text)
		if err != nil {
			return core.Result{}, err
		}
		warnings = rules.Warnings()
		if err := s.store.RefuseProfile(request.Caller, target.Doc); err != nil {
			return core.Result{}, err
		}
		op.Value, op.Delete, op.Content, event.Action = []byte(*text), false, true, "schema.set"
	}
	plan := func(state core.State, caller *access.Caller) (access.Event, []core.RecordOp, error) {
		if err := s.requireSetter(state, caller, target); err != nil {
			return event, nil, err
		}
		if err := checkSchemaVersion(state, target, op, condition); err != nil {
			return event, nil, err
		}
		records, err := reindex(state, target, op)
		return event, append(records, op), err
	}
	identity := []string{event.Action, op.ID.Kind, op.ID.Name, string(op.Value), fmt.Sprint(condition)}
	result, err := s.store.Authority.Change(ctx, request, identity, plan)
	if text != nil && target.View == nil && s.store.Unchecked(target.Doc).Deleted {
		warnings = append(warnings, fmt.Sprintf("there is no document %s yet; the schema waits for it", target.Doc))
	}
	result.Warnings = warnings
	return result, s.store.Redact(request.Caller, err)
}

// requireSetter takes an admin who may also read the target,
// because whether a schema is accepted reveals something of the content.
func (s *Schemas) requireSetter(state core.State, caller *access.Caller, target SchemaTarget) error {
	if err := target.require(caller, access.Admin); err != nil {
		return err
	}
	if target.View != nil {
		return s.store.RequireView(state, caller, s.store.Views.Resolve(state, *target.View, nil))
	}
	return s.store.Authority.RequireRead(state, caller, state.Document(target.Doc), target.Doc)
}

func checkSchemaVersion(state core.State, target SchemaTarget, op core.RecordOp, condition core.Condition) error {
	switch version := cmp.Or(state.Record(op.ID), &core.Record{}).Version; {
	case version == 0 && !condition.Holds(false, 0):
		return core.Errorf(core.ErrVersionMismatch,
			"%s has no schema, so it is not at the version that the request expects", op.ID.Name)
	case version != 0 && !condition.Holds(true, version):
		return core.Errorf(core.ErrVersionMismatch,
			"the schema of %s is at version %d, which is not what the request expects; read it again first",
			op.ID.Name, version)
	case op.Delete && version == 0:
		return errNoSchema(target)
	}
	return nil
}

// reindex adds a view to the index of each of its namespaces, or removes it from them.
func reindex(state core.State, target SchemaTarget, change core.RecordOp) (records []core.RecordOp, err error) {
	for _, namespace := range target.namespaces() {
		var names []string
		for _, spec := range indexedViews(state.Record(viewIndex(namespace))) {
			if spec.Name != change.ID.Name {
				names = append(names, spec.Name)
			}
		}
		if !change.Delete {
			names = append(names, change.ID.Name)
		}
		if len(names) > maxSchemaViews {
			return nil, core.Errorf(core.ErrRefused,
				"%d views with schemas already draw on %s, which is the limit", maxSchemaViews, namespace)
		}
		records = append(records, putViewIndex(namespace, names))
	}
	return records, nil
}
