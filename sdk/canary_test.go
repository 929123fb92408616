package sdk_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
)

const rolled = "shop/rolled.yaml"

func noPoison(values *sdk.Values) error {
	if values.String("n", "") == "poison" {
		return errors.New("n is unfit")
	}
	return nil
}

// canaryOf configures a client that the rollouts of rollOut pick.
func canaryOf(t *testing.T, server *keelsontest.Server) sdk.Config {
	config := server.Config()
	config.Name, config.Labels = t.Name(), []string{"ring=canary"}
	config.CacheFile = filepath.Join(t.TempDir(), "cache")
	return config
}

func rollOut(t *testing.T, server *keelsontest.Server, value string, threshold int) {
	plan := sdk.RolloutPlan{Audience: sdk.Audience{Labels: []string{"ring=canary"}}, Threshold: threshold}
	must(server.StartRollout(t.Context(), rolled, sdk.Candidate{Key: "n", Text: value}, plan))
}

func borrowForRollouts(t *testing.T) *keelsontest.Server {
	server := borrow(t, map[string]string{rolled: "n: 1", "shop/other.yaml": "m: 1"})
	t.Cleanup(func() {
		if _, err := server.AbortRollout(context.Background(), rolled, ""); !errors.Is(err, sdk.ErrRefused) {
			check(t, err)
		}
	})
	return server
}

func awaitReport(t *testing.T, server *keelsontest.Server, name, status string) (found sdk.Holder) {
	t.Helper()
	until(t, name+" to report "+status, func() bool {
		for _, found = range must(server.Clients(t.Context(), rolled)).Clients {
			if found.Name == name && found.Status == status && found.ReportedVersion == found.Version {
				return true
			}
		}
		return false
	})
	return found
}

func awaitRejection(t *testing.T, server *keelsontest.Server) (rollout sdk.Rollout) {
	t.Helper()
	until(t, "a rejection", func() bool {
		rollout = must(server.Rollout(t.Context(), rolled))
		return len(rollout.Rejections) > 0
	})
	return rollout
}

func cacheHas(config sdk.Config, text string) bool {
	return strings.Contains(string(must(os.ReadFile(config.CacheFile))), text)
}

func TestARejectedCandidateAbortsItsRolloutUnseen(t *testing.T) {
	t.Parallel()
	server := borrowForRollouts(t)
	settings := canaryOf(t, server)
	client := connect(t, settings)
	config := subscribe(t, client.Subscriber, rolled, sdk.ValidatedBy(noPoison))
	listener, changes := collect[sdk.Event]()
	config.OnChange(listener)
	equal(t, awaitReport(t, server, t.Name(), "applied").Labels, "ring=canary")

	rollOut(t, server, "poison", 1)
	rollout := awaitRejection(t, server)
	equal(t, []string{rollout.State, rollout.Reason}, []string{"aborted", "rejected by " + t.Name() + ": n is unfit"})
	until(t, "the abort's version", func() bool { return config.Values().Version() > rollout.ID })
	check(t, config.Status().Err)

	must(server.Set(t.Context(), rolled, "n", "2"))
	equal(t, receive(t, changes).Changes(), []sdk.KeyChange{{Key: "n", Change: "changed", Old: "1", New: "2"}})
}

func TestACanaryStartsOnTheStableValuesIfItRejectsTheCandidate(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, *sdk.Client) (sdk.Configuration, string){
		"hook": func(t *testing.T, client *sdk.Client) (sdk.Configuration, string) {
			return subscribe(t, client.Subscriber, rolled, sdk.ValidatedBy(noPoison)), "n is unfit"
		},
		"decoder": func(t *testing.T, client *sdk.Client) (sdk.Configuration, string) {
			config := subscribe(t, client.Subscriber, rolled)
			equal(t, must(sdk.Bind(config, "n", 0)).Load(), 1)
			return config, "does not fit"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := borrowForRollouts(t)
			rollOut(t, server, "poison", 2)
			settings := canaryOf(t, server)
			client := connect(t, settings)
			config, reason := start(t, client)
			equal(t, config.String("n", ""), "1")
			is(t, config.Status().Err, sdk.ErrRejected)
			equal(t, strings.Contains(awaitReport(t, server, t.Name(), "rejected").Reason, reason), true)
			equal(t, len(awaitRejection(t, server).Rejections), 1)
			client.Close()
			equal(t, []bool{cacheHas(settings, "poison"), cacheHas(settings, `"n":1`)}, []bool{false, true})
		})
	}
}

func TestTheCacheTakesNoCandidateBeforeItsHooksExist(t *testing.T) {
	t.Parallel()
	server := borrowForRollouts(t)
	settings := canaryOf(t, server)
	first := connect(t, settings)
	subscribe(t, first.Subscriber, rolled, sdk.ValidatedBy(noPoison))
	first.Close()

	rollOut(t, server, "poison", 1)
	second := connect(t, settings)
	subscribe(t, second.Subscriber, "shop/other")
	second.Close()
	equal(t, []bool{cacheHas(settings, "poison"), cacheHas(settings, `"n":1`)}, []bool{false, true})
}

func TestACachedCandidateGivesWay(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*testing.T, *keelsontest.Server, *sdk.Config){
		"aborted": func(t *testing.T, server *keelsontest.Server, _ *sdk.Config) {
			must(server.AbortRollout(t.Context(), rolled, ""))
		},
		"no longer a canary, at the same version": func(_ *testing.T, _ *keelsontest.Server, settings *sdk.Config) { settings.Labels = nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := borrowForRollouts(t)
			rollOut(t, server, "2", 1)
			settings := canaryOf(t, server)
			first := connect(t, settings)
			equal(t, subscribe(t, first.Subscriber, rolled).String("n", ""), "2")
			first.Close()

			end(t, server, &settings)
			check(t, server.Stop())
			config := subscribe(t, connect(t, settings).Subscriber, rolled)
			equal(t, config.String("n", ""), "2")
			check(t, server.Restart())
			becomes(t, config, "n", "1")
		})
	}
}

func TestReportsAreSentAgainToANodeThatForgot(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	t.Parallel()
	server := borrowForRollouts(t)
	subscribe(t, connect(t, canaryOf(t, server)).Subscriber, rolled)
	awaitReport(t, server, t.Name(), "applied")
	check(t, errors.Join(server.Stop(), server.Restart()))
	awaitReport(t, server, t.Name(), "applied")
}

func TestFailingReportsAreRetriedAndHoldNothingUp(t *testing.T) {
	t.Parallel()
	server := borrowForRollouts(t)
	front := newFront(t, server)
	var failures atomic.Int32
	var mended atomic.Bool
	front.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != "/v1/reports" || mended.Load() {
			next.ServeHTTP(w, r)
			return
		}
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "rejected") {
			failures.Add(1)
		}
		problem(w, http.StatusInternalServerError, "internal") // a call does not retry this by itself
	})
	settings := canaryOf(t, server)
	settings.Addresses, settings.OnlyAddresses = []string{front.URL}, true
	client := connect(t, settings)
	subscribe(t, client.Subscriber, rolled, sdk.ValidatedBy(noPoison))
	other := subscribe(t, client.Subscriber, "shop/other")
	rollOut(t, server, "poison", 1)
	until(t, "the rejection to fail", func() bool { return failures.Load() > 0 })
	write(t, server.Client, "shop/other.yaml", "m: 2")
	becomes(t, other, "m", "2")
	mended.Store(true)
	equal(t, awaitRejection(t, server).State, "aborted")
}

func TestAnAnonymousClientDoesNotReport(t *testing.T) {
	t.Parallel()
	server := borrow(t, map[string]string{"shop/open.yaml": "n: 1"})
	must(server.SetRule(t.Context(), "shop/open.yaml", sdk.Rule{Public: true}))
	front := newFront(t, server)
	front.set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/v1/reports" {
			t.Error("it reported")
		}
		next.ServeHTTP(w, r)
	})
	client := connect(t, sdk.Config{Addresses: []string{front.URL}})
	subscribe(t, client.Subscriber, "shop/open.yaml")
	host := must(os.Hostname())
	equal(t, must(server.Clients(t.Context(), "shop/open.yaml")).Clients[0].Name, host+"/"+filepath.Base(os.Args[0]))
	client.Close() // which sends any that are left
}

func TestToolsReadTheStableText(t *testing.T) {
	t.Parallel()
	server := borrowForRollouts(t)
	rollOut(t, server, "2", 1)
	client := connect(t, canaryOf(t, server))
	equal(t, must(client.Render(t.Context(), rolled)).Text, "{\"n\":1}\n")
	equal(t, must(client.Explain(t.Context(), rolled))[0].Value, "1")
	equal(t, must(client.Render(t.Context(), rolled, sdk.AsClient())).Text, "{\"n\":2}\n")
	equal(t, must(client.Explain(t.Context(), rolled, sdk.AsClient()))[0].Value, "2")
	equal(t, must(server.Clients(t.Context(), rolled)).Clients, []sdk.Holder{})
	equal(t, must(client.Get(t.Context(), rolled)).Text, "n: 1")
	_, err := client.Put(t.Context(), rolled, "n: 3")
	is(t, err, sdk.ErrRolloutInProgress)
}

func TestAStableClientTakesNoCandidate(t *testing.T) {
	t.Parallel()
	server := borrowForRollouts(t)
	rollOut(t, server, "2", 1)
	settings := canaryOf(t, server)
	read := func(stable bool) (string, error) {
		settings.Stable = stable
		client := connect(t, settings)
		defer client.Close()
		config, err := client.Subscribe(t.Context(), rolled)
		if err != nil {
			return "", err
		}
		return config.String("n", ""), nil
	}
	equal(t, must(read(true)), "1")
	equal(t, must(read(false)), "2")

	// The cache now has the candidate.
	check(t, server.Stop())
	defer func() { check(t, server.Restart()) }()
	equal(t, must(read(false)), "2")
	settings.RetryFor = time.Millisecond
	_, err := read(true)
	is(t, err, sdk.ErrUnavailable)
}

func TestBadNamesAndLabelsAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	for _, config := range []sdk.Config{
		{Name: "a\nb"}, {Name: strings.Repeat("n", 256)}, {Name: "\xff"},
		{Labels: []string{"zone"}}, {Labels: []string{"=a"}}, {Labels: []string{"zone=a,b"}}, {Labels: []string{"a=" + strings.Repeat("b", 1024)}},
	} {
		_, err := sdk.New(config)
		is(t, err, sdk.ErrInvalid)
	}
}

func TestADryRunHasThePreviewAndTheViolations(t *testing.T) {
	t.Parallel()
	server := borrow(t, map[string]string{"shop/typed.yaml": "a: x\nn: 1\n"})
	target := sdk.SchemaTarget{Document: "shop/typed.yaml"}
	must(server.SetSchema(t.Context(), target, `{"properties": {"n": {"maximum": 5}}}`))
	defer func() { must(server.DeleteSchema(t.Context(), target)) }()

	result, err := server.Set(t.Context(), target.Document, "n", "6", sdk.DryRun())
	is(t, err, sdk.ErrSchema)
	failure, _ := errors.AsType[*sdk.Error](err)
	equal(t, failure.Violations, []sdk.Violation{{Document: target.Document, Line: 2, Key: "n", Rule: "maximum", Problem: "must satisfy maximum: 5"}})
	equal(t, result.Preview.Changes[0].Keys, []sdk.KeyChange{{Key: "n", Change: "changed", Old: "1", New: "6"}})

	equal(t, must(server.Set(t.Context(), target.Document, "n", "5", sdk.DryRun())).Preview.Changes[0].Content, "a: x\nn: 5\n")
	equal(t, must(server.GetKey(t.Context(), target.Document, "n")), "1")
}
