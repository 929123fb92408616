package clients_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center/clients"
	. "github.com/keelson-config/keelson/core/center/internal/centertest"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/core/center/view"
)

const prod = "shop/prod.yaml"

type row struct {
	Name, Node, Status string
	Version            uint64
	Connected, Canary  bool
}

func rows(list clients.List) (all []row) {
	for _, e := range list.Clients {
		all = append(all, row{e.Name, e.Node, e.Status, e.Version, e.Connected, e.Canary})
	}
	return all
}

func TestWhoRunsWhichVersion(t *testing.T) {
	t.Parallel()
	n, ctx := Start(t), t.Context()
	old := n.Put(prod, "a: 1")
	n.Clients().Served(Client("reader", ""), Must(n.Current(n.Admin, ID(prod))))
	latest := n.StartRollout(prod, "a: 2", 1)
	watcher := Client("watcher", "canary=yes")
	watch := Must(n.Watch(n.Admin, watcher, []core.DocID{ID("shop/*")}, nil, nil))
	Must(watch.Poll())
	Is(t, n.Clients().Report(ctx, n.Admin, watcher, []clients.Report{{Doc: ID(prod), Version: latest}}), nil)

	want := []row{
		{Name: "reader", Node: "self", Version: old},
		{Name: "watcher", Node: "self", Version: latest, Status: clients.Applied, Connected: true, Canary: true},
	}
	Equal(t, rows(Must(n.Clients().OfDocument(ctx, n.Admin, ID(prod)))), want)
	Equal(t, rows(Must(n.Clients().OfView(ctx, n.Admin, Must(view.Parse("shop/prod"))))), want)
	watch.Close()
	Equal(t, rows(Must(n.Clients().OfDocument(ctx, n.Admin, ID(prod)))), want[:1])

	reader := n.User("rita", access.Reader, "shop")
	Is(t, Err(n.Clients().OfDocument(ctx, reader, ID(prod))), core.ErrForbidden)
	Is(t, Err(n.Clients().OfView(ctx, reader, Must(view.Parse("shop/prod")))), core.ErrForbidden)
}

func TestRejectionsByDistinctCanariesAbortARollout(t *testing.T) {
	t.Parallel()
	n := Start(t)
	n.Put(prod, "a: 1")
	id := n.StartRollout(prod, "a: 2", 2)
	reject := func(name, labels string) release.Rollout {
		report := clients.Report{Doc: ID(prod), Version: id, Candidates: []uint64{id}, Rejected: true, Reason: "bad"}
		Is(t, n.Clients().Report(t.Context(), n.Admin, Client(name, labels), []clients.Report{report}), nil)
		return n.Rollouts().List(n.Admin)[0]
	}
	Equal(t, len(reject("stable", "").Rejections), 0)
	reject("one", "canary=yes")
	Equal(t, reject("one", "canary=yes").State, release.Active)
	ended := reject("two", "canary=yes")
	Equal(t, []string{ended.State, ended.Reason}, []string{release.Aborted, "rejected by two and 1 more: bad"})
}

// Nodes of different releases exchange these literals.
func TestWhatNodesTellEachOther(t *testing.T) {
	t.Parallel()
	n := Start(t)
	version := n.Put(prod, "a: 1")
	n.Clients().Served(Client("web", ""), Must(n.Current(n.Admin, ID(prod))))
	const seen = `"seen":"2000-01-01T00:00:00Z"`
	answer := fmt.Sprintf(`{"Holders":[{"name":"web","address":"192.0.2.1","protocol":"native","labels":"","agent":"","user":"",`+
		`"document":"shop/prod.yaml","node":"","connected":false,%s,"version":%d,"canary":false}],`+
		`"Reports":null,"Departures":null,"Cut":false}`, seen, version)
	own := n.Cluster.Answer([]byte(`[{"Namespace":"shop","DataID":"prod.yaml"}]`))
	Equal(t, regexp.MustCompile(`"seen":"[^"]*"`).ReplaceAllString(string(own), seen), answer)

	// A peer on which the client is connected outranks this node's more recent read.
	n.Cluster.PeerAnswers = map[string][]byte{
		"peer": []byte(strings.Replace(answer, `"connected":false`, `"connected":true`, 1)),
		"down": nil,
		"full": []byte(`{"Cut":true}`),
	}
	list := Must(n.Clients().OfDocument(t.Context(), n.Admin, ID(prod)))
	Equal(t, rows(list), []row{{Name: "web", Node: "peer", Version: version, Connected: true}})
	Equal(t, list.Incomplete, []string{"down", "full"})
}
