package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

func lacks(t *testing.T, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Fatalf("%q is in:\n%s", unwanted, text)
	}
}

func TestCommandsCatchSlips(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	environment := node.CLI().Env
	for name, test := range map[string]func(*testing.T, *harness.CLI){
		"a flag is never a value":            testFlagsAreNotValues,
		"a value may start with a dash":      testDashedValues,
		"a write says what is new":           testWritesSayWhatIsNew,
		"a profile is not its document":      testProfileForDocument,
		"an empty pipe empties nothing":      testEmptyInput,
		"a log gets no values":               testPreviewsKeepValues,
		"apply says whose work it undoes":    testApplyNamesAuthors,
		"what a merge leaves is not applied": testMergeLeftovers,
		"a refusal names its schema":         testSchemaIsNamed,
		"a mistyped command":                 testMistypedCommands,
		"errors have the right cure": func(t *testing.T, cli *harness.CLI) {
			mentions(t, cli.Fail("ls", "--addr", "https://"+node.HTTP), "use http://")
			testCures(t, cli)
		},
	} {
		t.Run(name, func(t *testing.T) {
			cli := harness.NewCLI(t)
			cli.Env = append(cli.Env, environment...)
			test(t, cli)
		})
	}
}

func testFlagsAreNotValues(t *testing.T, cli *harness.CLI) {
	cli.Run("set", "flags/a", "k", "1")
	writeFiles(t, cli.Dir, map[string]string{"new.yaml": "k: 2\n", "repo/flags/a": "k: 2\n"})
	before := cli.Run("ls", "flags")
	for _, flag := range []string{"--dry-run", "--dry-run=true", "--propose", "--help", "-h"} {
		for _, line := range []string{
			"set flags/a k FLAG", "set flags/a k=2 FLAG", "set flags/a FLAG 2", "set flags/a FLAG k 2", "set flags/a k FLAG -2", "set flags/a k -- -2 FLAG",
			"set flags/a k 2 -m FLAG", "put flags/a new.yaml -m FLAG", "rm flags/a -m FLAG", "apply repo --message FLAG", "clone flags/a flags/b -m FLAG",
			"rollout start flags/a new.yaml --percent 5 -m FLAG", "rollout start flags/a --percent 5 --set FLAG",
		} {
			line = strings.Replace(line, "FLAG", flag, 1)
			cli.Try(strings.Fields(line)...)
			equal(t, "the documents after "+line, cli.Run("ls", "flags"), before)
		}
	}
	mentions(t, cli.Fail("set", "flags/a", "k", "--dry-run"), "The value is missing")
	mentions(t, cli.Fail("set", "flags/a", "db.pool=5"), "keelson set flags/a db.pool 5")
	mentions(t, cli.Run("set", "flags/a", "k", "--help"), "Usage:")
	mentions(t, cli.Run("set", "flags/a", "--dry-run", "k", "2"), "changed k\n")
	mentions(t, cli.Fail("set", "flags/a", "k", "--dryrun"), "misspelt flag")
	mentions(t, cli.Fail("set", "flags/a", "k", "2", "--dryrun"), "unknown flag")
	mentions(t, cli.Fail("rollout", "abort", "flags/a", "-m", "--dry-run"), "--message needs a value")
}

func testDashedValues(t *testing.T, cli *harness.CLI) {
	for _, line := range []string{
		"dash/a k -1", "dash/a k -Xmx512m", "dash/a k -march=native", "dash/a k --verbose", "dash/a k -- -", "dash/a -m -why k -2", "--json dash/a k -3",
		"dash/a -- k -Xmx1g", "-- dash/a k --json", "dash/a k -- --dry-run", "dash/a k -- --",
	} {
		words := strings.Fields(line)
		cli.Run(append([]string{"set"}, words...)...)
		equal(t, line, cli.Run("get", "dash/a", "k"), words[len(words)-1]+"\n")
	}
}

func testWritesSayWhatIsNew(t *testing.T, cli *harness.CLI) {
	writeFiles(t, cli.Dir, map[string]string{"prod.vars": "export A=1\nB=2\n"})
	for _, step := range [][2]string{
		{"set fresh/a.yaml k 1", "created fresh/a.yaml in a new namespace with the key k,"},
		{"set fresh/b.yaml k 1", "created fresh/b.yaml with the key k,"},
		{"set fresh/b.yaml j 1", "added the key j to fresh/b.yaml,"},
		{"set fresh/b.yaml j 2", "set j in fresh/b.yaml,"},
		{"put fresh/prod.vars prod.vars", "created fresh/prod.vars as plain text, with no keys,"},
		{"put fresh/prod.vars prod.vars", "published fresh/prod.vars as plain text, with no keys,"},
		{"run fresh/prod.vars -- true", "keelson: fresh/prod.vars is plain text"},
		{"put fresh/prod.properties prod.vars", "remove the word export"},
	} {
		mentions(t, cli.Try(strings.Fields(step[0])...).Stderr, step[1])
	}
	equal(t, "a variable of the file", cli.Run("run", "fresh/prod", "--", "printenv", "B"), "2\n")
}

func testProfileForDocument(t *testing.T, cli *harness.CLI) {
	cli.Run("set", "web/base.yaml", "a", "1")
	cli.Run("set", "web/prod.yaml", "b", "1")
	appendingEditor(t, cli, "b: 2")
	for _, line := range []string{"set web/prod b 2", "set web/prod b 2 --dry-run", "set web/prod b 2 --propose"} {
		mentions(t, cli.Fail(strings.Fields(line)...), "would hide web/prod.yaml", "--if-version 0")
	}
	mentions(t, cli.Fail("edit", "web/prod"), "would hide web/prod.yaml", "`keelson put`")
	for _, line := range []string{"rollout start web/prod --set b=2 --percent 5", "rollout status web/prod", "rollout abort web/prod"} {
		mentions(t, cli.Fail(strings.Fields(line)...), "did you mean web/prod.yaml?")
	}
	watcher := startInBackground(t, cli, "watch", "web/prod", "web/base,prod")
	awaitText(t, watcher.stderr.String, "did you mean web/prod.yaml?")
	awaitText(t, watcher.stdout.String, `{"a":1,"b":1}`)

	first := versionOf(t, cli.Run("set", "web/prod", "b", "2", "--if-version", "0", "--json"))
	cli.Run("export", "out", "--namespace", "web")
	cli.Run("rm", "web/prod")
	cli.Run("apply", "out")
	cli.Run("rm", "web/prod")
	cli.Run("rollback", "web/prod", first)
}

func testEmptyInput(t *testing.T, cli *harness.CLI) {
	cli.Run("put", "piped/a", "-")
	cli.Run("set", "piped/a", "k", "1")
	mentions(t, cli.Fail("put", "piped/a", "-"), "standard input is empty", os.DevNull)
	cli.Stdin = "\n"
	mentions(t, cli.Fail("rollout", "start", "piped/a", "-", "--percent", "5"), "standard input is empty")
	equal(t, "the text", cli.Run("get", "piped/a"), "k: 1\n")
	cli.Run("put", "piped/a", os.DevNull)
	equal(t, "the emptied text", cli.Run("get", "piped/a"), "")
}

func testPreviewsKeepValues(t *testing.T, cli *harness.CLI) {
	writeFiles(t, cli.Dir, map[string]string{"repo/quiet/a.yaml": "note: hunter2\ndb: {password: hunter3}\npool: 71\nurl: db://u:hunter5@h\n", "repo/quiet/key.pem": "hunter4"})
	cli.Stdin = "note: hunter2\ndb: {password: hunter1}\npool: 70\n"
	cli.Run("put", "quiet/a.yaml", "-")
	for _, line := range []string{
		"apply repo --dry-run", "apply repo --dry-run --json", "put quiet/a.yaml repo/quiet/a.yaml --dry-run", "put quiet/a.yaml repo/quiet/a.yaml --dry-run --json", "apply repo",
	} {
		if strings.Contains(line, "--dry-run") {
			mentions(t, cli.Run(append(strings.Fields(line), "--diff")...), "hunter1", "hunter2")
		}
		output := cli.Try(strings.Fields(line)...)
		mentions(t, output.Stdout, "pool", "db.password")
		lacks(t, output.Stdout+output.Stderr, "hunter")
	}
}

func testApplyNamesAuthors(t *testing.T, cli *harness.CLI) {
	writeFiles(t, cli.Dir, map[string]string{"repo/fixed/a.yaml": "pool: 1\n"})
	hotfix := versionOf(t, cli.Run("set", "fixed/a.yaml", "pool", "9", "-m", "for the sale", "--json"))
	mentions(t, cli.Run("apply", "repo", "--dry-run", "--json"), `"replaces":{"version":`+hotfix+`,"author":"admin"`)
	mentions(t, cli.Run("apply", "repo"), "update fixed/a.yaml, replacing version "+hotfix+" by admin at ", ": for the sale\n  changed pool\n")
}

func testMergeLeftovers(t *testing.T, cli *harness.CLI) {
	const conflict = "a=1\n<<<<<<< HEAD\nb=1\n=======\nb=2\n>>>>>>> topic\n"
	const file = "repo/merged/a.properties"
	writeFiles(t, cli.Dir, map[string]string{file: conflict, file + ".orig": conflict, file + ".rej": "x"})
	mentions(t, cli.Fail("apply", "repo"), "a.properties: line 2", "merge conflict")
	mentions(t, cli.Try("put", "merged/a.properties", file).Stderr, "warning: line 2: a merge conflict")

	writeFiles(t, cli.Dir, map[string]string{file: "\uFEFFb=2\n"})
	mentions(t, cli.Try("apply", "repo").Stderr, "skipping merged/a.properties.orig", "skipping merged/a.properties.rej", "changed 1 document")
	cli.Run("put", "merged/kept.orig", file)
	cli.Run("export", "repo", "--namespace", "merged")
	equal(t, "a file with a byte-order mark", fileText(filepath.Join(cli.Dir, file))(), "\uFEFFb=2\n")
	mentions(t, cli.Try("apply", "repo", "--prune").Stderr, "nothing to change")
}

func testSchemaIsNamed(t *testing.T, cli *harness.CLI) {
	writeFiles(t, cli.Dir, map[string]string{"schema.json": `{"properties": {"n": {"minimum": 1}}}`})
	cli.Run("set", "ruled/base.yaml", "n", "1")
	cli.Run("set", "ruled/prod.yaml", "n", "1")
	for _, target := range []string{"ruled/prod.yaml", "--view ruled/prod", "ruled/base,prod"} {
		words := strings.Fields(target)
		cli.Run(append(append([]string{"schema", "set"}, words...), "schema.json")...)
		mentions(t, cli.Fail("set", "ruled/prod.yaml", "n", "0"), "`keelson schema get "+target+"`")
		if target != "ruled/prod.yaml" {
			mentions(t, cli.Fail("schema", "get", "ruled/prod.yaml"), "must satisfy that of the view "+words[len(words)-1])
		}
		cli.Run(append([]string{"schema", "remove"}, words...)...)
	}
}

func testMistypedCommands(t *testing.T, cli *harness.CLI) {
	for line, meant := range map[string]string{
		"rollout satrt a/b --percent 5": "rollout start", "schema add": "schema set", "review approve 1": "proposal approve", "engine tset": "engine test",
		"delete a/b": "rm", "pubish a/b - --dry-run": "put", "status": "cluster status", "token rm 1": "token revoke",
	} {
		mentions(t, cli.Fail(strings.Fields(line)...), "unknown command", "`keelson "+meant+"`")
	}
	mentions(t, cli.Fail("review", "frobnicate"), "lift, list, require")
	mentions(t, cli.Fail("--frobnicate"), "unknown flag")
	cli.Run("token", "add", "aliased", "reader=shop")
	equal(t, "list", cli.Run("list"), cli.Run("ls"))
}

func testCures(t *testing.T, cli *harness.CLI) {
	writeFiles(t, cli.Dir, map[string]string{"latin.properties": "city=K\xf6ln\n", "bad.yaml": "a: [", "script": "a: ["})
	latin := cli.Fail("put", "cured/a.properties", "latin.properties")
	mentions(t, latin, "--charset")
	lacks(t, latin, "--format")
	mentions(t, cli.Fail("put", "cured/a.yaml", "bad.yaml"), ".yaml means YAML")
	mentions(t, cli.Fail("put", "cured/script", "script"), "--format")
	cli.Run("set", "cured/a.yaml", "ld.preload", "x")
	mentions(t, cli.Fail("run", "cured/a", "--", "true"), `the key "ld.preload" would set LD_PRELOAD`)
	mentions(t, cli.Fail("rollout", "start", "cured/a.yaml", "--set", "a=1"), "choose canaries with --percent, --label or --address")
	mentions(t, cli.Fail("render", "cured/a", "--out", "nodir/o.yaml"), "the folder nodir does not exist")
}

func TestACanaryCommandThatFailsRejectsItsCandidate(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	cli, admin := node.CLI(), node.Client()
	const doc = "shop/prod.yaml"
	args := []string{"run", "--restart", "--probation", "1h", "--client-name", "web-1", doc, "--", "sh", "-c", `echo start $N; [ $N != 0 ] || exit 3` + waiting}
	start := func(flags ...string) {
		cli.Run(append([]string{"rollout", "start", doc, "--set", "n=0", "--percent", "100"}, flags...)...)
	}
	cli.Run("set", doc, "n", "1")

	start("--threshold", "2")
	equal(t, "the status, off probation", cli.Try("run", "--restart", "--probation", "0", doc, "--", "false").Status, 1)
	equal(t, "the status, under the threshold", cli.Try(args...).Status, 3)
	rollout := must(admin.Rollout(t.Context(), doc))(t)
	equal(t, "the state", rollout.State, "active")
	equal(t, "rejections", len(rollout.Rejections), 1)
	cli.Run("rollout", "abort", doc)

	start()
	command := startInBackground(t, cli, args...)
	awaitText(t, command.stdout.String, "start 0\nstart 1\n")
	equal(t, "the reason", must(admin.Rollout(t.Context(), doc))(t).Reason, "rejected by web-1: sh failed on starting: exit status 3")
	start()
	awaitText(t, command.stdout.String, "start 0\nstart 1\nstart 0\nstart 1\n")

	cli.Run("set", doc, "n", "0")
	_ = command.Wait() // ProcessState has the verdict
	equal(t, "the status on a stable value", command.ProcessState.ExitCode(), 3)
}

func TestTheRenderCommandWaitsOutAnOutageWithItsFile(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	cli := node.CLI()
	cli.Run("set", "shop/prod.yaml", "n", "2")
	writeFiles(t, cli.Dir, map[string]string{"app.env": "N=1\n"})
	node.Kill()
	kept := startInBackground(t, cli, "render", "shop/prod", "--watch", "--out", "app.env")
	mentions(t, cli.Fail("render", "shop/prod", "--watch", "--out", "absent.env"), "no answer")
	awaitText(t, kept.stderr.String, "waiting for a node")
	node.Start()
	awaitText(t, fileText(filepath.Join(cli.Dir, "app.env")), "N=2\n")
	equal(t, "status", kept.end(t, os.Interrupt).ExitCode(), 0)
}
