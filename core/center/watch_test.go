package center_test

import (
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	. "github.com/keelson-config/keelson/core/center/internal/centertest"
	"github.com/keelson-config/keelson/core/center/view"
)

func awaitUpdate(t *testing.T, watch *center.Watch) (center.Update, error) {
	t.Helper()
	select {
	case <-watch.Wake:
	case <-time.After(time.Minute):
		t.Fatal("the watch did not wake")
	}
	return watch.Poll()
}

func texts(update center.Update) map[string]string {
	byName := map[string]string{}
	for _, doc := range update.Documents {
		byName[doc.ID.String()] = doc.Text
	}
	return byName
}

func TestAWatchSendsTheStateAndThenWhatChanged(t *testing.T) {
	t.Parallel()
	n := Start(t)
	n.Put("shop/a.yaml", "a: 1")
	n.Put("shop/b.yaml", "b: 1")
	n.Put("shop/secret.yaml", "s: 1")
	reader := n.User("rita", access.Reader, "shop/a.yaml", "shop/b.yaml")
	watch := Must(n.Watch(reader, nil, []core.DocID{ID("shop/*")}, nil, nil))
	defer watch.Close()
	first := Must(watch.Poll())
	Equal(t, first.Reset, true)
	Equal(t, texts(first), map[string]string{"shop/a.yaml": "a: 1", "shop/b.yaml": "b: 1"})

	n.Put("shop/secret.yaml", "s: 2")
	n.Put("shop/b.yaml", "b: 2")
	last := n.Put("shop/b.yaml", "b: 3")
	next := Must(awaitUpdate(t, watch))
	Equal(t, next.Reset, false)
	Equal(t, next.Revision, last)
	Equal(t, texts(next), map[string]string{"shop/b.yaml": "b: 3"})
	Equal(t, texts(Must(watch.Poll())), map[string]string{})
}

func TestAWatchOfAViewSeesANewSibling(t *testing.T) {
	t.Parallel()
	n := Start(t)
	seen := n.Put("shop/prod.json", `{"a": 1}`)
	watch := Must(n.Watch(n.Admin, nil, nil, []view.Spec{Must(view.Parse("shop/prod"))}, &seen))
	defer watch.Close()
	Equal(t, len(Must(watch.Poll()).Views), 0)
	n.Put("shop/prod.yaml", "a: 2")
	Equal(t, Must(Must(awaitUpdate(t, watch)).Views[0].Lookup("a")).Value(), "2")
}

func TestAWatchEndsWithItsCallersAccess(t *testing.T) {
	t.Parallel()
	n := Start(t)
	watch := Must(n.Watch(n.User("rita", access.Reader, "shop"), nil, []core.DocID{ID("shop/a.yaml")}, nil, nil))
	defer watch.Close()
	Must(watch.Poll())
	Must(n.Access().DeleteUser(t.Context(), By(n.Admin), "rita"))
	Is(t, Err(awaitUpdate(t, watch)), core.ErrUnauthenticated)
}

func TestOpenWatchesAreLimited(t *testing.T) {
	t.Parallel()
	n, ids := Start(t, func(o *center.Options) { o.MaxWatches = 1 }), []core.DocID{ID("shop/*")}
	only := Must(n.Watch(n.Admin, nil, ids, nil, nil))
	Is(t, Err(n.Watch(n.Admin, nil, ids, nil, nil)), core.ErrOverloaded)
	only.Close()
	Must(n.Watch(n.Admin, nil, ids, nil, nil)).Close()
}
