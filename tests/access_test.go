package tests

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func TestAccessChangesHoldOnEveryNodeAtOnce(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	admins := []*sdk.Client{cluster.Nodes[0].Client(), cluster.Nodes[1].Client(), cluster.Nodes[2].Client()}
	must(admins[0].Put(t.Context(), "shop/prod", "a: 1"))(t)
	for round := range 9 {
		admin, other := admins[round%3], cluster.Nodes[(round+1+round/3%2)%3]
		token := must(admin.CreateToken(t.Context(), sdk.Token{Name: "app", Grant: sdk.Grant{Role: "reader", Scopes: []string{"shop"}}}))(t)
		app := must(sdk.New(sdk.Config{Addresses: []string{other.HTTP}, Token: token.Secret}))(t)
		must(app.Render(t.Context(), "shop/prod"))(t)

		var ended error
		for _, ended = range app.Watch(t.Context(), sdk.Selection{Docs: []string{"shop/prod"}}) {
			if ended == nil {
				must(admin.RevokeToken(t.Context(), token.ID))(t)
				if _, err := app.Render(t.Context(), "shop/prod"); !errors.Is(err, sdk.ErrUnauthenticated) {
					t.Fatalf("a read after the revocation: %v", err)
				}
			}
		}
		equal(t, "the watch ended for want of a credential", errors.Is(ended, sdk.ErrUnauthenticated), true)
		app.Close()
	}
}

func TestAccessCommands(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t).Start().AwaitHealthy()
	admin := node.CLI()
	admin.Run("set", "shop/prod", "a", "1")

	admin.Stdin = "the first password\n"
	admin.Run("user", "add", "deployer", "editor=shop", "reader=*")
	mentions(t, admin.Run("user", "list"), "deployer", "editor=shop/* reader=*")
	deployer := harness.NewCLI(t)
	deployer.Env = []string{"KEELSON_ADDR=" + node.HTTP, "KEELSON_PASSWORD=the first password"}
	deployer.Run("login", "-u", "deployer")
	deployer.Run("set", "shop/prod", "a", "2")
	mentions(t, deployer.Fail("user", "list"), "deployer is not an admin")
	deployer.Env = append(deployer.Env, "KEELSON_TOKEN=")
	mentions(t, deployer.Fail("set", "shop/prod", "a", "3"), "KEELSON_TOKEN is empty")
	deployer.Env = deployer.Env[:2]
	admin.Run("user", "grant", "deployer", "reader=shop/prod")
	mentions(t, deployer.Fail("set", "shop/prod", "a", "3"), "role editor")
	deployer.Stdin = "the second password"
	deployer.Run("user", "passwd")
	mentions(t, deployer.Fail("user", "me"), "keelson login")
	admin.Run("user", "rm", "deployer")

	app := harness.NewCLI(t)
	app.Env = []string{"KEELSON_ADDR=" + node.HTTP}
	app.Fail("render", "shop/prod")
	admin.Run("access", "shop/prod", "--public")
	app.Run("render", "shop/prod")
	admin.Run("access", "shop/prod", "--allow", "10.0.0.0/8")
	mentions(t, admin.Run("access", "shop/prod"), "true", "10.0.0.0/8")
	mentions(t, app.Fail("render", "shop/prod"), "127.0.0.1")
	admin.Run("access", "shop/prod", "--public=false", "--allow", "")

	secret := strings.TrimSpace(admin.Run("token", "create", "checkout", "reader=shop", "--expires", "90d"))
	app.Env = append(app.Env, "KEELSON_TOKEN="+secret)
	equal(t, "value", app.Run("get", "shop/prod", "a"), "2\n")
	admin.Run("token", "revoke", must(node.Client().Tokens(t.Context()))(t)[0].ID)
	app.Fail("get", "shop/prod")

	mentions(t, admin.Run("audit"), "token.revoke", "rule.set", "user.delete", "the first administrator")
	mentions(t, node.Log(), "msg=audit action=token.create")
	if strings.Contains(node.Log(), secret) || strings.Contains(node.Log(), "second password") {
		t.Error("a secret is in the log")
	}
}

func TestTheWayBackInForAnOperator(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	must(cluster.Client().Put(t.Context(), "shop/prod", "a: 1"))(t)
	must(cluster.Nodes[0].Client().SetPassword(t.Context(), "admin", "a password that gets lost"))(t)

	node := cluster.Nodes[1]
	node.Stop()
	node.Args, node.Env = []string{"--reset-admin-password"}, []string{"KEELSON_ADMIN_PASSWORD="}
	node.Start().AwaitHealthy()
	cli, file := harness.NewCLI(t), filepath.Join(node.Dir, "data", "admin-password")
	cli.Run("login", "--addr", cluster.Nodes[2].HTTP, "--password-file", file)
	equal(t, "data", cli.Run("get", "shop/prod"), "a: 1")
	mentions(t, cli.Run("audit"), "(operator)", "user.reset")
	equal(t, "mode", must(os.Stat(file))(t).Mode().Perm(), 0o600)
}

func TestTheLogLevelFollowsTheServersOwnDocument(t *testing.T) {
	t.Parallel()
	node := harness.NewNode(t)
	node.Settings = "config.raft.db: {namespace: ops, dataId: keelson.yaml}"
	client := node.Start().AwaitHealthy().Client()
	must(client.Set(t.Context(), "ops/keelson.yaml", "keelson.log.level", "DEBUG"))(t)
	node.AwaitLog("to=DEBUG")
	get(t, node, "/v1/docs/verbose")
	node.AwaitLog("path=/v1/docs/verbose")

	must(client.Set(t.Context(), "ops/keelson.yaml", "keelson.log.level", "loud"))(t)
	node.AwaitLog("the log level stays as it is")
	must(client.Delete(t.Context(), "ops/keelson.yaml"))(t)
	node.AwaitLog("to=INFO")
	get(t, node, "/v1/docs/quiet")
	node.Stop()
	equal(t, "requests are still logged", strings.Contains(node.Log(), "quiet"), false)
}
