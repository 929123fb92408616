package tests

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func TestWhatThePreviousReleaseTookStaysReadable(t *testing.T) {
	t.Parallel()
	const onProfile = "spring.config.activate.on-profile"
	refusedNow := map[string]string{
		"old/default.yml":  "a: 1\nspring.config.import: other.yml\n",
		"old/include.yml":  "a: 1\nspring.profiles.include: db\n",
		"old/flow.yml":     "a: 1\nm: {host:db1}\nids: !!set {x, y}\n",
		"old/breaks.yml":   "a: 1\nb: \"x\u0085y\"\n",
		"old/relaxed.yml":  "a: 1\n---\nspring.config.activate.onProfile: x & y | z\na: 2\n",
		"old/p.properties": "a=1\n#---\n# next\n" + onProfile + "=x y\na=2\n",
	}
	// The first node is of the previous release, and keeps the cluster at its version.
	cluster := harness.NewCluster(t, 3, "")
	old, upgraded := cluster.Nodes[0], cluster.Nodes[1]
	old.StartProgram(harness.BinaryAt(t, harness.PreviousRelease), "serve", "--listen", old.HTTP, "--raft-addr", old.Raft, "--peers", strings.Join(old.Peers, ","))
	cluster.Start()
	for doc, text := range refusedNow {
		must(old.Client().Put(t.Context(), doc, text))(t)
	}
	must(old.Client().Put(t.Context(), "old/prod.env", "not: dotenv", sdk.Format("text")))(t)

	client := upgraded.Client()
	newWrites := []func() (sdk.Result, error){
		func() (sdk.Result, error) { return client.Put(t.Context(), "new/a.env", "A=1") },
		func() (sdk.Result, error) { return client.Put(t.Context(), "new/a.p12", "\x80") },
		func() (sdk.Result, error) { return client.Put(t.Context(), "new/a.json", "{} // none") },
		func() (sdk.Result, error) { return client.Put(t.Context(), "new/a.yaml", "a: !Ref b") },
		func() (sdk.Result, error) { return client.Set(t.Context(), "new/b.yaml", "v", "1.10", sdk.AsString()) },
		func() (sdk.Result, error) { return client.Set(t.Context(), "old/relaxed.yml", "a", "3", sdk.Part(2)) },
	}
	for i, write := range newWrites {
		_, err := write()
		mentions(t, fmt.Sprint(i, err), "needs cluster version 2")
	}
	old.Stop()
	cluster.Start()
	harness.Eventually(t, "the cluster version to rise", func() error {
		_, err := newWrites[0]()
		return err
	})
	for _, write := range newWrites {
		must(write())(t)
	}

	for doc, text := range refusedNow {
		if doc != "old/relaxed.yml" {
			equal(t, doc, must(client.Get(t.Context(), doc))(t).Text, text)
		}
		equal(t, "a key of "+doc, strings.Trim(must(client.Render(t.Context(), doc, sdk.Key("a")))(t).Text, "\"\n"), "1")
		must(client.Set(t.Context(), doc, "a", "5"))(t)
		equal(t, "an edit of "+doc, must(client.GetKey(t.Context(), doc, "a"))(t), "5")
		if _, err := client.Put(t.Context(), doc, text); !errors.Is(err, sdk.ErrBadContent) {
			t.Errorf("publishing %s again: %v", doc, err)
		}
	}
	must(client.Put(t.Context(), "old/prod.env", "still: not dotenv"))(t)
	equal(t, "the format of a stored .env", must(client.Get(t.Context(), "old/prod.env"))(t).Format, "text")
	equal(t, "Spring's answer beside it", must(readWithToken(t.Context(), upgraded, "/spring/old/prod", upgraded.Token()))(t).StatusCode, 200)
}
