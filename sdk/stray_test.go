package sdk_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// follow runs a Watch until the test ends.
func follow(t *testing.T, client *sdk.Client, doc string) <-chan sdk.Update {
	deliver, updates := collect[sdk.Update]()
	go func() {
		for update, err := range client.Watch(t.Context(), sdk.Selection{Docs: []string{doc}}) {
			if err != nil {
				update.Changes = []sdk.Change{{Content: "the watch ended: " + err.Error()}}
			}
			deliver(update)
		}
	}()
	return updates
}

func TestAStrayNodesRefusalDoesNotStopAClient(t *testing.T) {
	t.Parallel()
	server := keelsontest.New(t, map[string]string{"shop/prod": "n: 1"})
	must(server.SetRule(t.Context(), "shop/prod", sdk.Rule{Public: true}))
	stray := borrow(t, nil)
	for name, config := range map[string]sdk.Config{
		"token": {Token: server.Token}, "password": {Username: "admin", Password: server.Password}, "anonymous": {},
	} {
		t.Run(name, func(t *testing.T) {
			// Each use has a client of its own, which has yet to learn of its cluster.
			config.Addresses = []string{stray.Address, harness.FreeAddress(), server.Address}
			doc, err := connect(t, config).Get(t.Context(), "shop/prod")
			check(t, err)
			equal(t, doc.Text, "n: 1")
			equal(t, subscribe(t, connect(t, config).Subscriber, "shop/prod").Int("n", 0), 1)
			equal(t, receive(t, follow(t, connect(t, config), "shop/prod")).Changes[0].Content, "n: 1")
			if name != "anonymous" {
				_, err = connect(t, config).Put(t.Context(), "shop/"+name, "n: 2")
				check(t, err)
			}
		})
	}
}

func TestEachClusterIsShownABadCredentialOnce(t *testing.T) {
	t.Parallel()
	server, stray := borrow(t, nil), borrow(t, nil)
	var shown atomic.Int32
	var addresses []string
	for _, target := range []*keelsontest.Server{server, server, stray, server, stray} {
		front := newFront(t, target)
		front.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Path != "/v1/health" {
				shown.Add(1)
			}
			next.ServeHTTP(w, r)
		})
		addresses = append(addresses, front.URL)
	}
	for _, config := range []sdk.Config{{Token: "wrong"}, {Username: "nobody", Password: "wrong"}} {
		config.Addresses, config.ProbeAfter = addresses, harness.Patience
		_, err := connect(t, config).Put(t.Context(), "shop/prod", "n: 1")
		is(t, err, sdk.ErrUnauthenticated)
		equal(t, shown.Swap(0), 2)
	}
}

// twoClusters returns servers that take one password, which the configuration has.
func twoClusters(t *testing.T) (first, second *keelsontest.Server, config sdk.Config) {
	first, second = keelsontest.New(t, map[string]string{"shop/prod": "from: first"}), keelsontest.New(t, nil)
	must(second.ChangePassword(t.Context(), second.Password, first.Password))
	must(second.Login(t.Context(), "admin", first.Password))
	return first, second, sdk.Config{Username: "admin", Password: first.Password}
}

func TestAClientKeepsToItsClusterBesideAStrayThatTakesItsPassword(t *testing.T) {
	t.Parallel()
	server, stray, config := twoClusters(t)
	emptied, other := newFront(t, server), newFront(t, server)
	config.Addresses, config.RetryFor = []string{emptied.URL, other.URL, harness.FreeAddress()}, time.Millisecond
	client := connect(t, config)
	must(client.Get(t.Context(), "shop/prod"))

	emptied.target.Store(stray)
	_, err := client.Put(t.Context(), "shop/new", "n: 1")
	check(t, err)
	_, err = server.Get(t.Context(), "shop/new")
	check(t, err)

	// One address of three is no new cluster, even while the others are down.
	other.Close()
	_, err = client.Put(t.Context(), "shop/new", "n: 2")
	if err == nil {
		t.Fatal("the stray node took a write")
	}
	_, err = stray.Get(t.Context(), "shop/new")
	is(t, err, sdk.ErrNotFound)
}

func TestAClientFollowsANewClusterAtItsAddress(t *testing.T) {
	t.Parallel()
	old, fresh, config := twoClusters(t)
	for range 5 {
		write(t, old.Client, "shop/prod", "from: first")
	}
	write(t, fresh.Client, "shop/prod", "from: second")
	front := newFront(t, old)
	config.Addresses = []string{front.URL}
	values, updates := subscribe(t, connect(t, config).Subscriber, "shop/prod"), follow(t, connect(t, config), "shop/prod")
	receive(t, updates)

	// Nothing says that the first is gone for good, so there is a way back.
	for _, step := range []struct {
		server *keelsontest.Server
		name   string
	}{{fresh, "second"}, {old, "first"}} {
		front.target.Store(step.server)
		front.CloseClientConnections()
		becomes(t, values, "from", step.name)
		update := receive(t, updates)
		equal(t, []any{update.Reset, update.Changes[0].Content}, []any{true, "from: " + step.name})
	}
}

func TestAWatchFromAnotherClustersRevisionEnds(t *testing.T) {
	t.Parallel()
	client := connect(t, borrow(t, nil).Config())
	deliver, ended := collect[error]()
	go func() {
		for _, err := range client.Watch(t.Context(), sdk.Selection{Docs: []string{"shop/*"}, After: 1 << 50}) {
			deliver(err)
		}
	}()
	is(t, receive(t, ended), sdk.ErrWrongCluster)
}
