package core_test

import (
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
)

func TestANameWorksEverywhereOrIsRefused(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	accepted := []core.DocID{{Namespace: "app", DataID: "config_version"}}
	for _, name := range []string{"eu.west", "pre-prod", "a:b", "Prod", "prod", "a", "a_b", "北京", "हिन्दी", "\u00e9", strings.Repeat("n", core.MaxNameSize)} {
		accepted = append(accepted, core.DocID{Namespace: name, DataID: name}, core.DocID{Namespace: name, DataID: "x"})
	}
	text := func(doc core.DocID) string { return "# " + doc.String() }
	for _, doc := range accepted {
		equal(t, must(core.ParseDocID(doc.String())), doc)
		must(s.Commit(ctx, write(put(doc, text(doc)))))
	}
	wantErr(t, s.reopen(), nil)
	restored := replica(t, ristretto.Provider, core.Limits{})
	wantErr(t, restored.restore(s.snapshot()), nil)
	for _, doc := range accepted {
		equal(t, []string{s.document(doc).Text, restored.document(doc).Text}, []string{text(doc), text(doc)})
	}

	refused := []core.DocID{{Namespace: "config_version", DataID: "x"}}
	for _, name := range []string{
		"", "a%2Fb", "a,b", "..", ".head", "a.", "a/b", "a b", "a\x00b", "*", "a~b", "\xff", "e\u0301", "\u0301a", strings.Repeat("n", core.MaxNameSize+1),
	} {
		refused = append(refused, core.DocID{Namespace: name, DataID: "x"}, core.DocID{Namespace: "x", DataID: name})
	}
	for _, doc := range refused {
		wantErr(t, failure(s.Commit(ctx, write(put(doc, "")))), core.ErrInvalid)
	}
}

func TestParseSelector(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]error{
		"a/b": nil, "a/*": nil, "a": core.ErrInvalid, "*/*": core.ErrInvalid, "a/b*": core.ErrInvalid, "a/b/c": core.ErrInvalid, "config_version/*": core.ErrInvalid,
	} {
		wantErr(t, failure(core.ParseSelector(text)), want)
	}
	wantErr(t, failure(core.ParseDocID("a/*")), core.ErrInvalid)
}
