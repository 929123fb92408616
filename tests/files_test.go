package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

func TestEverydayFiles(t *testing.T) {
	t.Parallel()
	environment := harness.NewNode(t).Start().AwaitHealthy().CLI().Env
	for name, test := range map[string]func(*testing.T, *harness.CLI){
		"dotenv names reach a program": testDotenvNames,
		"a stored format stays":        testStoredFormat,
		"binary":                       testBinaryFiles,
		"set from standard input":      testSetFromInput,
		"parts":                        testPartsInCommands,
		"a pipe shows no values":       testPipesShowNoValues,
		"help on an unknown command":   testHelpOnUnknown,
	} {
		t.Run(name, func(t *testing.T) {
			cli := harness.NewCLI(t)
			cli.Env = environment
			test(t, cli)
		})
	}
}

func testDotenvNames(t *testing.T, cli *harness.CLI) {
	writeFiles(t, cli.Dir, map[string]string{"a.env": "export A='b c'\nhttp_proxy=x # note\nP=\"p#w\"\nD=$A\n"})
	cli.Run("put", "env/a.env", "a.env")
	cli.Run("set", "env/base.json", "Db.Host", "h")
	for _, flags := range [][]string{nil, {"--restart"}} {
		got := cli.Run(append(append([]string{"run", "env/base,a"}, flags...), "--", "printenv", "A", "http_proxy", "P", "D", "DB_HOST")...)
		equal(t, "variables", got, "b c\nx\np#w\n$A\nh\n")
	}
	for _, value := range []string{"ab${cd}ef", `a\\b`, `it's $5`} {
		cli.Run("set", "env/quotes.json", "q", value)
		for _, file := range []string{"app.env", ".env.production"} {
			mentions(t, cli.Fail("render", "env/quotes", "--out", file), "--format env, dotenv or docker")
		}
	}
	mentions(t, cli.Fail("render", "env/quotes", "--out", "app.toml"), "--raw")
	writeFiles(t, cli.Dir, map[string]string{".env.production": "URL=pg://${HOST}\n", "tree/env/.env": "A=1\n"})
	mentions(t, cli.Try("put", "env/production", ".env.production").Stderr, "as dotenv", "would fill it in")
	mentions(t, cli.Try("apply", "tree").Stderr, "skipping env/.env")
	cli.Run("render", "env/quotes", "--out", "app.env", "--format", "dotenv")
	equal(t, "for .NET", cli.Run("run", "env/base,a", "--names", "dotnet", "--", "printenv", "Db__Host"), "h\n")
	equal(t, "for Docker", cli.Run("render", "env/base,a", "--format", "docker", "--names", "dotnet"), "Db__Host=h\nA=b c\nhttp_proxy=x\nP=p#w\nD=$A\n")
}

func testStoredFormat(t *testing.T, cli *harness.CLI) {
	writeFiles(t, cli.Dir, map[string]string{"redis.conf": "port 6379\n", "app.yaml": "db:\n  host: h\n", "tree/kept/redis.conf": "port 6381\n"})
	mentions(t, cli.Fail("put", "kept/redis.conf", "redis.conf"), ".conf means HOCON", "--format text")
	mentions(t, cli.Fail("put", "kept/redis", "redis.conf"), ".conf means HOCON", "--format text")
	mentions(t, cli.Fail("apply", "tree"), "read as HOCON", "--format text")
	cli.Run("put", "kept/redis.conf", "redis.conf", "--format", "text")
	cli.Run("put", "kept/redis.conf", "redis.conf")
	mentions(t, cli.Run("diff", "kept/redis.conf", "--file", "tree/kept/redis.conf"), "+port 6381")
	cli.Run("apply", "tree")
	mentions(t, cli.Run("get", "kept/redis.conf", "--json"), `"content":"port 6381\n","format":"text"`)

	cli.Run("set", "kept/app.properties", "a", "1")
	mentions(t, cli.Fail("put", "kept/app.properties", "app.yaml"), "stored as properties", "--format")
}

func testBinaryFiles(t *testing.T, cli *harness.CLI) {
	const first, second = "\xfe\xed\xfe\xed\x00\r\n\x80", "\xef\xbb\xbf\xff"
	writeFiles(t, cli.Dir, map[string]string{"store.jks": first, "blob": second})
	cli.Run("put", "tls/store", "store.jks")
	equal(t, "get", cli.Run("get", "tls/store"), first)
	equal(t, "render", cli.Run("render", "tls/store", "--raw"), first)
	mentions(t, cli.Fail("render", "tls/store"), "--raw")
	mentions(t, cli.Fail("edit", "tls/store"), "is binary")

	cli.Run("export", "out", "--namespace", "tls")
	equal(t, "the exported file", string(must(os.ReadFile(filepath.Join(cli.Dir, "out/tls/store")))(t)), first)
	mentions(t, cli.Try("apply", "out").Stderr, "nothing to change")
	writeFiles(t, cli.Dir, map[string]string{"out/tls/store": second})
	mentions(t, cli.Run("apply", "out", "--diff"), "has 8 bytes", "has 4")
	equal(t, "after apply", cli.Run("get", "tls/store"), second)

	cli.Run("rollout", "start", "tls/store", "store.jks", "--percent", "10")
	equal(t, "the candidate", cli.Run("rollout", "status", "tls/store", "--candidate"), first)
	cli.Run("rollout", "promote", "tls/store")
	equal(t, "after promotion", cli.Run("get", "tls/store"), first)
	cli.Run("put", "tls/store", "blob")
	equal(t, "from a file without a suffix", cli.Run("get", "tls/store"), second)
}

func testSetFromInput(t *testing.T, cli *harness.CLI) {
	const pem = "-----BEGIN-----\nMIIB\n-----END-----\n"
	for input, want := range map[string]string{"hunter2\n": "hunter2", "hunter2\r\n": "hunter2", " a ": " a ", pem: pem} {
		cli.Stdin = input
		cli.Run("set", "input/a.yaml", "k", "-")
		equal(t, "the value", cli.Run("render", "input/a", "--raw", "--key", "k"), want)
	}
	mentions(t, cli.Fail("set", "input/a.yaml", "k", "-"), "standard input is empty")
	cli.Run("set", "input/a.yaml", "k", "--", "-")
	cli.Run("set", "input/a.yaml", "v", "1.10", "--string")
	equal(t, "a dash and a string", cli.Run("render", "input/a"), `{"k":"-","v":"1.10"}`+"\n")
}

func testPartsInCommands(t *testing.T, cli *harness.CLI) {
	cli.Stdin = "url: dev\n---\nspring.config.activate.on-profile: prod\nurl: db1\n"
	cli.Run("put", "parts/default.yml", "-")
	const named = "url (part 2, for prod)"
	mentions(t, cli.Run("set", "parts/default.yml", "url", "db2", "--part", "2", "--dry-run"), "changed "+named)
	cli.Run("set", "parts/default.yml", "url", "db2", "--part", "2")
	for _, command := range []string{"search db2", "blame parts/default.yml", "diff parts/default.yml --keys", "get parts/default.yml --keys"} {
		mentions(t, cli.Run(strings.Fields(command)...), named)
	}
	cli.Stdin = "a: !Ref x\n"
	cli.Run("put", "parts/tags.yml", "-")
	cli.Stdin = "a: !GetAtt x\n"
	cli.Run("put", "parts/tags.yml", "-", "-m", "retagged")
	mentions(t, cli.Run("blame", "parts/tags.yml"), "retagged")
	equal(t, "its value", cli.Run("get", "parts/default.yml", "url", "--part", "2"), "db2\n")
	cli.Run("rm", "parts/default.yml", "url", "--part", "2")
	equal(t, "the view", cli.Run("render", "parts/default,prod", "--key", "url"), "\"dev\"\n")
}

func testPipesShowNoValues(t *testing.T, cli *harness.CLI) {
	cli.Run("set", "piped/a.yaml", "harmless", "old-value")
	writeFiles(t, cli.Dir, map[string]string{"tree/piped/a.yaml": "harmless: new-value\n"})
	for _, command := range []string{"apply tree", "set piped/a.yaml harmless new-value", "put piped/a.yaml tree/piped/a.yaml"} {
		for _, more := range []string{" --dry-run", " --dry-run --json"} {
			output := cli.Try(strings.Fields(command + more)...)
			if mentions(t, output.Stdout, "harmless"); strings.Contains(output.Stdout+output.Stderr, "-value") {
				t.Errorf("%s shows a value:\n%s%s", command+more, output.Stdout, output.Stderr)
			}
		}
		mentions(t, cli.Run(strings.Fields(command+" --dry-run --diff")...), "old-value", "new-value")
	}
}

func testHelpOnUnknown(t *testing.T, cli *harness.CLI) {
	for _, command := range []string{"publish --help", "--help publish", "help publish", "rollout stop -h", "help rollout stop"} {
		mentions(t, cli.Fail(strings.Fields(command)...), "unknown command")
	}
	for _, command := range []string{"--help", "help", "rollout --help", "help rollout start", "list -h", "completion bash --help", "put a/b --help"} {
		mentions(t, cli.Run(strings.Fields(command)...), "Usage:")
	}
}
