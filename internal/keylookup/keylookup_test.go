package keylookup_test

import (
	"errors"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/keylookup"
)

func TestAKeyIsFoundOrTheMissIsExplained(t *testing.T) {
	t.Parallel()
	doc := &core.Document{
		ID:     core.DocID{Namespace: "shop", DataID: "app.yaml"},
		Format: format.YAML,
		Text:   "db:\n  host: local\n---\nspring.config.activate.on-profile: prod\npool: 8\n",
	}
	parsed, err := doc.Parse()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		part             int
		key, value, miss string
	}{
		{key: "db.host", value: "local"},
		{part: 2, key: "pool", value: "8"},
		{key: "db", miss: `in shop/app.yaml, "db" has no value of its own, but holds keys such as "db.host"`},
		{key: "pool", miss: `shop/app.yaml has the key "pool" only in another part; name that with --part 2, or ?part=2`},
		{key: "d", miss: `shop/app.yaml has no key "d"`},
		{part: 1, key: "pool", miss: `part 1 of shop/app.yaml has no key "pool"`},
	} {
		value, err := keylookup.PartValue(doc, parsed, c.part, c.key)
		miss := ""
		if err != nil {
			miss = err.Error()
		}
		if value != c.value || miss != c.miss || err != nil && !errors.Is(err, core.ErrNotFound) {
			t.Errorf("%q in part %d: got %q and %q, want %q and %q", c.key, c.part, value, miss, c.value, c.miss)
		}
	}
}
