package tests

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/internal/testkit/seata"
	"github.com/keelson-config/keelson/sdk"
)

const (
	seataDoc = "default/seata.properties"
	// spinning is more requests in a second than a client makes unless it is in a loop.
	// A slow machine only lowers the count.
	spinning = 60
)

func seataConfig(seeds ...string) seata.Config {
	return seata.Config{Seeds: seeds, Username: "seata", Password: harness.Password, Namespace: "default", DataID: "seata.properties", WatchOnly: true}
}

func addSeataUser(t *testing.T, admin *sdk.Client) {
	must(admin.CreateUser(t.Context(), "seata", harness.Password, sdk.Grant{Role: "reader", Scopes: []string{seataDoc}}))(t)
}

// startSeata tries again only after a time-out, which a loaded machine can cause.
func startSeata(t *testing.T, config seata.Config) (client *seata.Client) {
	t.Helper()
	harness.Eventually(t, "a Seata client to start", func() (err error) {
		if client, err = seata.Start(config); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		return err
	})
	t.Cleanup(client.Close)
	return client
}

type seataFleet []*seata.Client

func (fleet seataFleet) await(t *testing.T, what string, holds func(seata.State) bool) {
	t.Helper()
	for i, client := range fleet {
		harness.Eventually(t, what, func() error {
			state := client.State()
			if len(state.Faults) > 0 || state.Busiest >= spinning {
				t.Fatalf("client %d was harmed before %s: %+v", i, what, state)
			}
			if !holds(state) {
				return fmt.Errorf("client %d has %+v", i, state)
			}
			return nil
		})
	}
}

func (fleet seataFleet) awaitValues(t *testing.T, version uint64, values map[string]string) {
	t.Helper()
	fleet.await(t, fmt.Sprint("the values ", values), func(state seata.State) bool {
		return state.Version == int64(version) && maps.Equal(state.Values, values)
	})
}

func TestSeataClientsFollowACluster(t *testing.T) {
	cluster := harness.NewCluster(t, 3, "").Start()
	admin := cluster.Client()
	addSeataUser(t, admin)
	var fleet seataFleet
	for i := range 6 {
		config := seataConfig(cluster.Nodes[i%3].HTTP)
		// Half keep their first token throughout. The others log in again and again, with or without a leader.
		if i >= 3 {
			config.TokenValidity = time.Second
		}
		fleet = append(fleet, startSeata(t, config))
	}
	publish := func(mode string) uint64 {
		t.Helper()
		version := must(admin.Put(t.Context(), seataDoc, "seata.store.mode="+mode+"\ncity=北京\nport=8091\n"))(t).Version
		fleet.awaitValues(t, version, map[string]string{"store.mode": mode, "city": "北京", "port": "8091"})
		return version
	}

	t.Log("the clients started before the document existed")
	fleet.awaitValues(t, 0, nil)
	publish("file")
	fleet.await(t, "all three nodes", func(state seata.State) bool { return len(state.Nodes) == 3 })

	t.Log("the leader is lost")
	leader, others := cluster.Roles()
	term := fleet[0].State().Term
	leader.Kill()
	publish("db")
	fleet.await(t, "a new term without the old leader", func(state seata.State) bool {
		return state.Term > term && !slices.Contains(state.Nodes, leader.HTTP)
	})

	t.Log("the document is deleted, and created again")
	kept := fleet[0].State().Values
	fleet.awaitValues(t, must(admin.Delete(t.Context(), seataDoc))(t).Version, kept)
	version := publish("redis")
	_, found := fleet[0].Lookup("absent")
	equal(t, "a key that does not exist is found", found, false)

	t.Log("a client starts without a quorum")
	others[0].Kill()
	// For a moment the dead node is still listed, and a start that picks it fails.
	harness.Eventually(t, "a client to start from the last node", func() error {
		if others[1].Health() == nil {
			return errors.New("it still has a leader")
		}
		client, err := seata.Start(seataConfig(others[1].HTTP))
		if err == nil {
			t.Cleanup(client.Close)
			fleet = append(fleet, client)
		}
		return err
	})
	fleet[len(fleet)-1:].awaitValues(t, version, fleet[0].State().Values)

	t.Log("every node restarts")
	cluster.Kill()
	for _, client := range fleet {
		term = max(term, client.State().Term)
	}
	cluster.Start()
	publish("raft")
	fleet.await(t, "a later term", func(state seata.State) bool { return state.Term > term })
	for i, client := range fleet[:6] {
		state := client.State()
		equal(t, "logged in more than once", state.Logins > 1, i >= 3)
		t.Logf("client %d made at most %d requests in a second", i, state.Busiest)
	}
}

func TestManySeataClientsStartAtOnce(t *testing.T) {
	node := harness.NewNode(t).Start().AwaitHealthy()
	addSeataUser(t, node.Client())
	version := must(node.Client().Put(t.Context(), seataDoc, "a=1"))(t).Version
	// After a restart the node has checked no password yet.
	node.Stop()
	node.Start().AwaitHealthy()

	config := seataConfig(node.HTTP)
	config.Timeout = harness.Patience
	fleet, took := make(seataFleet, 200), make([]time.Duration, 200)
	var starting sync.WaitGroup
	began := time.Now()
	for i := range fleet {
		starting.Go(func() {
			client, err := seata.Start(config)
			if err != nil {
				t.Error(err)
				return
			}
			fleet[i], took[i] = client, time.Since(began)
			t.Cleanup(client.Close)
		})
	}
	if starting.Wait(); t.Failed() {
		return
	}
	t.Logf("the slowest logged in, listed the nodes and read its values in %v", slices.Max(took))
	fleet.awaitValues(t, version, map[string]string{"a": "1"})
	fleet.awaitValues(t, must(node.Client().Put(t.Context(), seataDoc, "a=2"))(t).Version, map[string]string{"a": "2"})
}

// The tests above mean something only if the client notices a server that would harm the real one.
func TestTheSeataTestClientNoticesHarm(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/v1/auth/login":
			fmt.Fprint(w, `{"code":"200","data":"Bearer t"}`)
		case "/metadata/v1/config/cluster":
			host, port, _ := strings.Cut(r.Host, ":")
			fmt.Fprintf(w, `{"nodes":[{"control":{"host":%q,"port":%s},"group":"config"}]}`, host, port)
		case "/metadata/v1/config/getAll":
			fmt.Fprint(w, `{"result":{"config":{"a":{"value":"1","weight":1}},"version":1},"success":true}`)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	client := startSeata(t, seataConfig(server.Listener.Addr().String()))
	equal(t, "values from an answer with an unknown field", client.State().Values, nil)
	mentions(t, fmt.Sprint(client.State().Faults), "discarded")
	harness.Eventually(t, "watches that fail at once to show as a spin", func() error {
		if busiest := client.State().Busiest; busiest < spinning {
			return fmt.Errorf("%d requests in a second", busiest)
		}
		return nil
	})
}
