package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/tests/harness"
)

// needFetched skips a test unless the programs are installed and clients/fetch.sh has made the file.
func needFetched(t *testing.T, file string, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
	if !exists(file) {
		t.Skipf("needs tests/%s: run tests/clients/fetch.sh, which takes mvn and npm", file)
	}
}

// shopLevels go from the weakest document to the strongest.
var shopLevels = []string{"application/default", "shop/default", "application/base", "shop/base", "application/prod", "shop/prod"}

// startShop gives the document of each level the keys from that level's on down, so that key N shows whether level N beat all weaker ones.
func startShop(t *testing.T) (node *harness.Node, token string) {
	node = harness.NewNode(t).Start().AwaitHealthy()
	admin := node.Client()
	for level, doc := range shopLevels {
		text := "shop:\n  from:\n"
		for key := level; key < len(shopLevels); key++ {
			text += fmt.Sprintf("    k%d: %s\n", key, doc)
		}
		text += map[string]string{
			"application/default": "  hosts: [a, b]\n  greeting: 北京 ${shop.port}\n",
			"shop/base":           "  hosts: [c]\n  port: 1\n",
		}[doc]
		must(admin.Put(t.Context(), doc+".yml", text))(t)
	}
	must(admin.Put(t.Context(), "shop/dev.yml", "shop.from.k0: shop/dev"))(t)
	reader := sdk.Grant{Role: "reader", Scopes: []string{"shop", "application"}}
	must(admin.CreateUser(t.Context(), "shop", "shop-password", reader))(t)
	return node, must(admin.CreateToken(t.Context(), sdk.Token{Name: "shop", Grant: reader}))(t).Secret
}

func TestASpringBootApplication(t *testing.T) {
	needFetched(t, "clients/target/classpath", "java", "javac")
	classes := t.TempDir()
	classPath := classes + string(os.PathListSeparator) + string(must(os.ReadFile("clients/target/classpath"))(t))
	if output, err := exec.Command("javac", "-proc:none", "-cp", classPath, "-d", classes, "clients/Shop.java").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	node, token := startShop(t)
	const from = "{k0=application/default, k1=shop/default, k2=application/base, k3=shop/base, k4=application/prod, k5=shop/prod}"

	for name, credential := range map[string][]string{
		"token":    {"--spring.cloud.config.token=" + token},
		"password": {"--spring.cloud.config.username=shop", "--spring.cloud.config.password=shop-password"},
	} {
		t.Run(name, func(t *testing.T) {
			must(node.Client().Set(t.Context(), "shop/base.yml", "shop.port", "1"))(t)
			app := exec.CommandContext(t.Context(), "java", append([]string{
				"-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp", classPath, "Shop",
				"--spring.application.name=shop", "--spring.profiles.active=base,prod", "--spring.config.import=configserver:http://" + node.HTTP + "/spring",
			}, credential...)...)
			var output harness.Buffer
			app.Stdout, app.Stderr = &output, &output
			input := must(app.StdinPipe())(t)
			must(0, app.Start())(t)

			awaitOutput(t, &output, "started: "+from+" [c] 1 北京 1\n")
			must(node.Client().Set(t.Context(), "shop/base.yml", "shop.port", "2"))(t)
			must(io.WriteString(input, "\n"))(t)
			awaitOutput(t, &output, "refreshed: "+from+" [c] 2 北京 2\n")
			input.Close()
			must(0, app.Wait())(t)
		})
	}
}

func TestTheNodeConfigClient(t *testing.T) {
	needFetched(t, "clients/node_modules/cloud-config-client", "node")
	node, token := startShop(t)
	type settings struct {
		From  map[string]string
		Hosts []string
		Port  int
	}
	load := func(path string, options map[string]any) settings {
		t.Helper()
		options["endpoint"], options["name"], options["profiles"] = "http://"+node.HTTP+path, "shop", []string{"base", "prod"}
		var complaints strings.Builder
		reader := exec.CommandContext(t.Context(), "node", "clients/read.js")
		reader.Stdin, reader.Stderr = bytes.NewReader(must(json.Marshal(options))(t)), &complaints
		var loaded struct{ Shop settings }
		if output, err := reader.Output(); err != nil || json.Unmarshal(output, &loaded) != nil {
			t.Fatalf("%v\n%s%s", err, output, &complaints)
		}
		return loaded.Shop
	}
	want := settings{From: map[string]string{}, Hosts: []string{"c"}, Port: 1}
	for level, doc := range shopLevels {
		want.From[fmt.Sprint("k", level)] = doc
	}
	headers := map[string]string{"X-Config-Token": token}
	equal(t, "with a token", load("/spring", map[string]any{"headers": headers}), want)
	equal(t, "with a password and a label", load("/spring", map[string]any{"label": "main", "auth": map[string]string{"user": "shop", "pass": "shop-password"}}), want)

	want.From = map[string]string{"k3": "shop/base", "k4": "shop/base", "k5": "shop/base"}
	equal(t, "from duic's route, where the first profile wins", load("/api/v1/ssc", map[string]any{"headers": headers}), want)
}
