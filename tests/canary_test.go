package tests

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

const (
	pooledDoc = "shop/prod.yaml"
	badPool   = 0
)

// instance is an application whose hook refuses badPool.
type instance struct {
	name   string
	config sdk.Configuration
	// offeredBad is set by the hook, and changes counted by a listener.
	offeredBad atomic.Bool
	changes    atomic.Int32
	version    atomic.Uint64
}

func startInstance(t *testing.T, name, token string, addresses []string) *instance {
	client := must(sdk.New(sdk.Config{Name: name, Token: token, Addresses: addresses, RetryFor: harness.Patience, Logger: slog.New(slog.DiscardHandler)}))(t)
	t.Cleanup(client.Close)
	app := &instance{name: name}
	app.config = must(client.Subscribe(t.Context(), "shop/base,prod", sdk.ValidatedBy(func(values *sdk.Values) error {
		if before := app.version.Swap(values.Version()); values.Version() < before {
			t.Errorf("the version of %s fell from %d to %d", name, before, values.Version())
		}
		if values.Int("pool", badPool) == badPool {
			app.offeredBad.Store(true)
			return errors.New("the pool cannot be empty")
		}
		return nil
	})))(t)
	app.config.OnChange(func(event sdk.Event) {
		if app.changes.Add(1); event.New.Int("pool", badPool) == badPool {
			t.Errorf("%s was given the value that it rejected", name)
		}
	})
	return app
}

type instances []*instance

// awaitVersion returns the names of those that have the pool, once all have the version.
func (all instances) awaitVersion(t *testing.T, version uint64, pool int) (names []string) {
	t.Helper()
	for _, app := range all {
		harness.Eventually(t, fmt.Sprint(app.name, " to have version ", version), func() error {
			if got := app.config.Values().Version(); got != version {
				return fmt.Errorf("it has %d: %+v", got, app.config.Status())
			}
			return nil
		})
		if app.config.Int("pool", badPool) == pool {
			names = append(names, app.name)
		}
	}
	return names
}

// awaitListed waits until each node lists every instance as having applied the version, and just these as canaries.
func (all instances) awaitListed(t *testing.T, askers []*sdk.Client, version uint64, canaries []string) {
	t.Helper()
	var want []string
	for _, app := range all {
		want = append(want, fmt.Sprintln(app.name, version, "applied", version, slices.Contains(canaries, app.name)))
	}
	for _, asker := range askers {
		harness.Eventually(t, "the list of clients at "+asker.Nodes()[0], func() error {
			holders, err := asker.Clients(t.Context(), pooledDoc)
			var got []string
			for _, h := range holders.Clients {
				got = append(got, fmt.Sprintln(h.Name, h.Version, h.Status, h.ReportedVersion, h.Canary))
			}
			if err == nil && (len(holders.Incomplete) > 0 || !slices.Equal(got, want)) {
				err = fmt.Errorf("without %v, it has %v", holders.Incomplete, got)
			}
			return err
		})
	}
}

func awaitAbort(t *testing.T, admin *sdk.Client, doc string) (rollout sdk.Rollout) {
	t.Helper()
	harness.Eventually(t, "the rollout to abort", func() (err error) {
		if rollout, err = admin.Rollout(t.Context(), doc); err == nil && rollout.State != "aborted" {
			err = fmt.Errorf("it is %s", rollout.State)
		}
		return err
	})
	return rollout
}

func TestCanaryRolloutsToAHundredClients(t *testing.T) {
	cluster := harness.NewCluster(t, 3, "").Start()
	admin, ctx := cluster.Client(), t.Context()
	must(admin.Put(ctx, "shop/base.yaml", "pool: 1\ntimeout: 5s\n"))(t)
	version := must(admin.Put(ctx, pooledDoc, "pool: 10\n"))(t).Version
	token := must(admin.CreateToken(ctx, sdk.Token{Name: "shop", Grant: sdk.Grant{Role: "reader", Scopes: []string{"shop/*"}}}))(t).Secret
	var askers []*sdk.Client
	for _, node := range cluster.Nodes {
		askers = append(askers, node.Client())
	}
	var fleet instances
	for i := range 100 {
		nodes := admin.Nodes()
		fleet = append(fleet, startInstance(t, fmt.Sprintf("shop-%03d", i), token, slices.Concat(nodes[i%3:], nodes[:i%3])))
	}
	fleet.awaitListed(t, askers, version, nil)

	tenth := sdk.RolloutPlan{Audience: sdk.Audience{Percent: 10}}
	foretell := func(candidate sdk.Candidate) (canaries []string) {
		for _, holder := range must(admin.StartRollout(ctx, pooledDoc, candidate, tenth, sdk.DryRun()))(t).Preview.Clients {
			canaries = append(canaries, holder.Name)
		}
		if len(canaries) == 0 || len(canaries) > 30 {
			t.Fatalf("a tenth of the clients is not %v", canaries)
		}
		return canaries
	}

	t.Log("a bad value reaches only canaries, and its rollout stops itself")
	bad := sdk.Candidate{Key: "pool", Text: fmt.Sprint(badPool)}
	canaries := foretell(bad)
	began := time.Now()
	must(admin.StartRollout(ctx, pooledDoc, bad, tenth))(t)
	aborted := awaitAbort(t, admin, pooledDoc)
	t.Logf("from the call that started the rollout until its abort was seen: %v; by the nodes' clocks: %v; canaries: %d",
		time.Since(began), aborted.Ended.Sub(aborted.Started), len(canaries))
	first := aborted.Rejections[0].Client
	equal(t, "the reason", aborted.Reason, "rejected by "+first+": the pool cannot be empty")
	version = must(admin.Get(ctx, pooledDoc))(t).Version
	equal(t, "clients on the stable value", len(fleet.awaitVersion(t, version, 10)), len(fleet))
	for _, app := range fleet {
		if offered := app.offeredBad.Load(); offered && !slices.Contains(canaries, app.name) || !offered && app.name == first {
			t.Errorf("%s was offered the candidate: %v; the canaries are %v, and %s rejected it", app.name, offered, canaries, first)
		}
		equal(t, "changes that "+app.name+" heard of", app.changes.Load(), 0)
	}

	t.Log("a good value reaches its canaries")
	good := sdk.Candidate{Text: "pool: 20\n"}
	canaries = foretell(good)
	id := must(admin.StartRollout(ctx, pooledDoc, good, tenth))(t).Version
	equal(t, "clients on the candidate", fleet.awaitVersion(t, id, 20), canaries)
	fleet.awaitListed(t, askers, id, canaries)

	t.Log("the rollout outlasts all nodes, and the clients report again")
	cluster.Kill()
	cluster.Start()
	fleet.awaitListed(t, askers, id, canaries)
	equal(t, "clients on the candidate", fleet.awaitVersion(t, id, 20), canaries)

	t.Log("it is widened as the leader dies, and promoted without it")
	leader, _ := cluster.Roles()
	widened := make(chan error)
	go func() {
		result, err := admin.WidenRollout(ctx, pooledDoc, sdk.Audience{Percent: 50}, sdk.IfRollout(id))
		version = result.Version
		widened <- err
	}()
	leader.Kill()
	must(0, <-widened)(t)
	half := fleet.awaitVersion(t, version, 20)
	dropped := slices.ContainsFunc(canaries, func(name string) bool { return !slices.Contains(half, name) })
	if dropped || len(half) <= len(canaries) || len(half) == len(fleet) {
		t.Fatalf("widening took the canaries from %v to %v", canaries, half)
	}
	version = must(admin.PromoteRollout(ctx, pooledDoc, sdk.IfRollout(id)))(t).Version
	equal(t, "clients on the promoted value", len(fleet.awaitVersion(t, version, 20)), len(fleet))
	cluster.Start()
	fleet.awaitListed(t, askers, version, nil)
	for _, app := range fleet {
		harness.Eventually(t, app.name+" to have heard of one change in all", func() error {
			if heard := app.changes.Load(); heard != 1 {
				return fmt.Errorf("it has heard of %d", heard)
			}
			return nil
		})
	}

	t.Log("a rejection counts although the leader dies just after the start")
	leader, _ = cluster.Roles()
	must(admin.StartRollout(ctx, pooledDoc, bad, sdk.RolloutPlan{Audience: sdk.Audience{Percent: 100}, Threshold: len(fleet)}))(t)
	leader.Kill()
	equal(t, "rejections", len(awaitAbort(t, admin, pooledDoc).Rejections), len(fleet))
}

func TestASeataClientFollowsARollout(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	admin, ctx := node.Client(), t.Context()
	addSeataUser(t, admin)
	version := must(admin.Put(ctx, seataDoc, "store.mode=file\n"))(t).Version
	client := seataFleet{startSeata(t, seataConfig(node.HTTP))}
	client.awaitValues(t, version, map[string]string{"store.mode": "file"})
	follows := func(step sdk.Result, mode string) {
		t.Helper()
		client.awaitValues(t, step.Version, map[string]string{"store.mode": mode})
	}
	candidate, here := sdk.Candidate{Key: "store.mode", Text: "db"}, sdk.Audience{Addresses: []string{"127.0.0.1"}}

	follows(must(admin.StartRollout(ctx, seataDoc, candidate, sdk.RolloutPlan{Audience: sdk.Audience{Labels: []string{"ring=canary"}}}))(t), "file")
	follows(must(admin.WidenRollout(ctx, seataDoc, here))(t), "db")
	listed := must(admin.Clients(ctx, seataDoc))(t).Clients
	if len(listed) != 1 || listed[0].Protocol != "seata" || !listed[0].Canary {
		t.Errorf("the clients are %+v", listed)
	}
	follows(must(admin.AbortRollout(ctx, seataDoc, "not today"))(t), "file")
	follows(must(admin.StartRollout(ctx, seataDoc, candidate, sdk.RolloutPlan{Audience: here}))(t), "db")
	follows(must(admin.PromoteRollout(ctx, seataDoc))(t), "db")
}
