package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/engines/ristretto"
)

func (s *store) listen(doc core.DocID) (<-chan core.ConfigEvent, *core.Subscription) {
	events := make(chan core.ConfigEvent, 100)
	return events, s.AddConfigListener(doc, func(event core.ConfigEvent) { events <- event })
}

func TestAListenerHearsEachKeyInOrder(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	s.do(put(docB, ""))
	events, _ := s.listen(docA)
	s.commit(write(put(docA, "a=1\nb=2")), write(put(docB, "x=1")), write(put(docA, "a=3\nc=4")), write(put(docA, "# note\na=3\nc=4")), write(remove(docA)))
	var last uint64
	for _, want := range []string{"[{added a  1} {added b  2}]", "[{changed a 1 3} {added c  4} {removed b 2 }]", "[]", "[{removed a 3 } {removed c 4 }]"} {
		event := receive(t, events)
		equal(t, fmt.Sprint(event.Changes), want)
		equal(t, event.Old.Version, last)
		last = event.New.Version
	}
	equal(t, last, 6)
}

func TestAStuckListenerDelaysNobodyAndGetsTheLastVersion(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ writes, size, events int }{
		"many":  {1100, 1, 1024},
		"large": {40, 2 << 20, 33},
	} {
		t.Run(name, func(t *testing.T) {
			s := replica(t, ristretto.Provider, core.Limits{})
			events := make(chan core.ConfigEvent)
			s.AddConfigListener(numbered(0), func(event core.ConfigEvent) {
				if event.Old.Deleted {
					events <- event
				}
				events <- event
			})
			op := core.Op{Kind: core.PutText, ID: numbered(0), Text: strings.Repeat("x", c.size), CheckedAs: format.Text}
			s.do(op)
			receive(t, events)
			for range c.writes {
				s.do(op)
			}
			heard := 0
			for receive(t, events).New.Version < s.Revision() {
				heard++
			}
			equal(t, heard, c.events)
		})
	}
}

func TestAPanickingListenerGoesOn(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	versions := make(chan uint64, 2)
	s.AddConfigListener(docA, func(event core.ConfigEvent) {
		versions <- event.New.Version
		panic("a fault in the listener")
	})
	s.commit(write(put(docA, "")), write(put(docA, "")))
	equal(t, []uint64{receive(t, versions), receive(t, versions)}, []uint64{1, 2})
}

func TestARemovedListenerHearsNoMore(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	removed, subscription := s.listen(docA)
	kept, _ := s.listen(docA)
	s.RemoveConfigListener(subscription)
	s.RemoveConfigListener(subscription)
	for range 20 {
		s.do(put(docA, ""))
		receive(t, kept)
	}
	equal(t, len(removed)+len(subscription.C), 0)
}

func TestSubscriptionsWakeOnlyForTheirDocuments(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	subscriptions := map[string]*core.Subscription{}
	for _, selector := range []string{"app/a", "app/b", "app/*", "apps/*", "other/a", "app/absent"} {
		subscriptions[selector] = s.Subscribe([]core.DocID{id(selector)})
	}
	wantWoken := func(want string) {
		t.Helper()
		for selector, subscription := range subscriptions {
			woken := len(subscription.C) > 0
			if woken {
				<-subscription.C
			}
			if woken != strings.Contains(want+" ", selector+" ") {
				t.Fatalf("%s woke: %v; want only %q", selector, woken, want)
			}
		}
	}
	s.do(put(id("app/a"), ""))
	wantWoken("app/a app/*")
	s.commit(write(remove(id("app/b"))))
	wantWoken("")
	s.do(remove(id("app/a")), put(id("other/a"), ""))
	wantWoken("app/a app/* other/a")
	subscriptions["app/*"].Close()
	s.do(put(id("app/b"), ""))
	wantWoken("app/b")
}

func TestRestoreTellsOfWhatDiffers(t *testing.T) {
	t.Parallel()
	leader, behind := replica(t, ristretto.Provider, core.Limits{Tombstones: 1}), replica(t, ristretto.Provider, core.Limits{})
	leader.do(put(docA, "k=1"), put(docB, "k=1"), put(numbered(0), ""), put(numbered(1), ""))
	behind.replay(leader.log)
	leader.do(remove(docB))
	leader.do(remove(numbered(0)))
	leader.do(put(docA, "k=2"))
	equal(t, leader.history(docB), nil)

	changed, _ := behind.listen(docA)
	forgotten, _ := behind.listen(docB)
	same := behind.Subscribe([]core.DocID{numbered(1)})
	wantErr(t, behind.restore(leader.snapshot()), nil)
	equal(t, receive(t, changed).Changes, []format.Change{{Kind: format.Changed, Key: "k", Old: "1", New: "2"}})
	equal(t, receive(t, forgotten).Changes, []format.Change{{Kind: format.Removed, Key: "k", Old: "1"}})
	equal(t, len(same.C), 0)
}
