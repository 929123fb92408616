package core_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

func TestKeyValues(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	wantErr(t, failure(s.Get(docA, "x")), core.ErrNotFound)
	wantErr(t, failure(s.Delete(ctx, docA, "x")), core.ErrNotFound)
	wantErr(t, failure(s.DeleteAll(ctx, docA)), core.ErrNotFound)
	equal(t, must(s.GetAll(docA)), map[string]string{})

	must(s.Commit(ctx, write(put(docA, "# note\nx = 1\ny = 2\n"))))
	equal(t, must(s.Put(ctx, docA, "x", "北京")), 2)
	equal(t, must(s.Get(docA, "x")), "北京")
	equal(t, must(s.Delete(ctx, docA, "y")), 3)
	equal(t, s.document(docA).Text, "# note\nx = 北京\n")
	wantErr(t, failure(s.Get(docA, "y")), core.ErrNotFound)
	wantErr(t, failure(s.Delete(ctx, docA, "y")), core.ErrNotFound)

	values := map[string]string{"db.host": "h", "db.port": "5432"}
	equal(t, must(s.PutAll(ctx, docA, values)), 4)
	equal(t, must(s.Put(ctx, id("zone/new"), "a.b", "c")), 5)
	wantErr(t, s.reopen(), nil)
	wantErr(t, s.Linearize(ctx), nil)
	equal(t, must(s.GetAll(docA)), values)
	equal(t, s.document(id("zone/new")).Format, format.YAML)
	equal(t, s.GetAllNamespaces(), []string{"app", "zone"})
	equal(t, s.GetAllDataIDs("app"), []string{"a.properties"})

	equal(t, must(s.DeleteAll(ctx, docA)), 6)
	equal(t, s.GetConfigVersion(docA), 6)
	equal(t, s.GetAllNamespaces(), []string{"zone"})
	equal(t, s.Revision(), 6)
}

func TestConcurrentKeyEditsAllSurvive(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	var writers sync.WaitGroup
	for i := range 30 {
		writers.Go(func() { must(s.Put(ctx, docA, fmt.Sprint("k", i), "v")) })
	}
	writers.Wait()
	equal(t, len(must(s.GetAll(docA))), 30)
}

func TestClear(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	s.populate()
	other := id("other/c")
	outcomes := s.commit(write(put(other, "")), core.Write{Clear: true})
	equal(t, outcomes[1].Revision, 5)
	equal(t, s.GetAllNamespaces(), nil)
	equal(t, []uint64{s.GetConfigVersion(docA), s.GetConfigVersion(docB), s.GetConfigVersion(other)}, []uint64{5, 2, 5})
	equal(t, must(s.Clear(ctx)), 6)
	s.Read(func(v core.State) { equal(t, v.Record(core.RecordID{Kind: "user", Name: "ann"}).Version, 3) })
}

func TestViewListsAndPages(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	for _, name := range []string{"b/2", "a/2", "a-b/1", "a/1", "gone/1"} {
		s.do(put(id(name), ""))
	}
	s.do(remove(id("gone/1")))
	names := func(docs []*core.Document) (listed []string) {
		for _, doc := range docs {
			listed = append(listed, doc.ID.String())
		}
		return listed
	}
	s.Read(func(v core.State) {
		equal(t, slices.Collect(v.Namespaces("a")), []string{"a-b", "b"})
		equal(t, names(slices.Collect(v.All(id("a/1")))), []string{"a/2", "a-b/1", "b/2"})
		equal(t, names(slices.Collect(v.Documents("a", ""))), []string{"a/1", "a/2"})
		equal(t, names(v.ChangedSince([]core.DocID{id("gone/*"), id("a/*"), id("a/1"), id("b/2")}, 1)), []string{"a/2", "a/1", "gone/1"})
		doc, version := v.First(id("gone/1"), []string{".yaml", ""})
		equal(t, []any{doc == nil, version}, []any{true, uint64(6)})
	})
}

func TestACancelledWriteIsNotApplied(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	wantErr(t, failure(s.Put(cancelled, docA, "k", "v")), context.Canceled)
	equal(t, s.Revision(), 0)
}

func TestCloseKeepsAndDestroyErasesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	s.populate()
	wantErr(t, os.WriteFile(filepath.Join(s.options.Dir, "notes"), nil, 0o600), nil)
	wantErr(t, s.Close(), nil)
	wantErr(t, failure(s.Put(ctx, docA, "k", "v")), core.ErrUnavailable)
	wantErr(t, s.reopen(), nil)
	s.wantPopulated()
	wantErr(t, s.Reset(ctx), core.ErrInvalid)
	wantErr(t, s.Destroy(), nil)
	equal(t, must(filepath.Glob(filepath.Join(s.options.Dir, "*"))), []string{filepath.Join(s.options.Dir, "notes")})
}
