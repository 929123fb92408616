package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
}

func versionOf(t *testing.T, output string) string {
	t.Helper()
	var result sdk.Result
	if err := json.Unmarshal([]byte(output), &result); err != nil || result.Version == 0 {
		t.Fatalf("no version in %q", output)
	}
	return fmt.Sprint(result.Version)
}

// awaitOutput waits until a running command has printed a text.
func awaitOutput(t *testing.T, output *harness.Buffer, text string) {
	t.Helper()
	harness.Eventually(t, "the output "+text, func() error {
		if !strings.Contains(output.String(), text) {
			return errors.New(output.String())
		}
		return nil
	})
}

func TestClientCommands(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	env := node.CLI().Env
	run := func(name string, test func(*testing.T, *harness.CLI)) {
		t.Run(name, func(t *testing.T) {
			cli := harness.NewCLI(t)
			cli.Env = env[:len(env):len(env)]
			test(t, cli)
		})
	}

	run("put, get, set, rm and ls", func(t *testing.T, cli *harness.CLI) {
		cli.Stdin = "# limits\nmax: 1 # per user\nold: x\n"
		cli.Run("put", "basic/prod.yaml", "-")
		cli.Run("set", "basic/prod.yaml", "max", "-1", "-m", "no limit")
		cli.Run("set", "-m", "flags first", "basic/prod.yaml", "jvm", "--", "-Xmx2g")
		cli.Run("rm", "basic/prod.yaml", "old")
		equal(t, "text", cli.Run("get", "basic/prod.yaml"), "# limits\nmax: -1 # per user\njvm: -Xmx2g\n")
		equal(t, "keys", cli.Run("get", "basic/prod.yaml", "--keys", "--json"), `{"jvm":"-Xmx2g","max":"-1"}`+"\n")
		mentions(t, cli.Run("ls"), "basic\n")
		mentions(t, cli.Run("ls", "basic"), "basic/prod.yaml", "yaml", "admin")
		mentions(t, cli.Fail("set", "basic/prod.yaml", "max", "two", "words"), "usage: keelson set DOC KEY VALUE")
		mentions(t, cli.Fail("set", "basic/prod.yaml", "max", "2", "--if-version", "1"), "is at version")
		mentions(t, cli.Fail("get", "basic/prod"), "did you mean basic/prod.yaml?")
		mentions(t, cli.Fail("get", "basic/prod.yaml", "absent"), `no key "absent"`)
		mentions(t, cli.Fail("get", "prod.yaml"), "NAMESPACE/DATAID")
		cli.Run("rm", "basic/prod.yaml")
		mentions(t, cli.Fail("get", "basic/prod.yaml"), "no document basic/prod.yaml")
	})

	run("ls --deleted", func(t *testing.T, cli *harness.CLI) {
		version := versionOf(t, cli.Run("set", "emptied/a.yaml", "size", "1", "--json"))
		cli.Run("rm", "emptied/a.yaml", "-m", "no longer read")
		mentions(t, cli.Run("ls", "--deleted"), "emptied\n")
		mentions(t, cli.Run("ls", "emptied", "--deleted"), "emptied/a.yaml", "admin", "no longer read")
		mentions(t, cli.Run("ls", "emptied", "--deleted", "--json"), `"dataId":"a.yaml"`, `"deleted":true`)
		cli.Run("rollback", "emptied/a.yaml", version)
		mentions(t, cli.Try("ls", "emptied", "--deleted").Stderr, "no deleted document")
	})

	run("files as people save them", func(t *testing.T, cli *harness.CLI) {
		writeFiles(t, cli.Dir, map[string]string{"bad.yaml": "a: 1\nb: 2\na: 3\n", "gbk.properties": "city=\xb1\xb1\xbe\xa9", "twice.txt": "a=1\na=2\n"})
		mentions(t, cli.Fail("put", "files/bad.yaml", "bad.yaml"), "bad.yaml was not published", "line 3")
		mentions(t, cli.Fail("put", "files/city", "gbk.properties"), "line 1", "charset")
		mentions(t, cli.Try("put", "files/city", "gbk.properties", "--charset", "GBK").Stderr, "as properties")
		equal(t, "value", cli.Run("get", "files/city", "city"), "北京\n")
		mentions(t, cli.Try("put", "files/twice.txt", "twice.txt").Stderr, "warning:", "line 2")
		mentions(t, cli.Fail("put", "files/app.yaml", "twice.txt"), "--format")
		mentions(t, cli.Fail("get", "files/bad.yaml"), "no document")
	})

	run("history, diff, blame, rollback and clone", func(t *testing.T, cli *harness.CLI) {
		first := versionOf(t, cli.Run("set", "past/a.properties", "size", "1", "--json", "-m", "start\x1b[2J"))
		cli.Run("set", "past/a.properties", "name", "x", "-m", "add a name")
		third := versionOf(t, cli.Run("set", "past/a.properties", "size", "2", "--json"))
		mentions(t, cli.Run("history", "past/a.properties"), "add a name", `"start\x1b[2J"`)
		mentions(t, cli.Run("diff", "past/a.properties"), "-size=1\n+size=2\n")
		equal(t, "key diff", strings.Fields(cli.Run("diff", "past/a.properties", first, third, "--keys")),
			strings.Fields("CHANGE KEY OLD NEW changed size 1 2 added name x"))
		mentions(t, cli.Run("blame", "past/a.properties", "name"), "add a name")

		cli.Run("clone", "past/a.properties", "past/b")
		mentions(t, cli.Fail("clone", "past/a.properties", "past/b"), "past/b already exists")
		cli.Run("rm", "past/a.properties")
		cli.Run("rollback", "past/a.properties", first)
		equal(t, "rolled back", cli.Run("get", "past/a.properties"), "size=1\n")
		mentions(t, cli.Run("diff", "past/a.properties", "past/b"), "+name=x")
		equal(t, "the clone keeps its format", cli.Run("get", "past/b", "size"), "2\n")
	})

	run("render and search", func(t *testing.T, cli *harness.CLI) {
		cli.Run("set", "views/base.yaml", "db.host", "h1")
		cli.Run("set", "views/base.yaml", "db.port", "5432")
		cli.Run("set", "views/prod.properties", "db.host", "it's Findable")
		equal(t, "json", cli.Run("render", "views/base,prod"), `{"db":{"host":"it's Findable","port":5432}}`+"\n")
		cli.Run("render", "views/base,prod", "--out", "app.env")
		equal(t, "env", string(must(os.ReadFile(filepath.Join(cli.Dir, "app.env")))(t)), "DB_HOST=\"it's Findable\"\nDB_PORT=5432\n")
		mentions(t, cli.Run("render", "views/base,prod", "--explain"), "views/prod.properties@", "h1 in views/base.yaml@")
		mentions(t, cli.Fail("render", "views/base,prdo"), "no profile views/prdo")
		equal(t, "search", strings.Fields(cli.Run("search", "findable")), strings.Fields("DOCUMENT KEY VALUE views/prod.properties db.host it's Findable"))
	})

	run("watch", func(t *testing.T, cli *harness.CLI) {
		cli.Run("set", "seen/a", "n", "1")
		var output harness.Buffer
		watcher := cli.Command("watch", "seen/*")
		watcher.Stdout = &output
		if err := watcher.Start(); err != nil {
			t.Fatal(err)
		}
		awaitOutput(t, &output, "==> seen/a, version")
		cli.Run("set", "seen/b", "size", "2")
		awaitOutput(t, &output, "size: 2\n")
		cli.Run("rm", "seen/a")
		awaitOutput(t, &output, ": deleted\n")
		if err := errors.Join(watcher.Process.Signal(os.Interrupt), watcher.Wait()); err != nil {
			t.Fatal(err)
		}
	})

	run("edit", func(t *testing.T, cli *harness.CLI) {
		writeFiles(t, cli.Dir, map[string]string{
			"my editor": "#!/bin/sh\necho \"$LINE\" >>\"$1\"\n[ -z \"$RIVAL\" ] || \"$RIVAL\" set drafts/a.yaml rival here\n",
		})
		cli.Env = append(cli.Env, "EDITOR='./my editor'", "LINE=first: 1")
		cli.Run("edit", "drafts/a.yaml")
		equal(t, "created", cli.Run("get", "drafts/a.yaml"), "first: 1\n")

		keptIn := func(message string) string {
			return regexp.MustCompile(`kept in (\S+)\. `).FindStringSubmatch(message)[1]
		}
		cli.Env = append(cli.Env, "LINE=broken: [")
		refused := cli.Fail("edit", "drafts/a.yaml")
		mentions(t, refused, "line")
		equal(t, "the refused text", string(must(os.ReadFile(keptIn(refused)))(t)), "first: 1\nbroken: [\n")

		cli.Env = append(cli.Env, "LINE=mine: 2", "RIVAL="+harness.Binary(t))
		conflict := cli.Fail("edit", "drafts/a.yaml")
		mentions(t, conflict, "someone else has changed")
		equal(t, "the rival's text stands", cli.Run("get", "drafts/a.yaml"), "first: 1\nrival: here\n")
		mentions(t, cli.Run("diff", "drafts/a.yaml", "--file", keptIn(conflict)), "-rival: here\n+mine: 2\n")
	})

	run("apply", func(t *testing.T, cli *harness.CLI) {
		cli.Run("set", "git/stale", "a", "1")
		cli.Run("set", "git/same", "a", "1")
		cli.Run("set", "elsewhere/kept", "a", "1")
		writeFiles(t, cli.Dir, map[string]string{
			"repo/README.md": "hello", "repo/.git/config": "[", "repo/git/.swp": "[", "repo/git/same": "a: 1\n",
			"repo/git/new.toml": "a = 1\n", "repo/git2/bad.json": "{\n\"a\": }",
		})
		mentions(t, cli.Fail("apply", "repo"), "nothing was published", "bad.json", "line 2")
		writeFiles(t, cli.Dir, map[string]string{"repo/git2/bad.json": "{}"})
		mentions(t, cli.Run("apply", "repo", "--dry-run", "--prune", "--diff"), "create git/new.toml", "+a = 1", "delete git/stale")
		cli.Fail("get", "git/new.toml")

		version := versionOf(t, cli.Run("apply", "repo", "--prune", "--json", "-m", "from git"))
		for _, doc := range []string{"git/new.toml", "git2/bad.json", "git/stale"} {
			equal(t, "version of "+doc, fmt.Sprint(must(node.Client().History(t.Context(), doc))(t)[0].Version), version)
		}
		equal(t, "an unchanged document's versions", len(must(node.Client().History(t.Context(), "git/same"))(t)), 1)
		cli.Run("get", "elsewhere/kept")
		mentions(t, cli.Try("apply", "repo", "--prune").Stderr, "nothing to change")
	})
}

func TestExportThenApplyGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	from, to := harness.NewNode(t).Start(), harness.NewNode(t)
	to.Settings = "keelson.limits.transaction-documents: 5"
	to.Start().AwaitHealthy()
	from.AwaitHealthy()
	ops := []sdk.Op{
		{Doc: "shop/override.properties", Text: "a { b = 1 }\r\n", Format: "hocon"},
		{Doc: "shop/empty"},
		{Doc: "shop/marked.sql", Text: "\uFEFFselect 1\x00"},
	}
	for i, name := range []string{"eu.west", "pre-prod", "a:b", "Prod", "prod", "PROD", "con", "nul.yaml", "配置", "é", "É", strings.Repeat(":", 255)} {
		ops = append(ops, sdk.Op{Doc: "shop/" + name, Text: fmt.Sprintf("n: %d", i)}, sdk.Op{Doc: name + "/doc", Text: fmt.Sprintf("m: %d\n", i)})
	}
	must(from.Client().Transact(t.Context(), ops))(t)

	dir, exporter, applier := t.TempDir(), from.CLI(), to.CLI()
	exporter.Run("export", dir)
	folded := map[string]bool{}
	for _, path := range must(filepath.Glob(dir + "/*/*"))(t) {
		name := strings.ToLower(strings.TrimPrefix(path, dir))
		if folded[name] || strings.Contains(name, ":") || strings.HasPrefix(filepath.Base(name), "nul") {
			t.Errorf("some file system cannot hold %s", name)
		}
		folded[name] = true
	}
	mentions(t, applier.Fail("apply", dir), "nothing was published", "--split")
	applier.Run("apply", dir, "--split")
	client := to.Client()
	for _, op := range ops {
		want, got := must(from.Client().Get(t.Context(), op.Doc))(t), must(client.Get(t.Context(), op.Doc))(t)
		equal(t, op.Doc, []string{got.Text, got.Format}, []string{op.Text, want.Format})
	}

	writeFiles(t, dir, map[string]string{"shop/empty": "my: edit"})
	exporter.Run("set", "aaa/first", "a", "1")
	mentions(t, exporter.Fail("export", dir), "nothing was written", "shop/empty", "--force")
	equal(t, "a refused export wrote something", exists(filepath.Join(dir, "aaa")), false)
}

func TestCommandsWarnOfAStaleAnswer(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 2, "").Start()
	leader, others := cluster.Roles()
	cli := leader.CLI()
	cli.Run("set", "shop/prod.yaml", "a", "1")
	reads := map[string][]string{
		`{"a":1}`: {"render", "shop/prod"}, "1": {"run", "shop/prod", "--", "printenv", "A"},
		"a: 1": {"get", "shop/prod.yaml", "--local"}, "shop": {"ls", "--local"},
	}
	for want, args := range reads {
		equal(t, args[0], cli.Try(args...), harness.Output{Stdout: want + "\n"})
	}
	others[0].Kill()
	harness.Eventually(t, "the node to lose its health", func() error {
		if leader.Health() == nil {
			return errors.New("it is healthy")
		}
		return nil
	})
	for want, args := range reads {
		output := cli.Try(args...)
		equal(t, args[0], output.Stdout, want+"\n")
		equal(t, args[0]+"'s warnings", strings.Count(output.Stderr, "may be stale"), 1)
	}
}

func TestClusterStatusShowsLagAndWatches(t *testing.T) {
	t.Parallel()
	cli := harness.NewNode(t).Start().AwaitHealthy().CLI()
	awaitText(t, startInBackground(t, cli, "watch", "shop/*").stderr.String, "waiting")
	header, row, _ := strings.Cut(cli.Run("cluster", "status"), "\n")
	equal(t, "the last columns", strings.Fields(header)[7:], []string{"LAG", "WATCHES", "HEALTH"})
	equal(t, "their values", strings.Fields(row)[7:], []string{"0", "1", "ok"})
}
