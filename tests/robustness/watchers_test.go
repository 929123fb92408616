//go:build linux && (amd64 || arm64)

package robustness

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

// watcher follows groups on its nodes in turn, resuming from the last revision that it was told.
type watcher struct {
	nodes []*member

	mu sync.Mutex
	history.Watch
}

func (w *watcher) revision() (revision uint64, started bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.Updates) == 0 {
		return 0, false
	}
	return w.Updates[len(w.Updates)-1].Revision, true
}

// behind reports whether a watcher whose nodes are running has yet to hear of one of the groups' last versions.
func (w *watcher) behind(last [groupCount]uint64) bool {
	revision, _ := w.revision()
	return slices.ContainsFunc(w.nodes, (*member).Running) && slices.ContainsFunc(w.Groups, func(group int) bool { return revision < last[group] })
}

// follow starts a watcher. connect makes one request, and reports whether the next may follow at once.
func (l *load) follow(kind string, nodes []*member, groups []int, connect func(*watcher, *member) bool) {
	w := &watcher{nodes: nodes, Watch: history.Watch{Name: fmt.Sprint(kind, " on ", nodes), Groups: groups}}
	l.followers = append(l.followers, w)
	l.watchers.Go(func() {
		for turn := 0; l.watching.Err() == nil; turn++ {
			if !connect(w, nodes[turn%len(nodes)]) {
				pause(l.watching, breather)
			}
		}
	})
}

func (l *load) poll(wait string) func(*watcher, *member) bool {
	return func(w *watcher, m *member) bool {
		path := l.shelf.watchPath(w.Groups...) + "wait=" + wait
		if revision, started := w.revision(); started {
			path += fmt.Sprint("&after=", revision)
		}
		got := l.client.get(l.watching, m, path)
		if got.status != http.StatusOK {
			l.unexpected(w.Name, got)
			return false
		}
		return l.hear(w, got.body)
	}
}

func (l *load) stream(w *watcher, m *member) bool {
	headers := []string{"Accept", "text/event-stream"}
	if revision, started := w.revision(); started {
		headers = append(headers, "Last-Event-ID", fmt.Sprint(revision))
	}
	response, err := l.client.open(l.watching, m, http.MethodGet, l.shelf.watchPath(w.Groups...), "", headers...)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		l.unexpected(w.Name, answer{status: response.StatusCode})
		return false
	}
	for events := bufio.NewReader(response.Body); ; {
		line, err := events.ReadString('\n')
		if err != nil || strings.HasPrefix(line, "event: problem") {
			return false
		}
		if data, found := strings.CutPrefix(line, "data: "); found {
			l.hear(w, data)
		}
	}
}

func (l *load) hear(w *watcher, text string) bool {
	update, err := parseUpdate(text)
	if err != nil {
		l.violate(history.KnownAnswers, "%s got %q: %v", w.Name, text, err)
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Updates = append(w.Updates, update)
	return true
}
