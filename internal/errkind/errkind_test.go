package errkind_test

import (
	"errors"
	"testing"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
)

func TestAContentErrorKeepsItsPlace(t *testing.T) {
	t.Parallel()
	_, cause := format.Parse(format.JSON, "{\n  ?")
	err := errkind.ContentError("the file", cause)
	got, ok := errors.AsType[*errkind.Error](err)
	if !ok || !errors.Is(err, errkind.BadContent) {
		t.Fatalf("got %#v, want an Error of the kind BadContent", err)
	}
	if got.Line != 2 || got.Column != 3 || got.Message != "the file: "+cause.Error() {
		t.Errorf("got %q at %d:%d, want the cause at 2:3", got.Message, got.Line, got.Column)
	}
	if err := errkind.ContentError("the file", nil); err != nil {
		t.Errorf("no failure became %v", err)
	}
}
