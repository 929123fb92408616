package tests

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func decoded[T any](t *testing.T, output string) (value T) {
	t.Helper()
	must(0, json.Unmarshal([]byte(output), &value))(t)
	return value
}

// appendingEditor adds a line to whatever is edited.
func appendingEditor(t *testing.T, cli *harness.CLI, line string) {
	writeFiles(t, cli.Dir, map[string]string{"editor": "#!/bin/sh\necho '" + line + "' >>\"$1\"\n"})
	cli.Env = append(cli.Env, "EDITOR=./editor")
}

func keptText(t *testing.T, message string) string {
	t.Helper()
	mentions(t, message, "kept in")
	return string(must(os.ReadFile(regexp.MustCompile(`kept in (\S+)\. `).FindStringSubmatch(message)[1]))(t))
}

func TestReleaseCommands(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	admin, token := node.Client(), node.Token()
	as := func(t *testing.T, token string) *harness.CLI {
		cli := harness.NewCLI(t)
		cli.Env = []string{"KEELSON_ADDR=" + node.HTTP, "KEELSON_TOKEN=" + token}
		return cli
	}

	t.Run("schemas", func(t *testing.T) {
		cli := as(t, token)
		const schema = `{"properties": {"pool": {"type": "integer", "maximum": 50}}}`
		writeFiles(t, cli.Dir, map[string]string{"schema.json": schema, "needs.json": `{"required": ["host"]}`, "repo/typed/prod.yaml": "pool: 70\n"})
		cli.Run("set", "typed/prod.yaml", "pool", "99")
		mentions(t, cli.Fail("schema", "set", "typed/prod.yaml", "schema.json"), "not attached", "typed/prod.yaml:1: pool")
		cli.Run("set", "typed/prod.yaml", "pool", "5")
		cli.Run("schema", "set", "typed/prod.yaml", "schema.json")
		equal(t, "the schema", cli.Run("schema", "get", "typed/prod.yaml"), schema)
		mentions(t, cli.Fail("schema", "set", "typed/prod.yaml", "schema.json", "--if-version", "0"), "read it again")
		read := versionOf(t, cli.Run("schema", "get", "typed/prod.yaml", "--json"))
		cli.Run("schema", "set", "typed/prod.yaml", "schema.json", "--if-version", read)
		mentions(t, cli.Fail("schema", "rm", "typed/prod.yaml", "--if-version", read), "read it again")
		mentions(t, cli.Fail("set", "typed/prod.yaml", "pool", "51"), "typed/prod.yaml:1: pool", "(maximum)", "keelson schema get")
		mentions(t, cli.Fail("apply", "repo", "--dry-run"), "would refuse", "changed pool", "(maximum)")
		refused := cli.Try("set", "typed/prod.yaml", "pool", "51", "--dry-run", "--json")
		equal(t, "the status", refused.Status, 1)
		equal(t, "the rule", decoded[sdk.Result](t, refused.Stdout).Preview.Problem.Violations[0].Rule, "maximum")

		cli.Run("set", "typed/base.yaml", "host", "h")
		cli.Run("schema", "set", "typed/base,prod", "needs.json")
		mentions(t, cli.Fail("rm", "typed/base.yaml", "host"), "host is required")
		equal(t, "the list", strings.Fields(cli.Run("schema", "list")), strings.Fields("NAME KIND typed/base,prod view typed/prod.yaml document"))
		cli.Run("schema", "rm", "typed/base,prod")
		mentions(t, cli.Fail("schema", "get", "typed/base,prod"), "keelson schema list")
	})

	t.Run("no dry run or proposal publishes", func(t *testing.T) {
		cli := as(t, token)
		first := versionOf(t, cli.Run("set", "dry/a.yaml", "size", "1", "--json"))
		cli.Run("set", "dry/a.yaml", "size", "2")
		writeFiles(t, cli.Dir, map[string]string{"new.yaml": "size: 3\n", "repo/dry/a.yaml": "size: 3\n", "repo/dry/a.yaml~": "[", "repo/dry/#a.yaml#": "["})
		appendingEditor(t, cli, "m: 1")
		before := cli.Run("ls", "dry")
		for _, args := range [][]string{
			{"put", "dry/a.yaml", "new.yaml"}, {"set", "dry/a.yaml", "size", "3"}, {"rm", "dry/a.yaml"}, {"rm", "dry/a.yaml", "size"},
			{"rollback", "dry/a.yaml", first}, {"clone", "dry/a.yaml", "dry/b.yaml"}, {"edit", "dry/a.yaml"}, {"apply", "repo"},
			{"rollout", "start", "dry/a.yaml", "new.yaml", "--percent", "5"},
		} {
			dryRun := cli.Try(append(args, "--dry-run", "--diff")...)
			mentions(t, dryRun.Stderr, "keys of dry/", "clients affected: none", "would accept")
			mentions(t, dryRun.Stdout, "size: 2\n")
			id := decoded[sdk.Result](t, cli.Run(append(args, "--propose", "--json")...)).Proposal.ID
			mentions(t, cli.Run("proposal", "show", id), "size: 2\n")
			cli.Run("proposal", "decline", id)
			equal(t, "the documents after "+args[0], cli.Run("ls", "dry"), before)
		}
		equal(t, "a dryRun edit", keptText(t, cli.Try("edit", "dry/a.yaml", "--dry-run").Stderr), "size: 2\nm: 1\n")

		reader := as(t, must(admin.CreateToken(t.Context(), sdk.Token{Name: "ci", Grant: sdk.Grant{Role: "reader", Scopes: []string{"dry/*"}}}))(t).Secret)
		checked := reader.Try("apply", filepath.Join(cli.Dir, "repo"), "--dry-run")
		mentions(t, checked.Stderr, "skipping dry/a.yaml~", "skipping dry/#a.yaml#", "the server has not checked")
		equal(t, "a reader's status", checked.Status, 0)
	})

	t.Run("slips are pointed out", func(t *testing.T) {
		cli := as(t, token)
		writeFiles(t, cli.Dir, map[string]string{
			"misspelt.json": `{"x-team": "a", "properties": {"maximum": {"anyOf": [{"maximun": 1}]}}}`, "invalid.json": `{"properties": {"a": {"type": "int"}}}`,
		})
		warnings := cli.Try("schema", "set", "slip/prdo.yaml", "misspelt.json").Stderr
		mentions(t, warnings, `"maximun" is not a keyword`, "no document slip/prdo.yaml yet")
		equal(t, "warnings", strings.Count(warnings, "warning:"), 2)
		invalid := cli.Fail("schema", "set", "slip/prdo.yaml", "invalid.json")
		mentions(t, invalid, "/properties/a/type", "integer")
		equal(t, "lines", strings.Count(invalid, "\n"), 1)
		mentions(t, cli.Try("review", "require", "slpi").Stderr, "no documents yet")
		cli.Run("review", "lift", "slpi")

		cli.Run("set", "slip/prod.yaml", "a", "1")
		mentions(t, cli.Fail("rollout", "start", "slip/prod.yaml", "--set", "a=2", "--set", "b=2", "--percent", "10"), "one key")
		mentions(t, cli.Try("rollout", "start", "slip/prod.yaml", "--set", "a=2", "--percent", "10%").Stderr, "to 10%", "no client is a canary")
		cli.Run("rollout", "abort", "slip/prod.yaml")
	})

	t.Run("rollouts", func(t *testing.T) {
		cli := as(t, token)
		const doc = "rolled/prod.yaml"
		cli.Run("set", doc, "pool", "5")
		mentions(t, cli.Fail("rollout", "start", doc, "--set", "pool=6"), "percent")
		mentions(t, cli.Fail("rollout", "start", doc, "--percent", "5"), "FILE", "--set")
		mentions(t, cli.Fail("rollout", "start", doc, "--set", "pool=6", "--percent", "NaN"), "0 to 100")
		id := versionOf(t, cli.Run("rollout", "start", doc, "--set", "pool=6", "--label", "ring=canary", "--json"))
		const stable, candidate = `{"pool":5}` + "\n", `{"pool":6}` + "\n"
		equal(t, "a preview without the label", cli.Run("render", doc, "--preview"), stable)
		equal(t, "a preview by flag", cli.Run("render", doc, "--preview", "--client-label", "ring=canary"), candidate)
		mentions(t, cli.Fail("render", doc, "--client-label", "ring=canary"), "--watch or --preview")
		mentions(t, cli.Fail("run", doc, "--client-label", "ring=canary", "--", "true"), "--restart")
		mentions(t, cli.Fail("render", doc, "--preview", "--out", "app.json"), "preview")
		cli.Env = append(cli.Env, "KEELSON_CLIENT_LABELS=zone=a,ring=canary")
		equal(t, "a preview by variable", cli.Run("render", doc, "--preview"), candidate)
		equal(t, "a single render", cli.Run("render", doc), stable)
		cli.Run("render", doc, "--out", "app.json")
		equal(t, "a file that is written once", fileText(filepath.Join(cli.Dir, "app.json"))(), stable)
		equal(t, "run", cli.Run("run", doc, "--", "printenv", "POOL"), "5\n")
		equal(t, "run --restart --stable", cli.Run("run", "--restart", "--stable", doc, "--", "printenv", "POOL"), "5\n")
		mentions(t, cli.Try("clients", doc).Stderr, "no client")
		equal(t, "run --restart", cli.Run("run", "--restart", doc, "--", "printenv", "POOL"), "6\n")
		watcher := startInBackground(t, cli, "watch", doc, "--client-name", "flagged")
		awaitText(t, watcher.stdout.String, "pool: 6")
		mentions(t, cli.Fail("run", doc, "sh", "-c", "echo"), "put -- between")
		mentions(t, cli.Fail("run", doc, "--restrat", "--", "sh"), "unknown flag")
		mentions(t, cli.Run("clients", doc), "flagged", "ring=canary", id+" (canary)")
		cli.Run("set", "rolled/base.yaml", "host", "h")
		for _, view := range []string{"rolled/prod", "rolled/base,prod"} {
			mentions(t, cli.Run("clients", view), "flagged", doc, id+" (canary)")
		}
		mentions(t, cli.Fail("clients", "rolled/prdo.yaml"), "no document has that name")
		mentions(t, cli.Try("export", "out", "--namespace", "roled").Stderr, "warning: roled has no document")

		cli.Run("rollout", "widen", doc, "--percent", "100", "--if-rollout", id)
		mentions(t, cli.Run("rollout", "status", doc), "active", "100%, ring=canary", "are canaries", "-pool: 5\n+pool: 6\n")
		equal(t, "get", cli.Run("get", doc), "pool: 5\n")
		equal(t, "render", cli.Run("render", doc), stable)
		cli.Run("export", "out", "--namespace", "rolled")
		equal(t, "export", string(must(os.ReadFile(filepath.Join(cli.Dir, "out", doc)))(t)), "pool: 5\n")
		equal(t, "diff", cli.Run("diff", doc, "--file", "out/"+doc), "")
		mentions(t, cli.Try("apply", "out").Stderr, "nothing to change")
		appendingEditor(t, cli, "more: 1")
		refused := cli.Fail("edit", doc)
		mentions(t, refused, "keelson rollout abort")
		equal(t, "the refused text", keptText(t, refused), "pool: 5\nmore: 1\n")

		mentions(t, cli.Fail("rollout", "promote", doc, "--if-rollout", "1"), "keelson rollout status")
		cli.Run("rollout", "abort", doc, "-m", "second thoughts")
		mentions(t, cli.Run("rollout", "list"), id, "aborted", "second thoughts")
		cli.Stdin = cli.Run("rollout", "status", doc, "--candidate")
		cli.Run("rollout", "start", doc, "-", "--address", "127.0.0.1")
		cli.Run("rollout", "promote", doc)
		equal(t, "promoted", cli.Run("get", doc), "pool: 6\n")
	})

	t.Run("a rendered file rejects a candidate that it cannot take", func(t *testing.T) {
		cli := as(t, token)
		cli.Run("set", "filed/prod.yaml", "db.host", "h")
		var output harness.Buffer
		renderer := cli.Command("render", "filed/prod", "--key", "db", "--out", "db.json", "--watch", "--client-name", "sidecar")
		renderer.Stderr = &output
		must(0, renderer.Start())(t)
		awaitOutput(t, &output, "wrote db.json")
		cli.Stdin = "database: {host: h}\n"
		cli.Run("rollout", "start", "filed/prod.yaml", "-", "--label", "name=sidecar")
		equal(t, "the reason", awaitAbort(t, admin, "filed/prod.yaml").Reason, `rejected by sidecar: there is no key "db"`)
		must(0, errors.Join(renderer.Process.Signal(os.Interrupt), renderer.Wait()))(t)
	})

	t.Run("a client's words cannot steer a terminal", func(t *testing.T) {
		cli := as(t, token)
		const doc = "loud/prod.yaml"
		cli.Run("set", doc, "n", "1")
		app := must(sdk.New(sdk.Config{Addresses: []string{node.HTTP}, Token: token, Name: "loud", Logger: slog.New(slog.DiscardHandler)}))(t)
		defer app.Close()
		config := must(app.Subscribe(t.Context(), doc, sdk.ValidatedBy(func(values *sdk.Values) error {
			if values.Int("n", 0) != 1 {
				return errors.New("unfit\x1b[2J\u009b2J\r")
			}
			return nil
		})))(t)
		defer config.Close()
		cli.Run("rollout", "start", doc, "--set", "n=2", "--percent", "100")
		awaitAbort(t, admin, doc)
		cli.Run("set", doc, "n", "3")
		awaitText(t, func() string { return cli.Run("clients", doc) }, "rejected: ")
		for _, args := range [][]string{{"clients", doc}, {"rollout", "status", doc}, {"rollout", "list"}, {"history", doc}} {
			for _, output := range []string{cli.Run(args...), cli.Run(append(args, "--json")...)} {
				if mentions(t, output, "unfit"); strings.ContainsAny(output, "\x1b\u009b\r") {
					t.Errorf("%v printed %q", args, output)
				}
			}
		}
	})

	t.Run("review", func(t *testing.T) {
		const doc = "guarded/prod.yaml"
		must(admin.CreateUser(t.Context(), "second", harness.Password, sdk.Grant{Role: "editor", Scopes: []string{"guarded/*"}}))(t)
		author, approver := as(t, token), as(t, must(node.Client().Login(t.Context(), "second", harness.Password))(t).Token)
		author.Run("set", doc, "a", "1")
		author.Run("review", "require", "guarded")
		equal(t, "the list", author.Run("review", "list"), "guarded\n")
		mentions(t, author.Fail("set", doc, "a", "2"), "--propose")
		mentions(t, author.Try("set", doc, "a", "2", "--dry-run").Stderr, "only with --propose")
		appendingEditor(t, author, "c: 1")
		refused := author.Fail("edit", doc)
		equal(t, "the refused text", keptText(t, refused), "a: 1\nc: 1\n")
		mentions(t, refused, ".yaml --propose")

		propose := func(args ...string) string {
			return decoded[sdk.Result](t, author.Run(append(args, "--json")...)).Proposal.ID
		}
		first, second := propose("set", doc, "a", "2", "--propose", "-m", "raise a"), propose("set", doc, "b", "1", "--propose")
		mentions(t, approver.Run("proposal", "list"), first, second, "raise a")
		equal(t, "completion", slices.Contains(strings.Fields(approver.Run("__complete", "proposal", "approve", "")), first), true)
		mentions(t, approver.Run("proposal", "show", first), "admin", "-a: 1\n+a: 2\n")
		mentions(t, author.Fail("proposal", "approve", first), "second person")
		approver.Run("proposal", "approve", first)
		mentions(t, approver.Run("proposal", "list"), "stale")
		mentions(t, approver.Fail("proposal", "approve", second), "keelson proposal renew "+second)
		approver.Run("proposal", "approve", propose("proposal", "renew", second))
		equal(t, "the text", author.Run("get", doc), "a: 2\nb: 1\n")
		equal(t, "open proposals", approver.Run("proposal", "list", "--json"), "[]\n")
		mentions(t, approver.Run("proposal", "list", "--all"), "approved", "renewed")
		mentions(t, approver.Fail("proposal", "show", "absent"), "keelson proposal list")
		author.Run("review", "lift", "guarded")
		author.Run("set", doc, "a", "3")
	})
}
