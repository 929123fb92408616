package center

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/internal/schema"
)

// The kinds of record that hold schemas.
const (
	schemaRecords     = "schema"      // NAMESPACE/DATAID: the schema's text
	viewSchemaRecords = "view-schema" // a view's name: the same
	viewIndexRecords  = "view-index"  // a namespace: the views with schemas that draw on it, one to a line
)

// maxSchemaViews bounds what a write must look through, in each namespace.
const maxSchemaViews = 200

// SchemaTarget is what a schema is attached to: a document, or else a merged view.
type SchemaTarget struct {
	Doc  core.DocID
	View *ViewSpec
}

// record spells a view in one way, however it was asked for.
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

// require takes a view for all of its namespaces, since any of their documents may come to be part of it.
func (t SchemaTarget) require(caller *access.Caller, role access.Role) (err error) {
	if t.View == nil {
		return cmp.Or(t.Doc.Check(), caller.Require(role, t.Doc))
	}
	for _, namespace := range t.namespaces() {
		err = cmp.Or(err, caller.Require(role, wholeOf(namespace)))
	}
	return err
}

func wholeOf(namespace string) core.DocID {
	return core.DocID{Namespace: namespace, DataID: core.AnyDataID}
}

func schemaViews(index *core.Record) []ViewSpec {
	if index == nil {
		return nil
	}
	return *core.Decoded(index, func(names []byte) *[]ViewSpec {
		var views []ViewSpec
		for _, name := range strings.Fields(string(names)) {
			view, _ := ParseView(name) // it was checked when its schema was set
			views = append(views, view)
		}
		return &views
	})
}

// Schema returns a schema's text and version.
func (c *Center) Schema(caller *access.Caller, target SchemaTarget) (record *core.Record, err error) {
	if err := target.require(caller, access.Reader); err != nil {
		return nil, err
	}
	var covering []string
	c.store.Read(func(v core.View) {
		if record = v.Record(target.record()); record != nil || target.View != nil {
			return
		}
		for _, view := range schemaViews(v.Record(core.RecordID{Kind: viewIndexRecords, Name: target.Doc.Namespace})) {
			if view.drawsOn(target.Doc) && (SchemaTarget{View: &view}).require(caller, access.Reader) == nil {
				covering = append(covering, "the view "+view.Name)
			}
		}
	})
	switch {
	case covering != nil:
		return nil, core.Errorf(core.ErrNotFound, "%s has no schema of its own, but writes to it must satisfy that of %s", target.Doc, strings.Join(covering, " and of "))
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

// Schemas lists those that the caller may read.
func (c *Center) Schemas(caller *access.Caller) []SchemaInfo {
	listed := []SchemaInfo{}
	c.store.Read(func(v core.View) {
		for name, record := range v.Records(schemaRecords) {
			if id, _ := core.ParseDocID(name); caller.May(access.Reader, id) {
				listed = append(listed, SchemaInfo{Document: name, Version: record.Version})
			}
		}
		for name, record := range v.Records(viewSchemaRecords) {
			if view, _ := ParseView(name); (SchemaTarget{View: &view}).require(caller, access.Reader) == nil {
				listed = append(listed, SchemaInfo{View: name, Version: record.Version})
			}
		}
	})
	slices.SortFunc(listed, func(a, b SchemaInfo) int { return cmp.Compare(a.Document+a.View, b.Document+b.View) })
	return listed
}

// SetSchema attaches a schema, unless today's content fails it, and removes one if text is nil.
// The condition is on the schema's own version.
func (c *Center) SetSchema(ctx context.Context, request access.Request, target SchemaTarget, condition core.Condition, text *string) (core.Result, error) {
	if err := target.require(request.Caller, access.Admin); err != nil {
		return core.Result{}, err
	}
	op, event := core.RecordOp{ID: target.record(), Delete: true}, access.Event{Action: "schema.remove", Target: target.record().Name}
	var warnings []string
	if text != nil {
		rules, err := schema.Compile(*text)
		if err != nil {
			return core.Result{}, err
		}
		warnings = rules.Warnings()
		if err := c.refuseProfile(request.Caller, target.Doc); err != nil {
			return core.Result{}, err
		}
		op.Value, op.Delete, op.Content, event.Action = []byte(*text), false, true, "schema.set"
	}
	result, err := c.authority.Change(ctx, request, []string{event.Action, op.ID.Kind, op.ID.Name, string(op.Value), fmt.Sprint(condition)},
		func(v core.View, caller *access.Caller) (access.Event, []core.RecordOp, error) {
			records, err := reindex(v, target, op)
			switch version := cmp.Or(v.Record(op.ID), &core.Record{}).Version; {
			case version == 0 && !condition.Holds(false, 0):
				err = core.Errorf(core.ErrVersionMismatch, "%s has no schema, so it is not at the version that the request expects", op.ID.Name)
			case version != 0 && !condition.Holds(true, version):
				err = core.Errorf(core.ErrVersionMismatch, "the schema of %s is at version %d, which is not what the request expects; read it again first", op.ID.Name, version)
			case op.Delete && version == 0:
				err = errNoSchema(target)
			}
			// Whether a schema is accepted tells something of the content.
			return event, append(records, op), cmp.Or(target.require(caller, access.Admin), c.requireTarget(v, caller, target), err)
		})
	if text != nil && target.View == nil && c.current(target.Doc).Deleted {
		warnings = append(warnings, fmt.Sprintf("there is no document %s yet; the schema waits for it", target.Doc))
	}
	result.Warnings = warnings
	return result, c.withhold(request.Caller, err)
}

func (c *Center) requireTarget(v core.View, caller *access.Caller, target SchemaTarget) error {
	if target.View != nil {
		return c.resolve(v, *target.View, nil).readableBy(v, caller)
	}
	return c.authority.RequireRead(v, caller, v.Document(target.Doc), target.Doc)
}

func reindex(v core.View, target SchemaTarget, change core.RecordOp) (records []core.RecordOp, err error) {
	for _, namespace := range target.namespaces() {
		id := core.RecordID{Kind: viewIndexRecords, Name: namespace}
		var names []string
		for _, view := range schemaViews(v.Record(id)) {
			if view.Name != change.ID.Name {
				names = append(names, view.Name)
			}
		}
		if !change.Delete {
			names = append(names, change.ID.Name)
		}
		if len(names) > maxSchemaViews {
			return nil, core.Errorf(core.ErrRefused, "%d views with schemas already draw on %s, which is the limit", maxSchemaViews, namespace)
		}
		records = append(records, core.RecordOp{ID: id, Value: []byte(strings.Join(names, "\n")), Delete: len(names) == 0})
	}
	return records, nil
}
