package jsonrecord_test

import (
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/jsonrecord"
)

func TestAStructGoesIntoARecordAndComesBack(t *testing.T) {
	t.Parallel()
	type user struct{ Role string }
	ann := core.RecordID{Kind: "user", Name: "ann"}

	put := jsonrecord.Put("user", "ann", user{"editor"})
	if put.ID != ann || put.Delete || string(put.Value) != `{"Role":"editor"}` {
		t.Errorf("Put gave %+v", put)
	}
	if got := jsonrecord.Decode[user](&core.Record{Value: put.Value}); got.Role != "editor" {
		t.Errorf("Decode gave %+v", got)
	}
	if got := jsonrecord.Decode[user](nil); got != nil {
		t.Errorf("Decode of no record gave %+v", got)
	}
	if remove := jsonrecord.Remove("user", "ann"); remove.ID != ann || !remove.Delete {
		t.Errorf("Remove gave %+v", remove)
	}
}
