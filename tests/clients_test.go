package tests

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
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

// startShop gives the document of each level the keys from that level's on down, so that key N shows whether level N
// beat all weaker ones.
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

// compileJava returns the class path of the Spring applications in clients.
func compileJava(t *testing.T) string {
	t.Helper()
	needFetched(t, "clients/target/classpath", "java", "javac")
	classes := t.TempDir()
	classPath := classes + string(os.PathListSeparator) + string(must(os.ReadFile("clients/target/classpath"))(t))
	sources := must(filepath.Glob("clients/*.java"))(t)
	if output, err := exec.Command("javac", append([]string{"-proc:none", "-cp", classPath, "-d", classes}, sources...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return classPath
}

// startSpring runs a class as the application shop. Closing its input ends it.
func startSpring(t *testing.T, classPath, class string, settings ...string) (app *exec.Cmd, input io.WriteCloser, output *harness.Buffer) {
	t.Helper()
	app = exec.CommandContext(t.Context(), "java", append([]string{
		"-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp", classPath, class,
		"--spring.application.name=shop", "--spring.profiles.active=base,prod",
	}, settings...)...)
	input, output = must(app.StdinPipe())(t), &harness.Buffer{}
	app.Stdout, app.Stderr = output, output
	must(0, app.Start())(t)
	return app, input, output
}

func TestASpringBootApplication(t *testing.T) {
	t.Parallel()
	classPath := compileJava(t)
	node, token := startShop(t)
	const from = "{k0=application/default, k1=shop/default, k2=application/base, k3=shop/base, k4=application/prod, k5=shop/prod}"

	for name, credential := range map[string][]string{
		"token":    {"--spring.cloud.config.token=" + token},
		"password": {"--spring.cloud.config.username=shop", "--spring.cloud.config.password=shop-password"},
	} {
		t.Run(name, func(t *testing.T) {
			must(node.Client().Set(t.Context(), "shop/base.yml", "shop.port", "1"))(t)
			app, input, output := startSpring(t, classPath, "Shop", append(credential, "--spring.config.import=configserver:http://"+node.HTTP+"/spring")...)

			awaitOutput(t, output, "started: "+from+" [c] 1 北京 1\n")
			must(node.Client().Set(t.Context(), "shop/base.yml", "shop.port", "2"))(t)
			must(io.WriteString(input, "\n"))(t)
			awaitOutput(t, output, "refreshed: "+from+" [c] 2 北京 2\n")
			input.Close()
			must(0, app.Wait())(t)
		})
	}
}

func TestASpringBootApplicationFollowsItsLogLevel(t *testing.T) {
	t.Parallel()
	classPath := compileJava(t)
	node, token := startShop(t)
	app, input, output := startSpring(t, classPath, "LiveLog",
		"--spring.config.import=configserver:", "--spring.cloud.config.uri=http://"+node.HTTP+"/spring", "--spring.cloud.config.token="+token)
	awaitOutput(t, output, "report 0: debug is false\n")
	must(node.Client().Set(t.Context(), "shop/prod.yml", "logging.level.shop", "debug"))(t)
	awaitOutput(t, output, "report 1: debug is true\n")
	admin := node.Client()
	harness.Eventually(t, "the application to wait, rather than refresh again", func() error {
		if watches := must(admin.Cluster(t.Context()))(t).Nodes[0].Watchers; watches != 1 {
			return fmt.Errorf("%d watches are open", watches)
		}
		return nil
	})

	node.Stop()
	awaitOutput(t, output, "cannot watch the configuration")
	node.Start().AwaitHealthy()
	must(node.Client().Set(t.Context(), "shop/prod.yml", "logging.level.shop", "info"))(t)
	awaitOutput(t, output, "report 2: debug is false\n")
	input.Close()
	must(0, app.Wait())(t)
}

func TestTheNodeConfigClient(t *testing.T) {
	t.Parallel()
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

type wholeReply struct {
	*http.Response
	body []byte
}

// readWithToken may run on any goroutine.
func readWithToken(ctx context.Context, node *harness.Node, path, token string) (wholeReply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+node.HTTP+path, nil)
	if err != nil {
		return wholeReply{}, err
	}
	request.Header.Set("X-Config-Token", token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return wholeReply{}, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return wholeReply{reply, body}, err
}

func TestASpringReadWaitsForANewerVersion(t *testing.T) {
	t.Parallel()
	node, token := startShop(t)
	admin := node.Client()
	type answer struct {
		Status  int
		Version string
	}
	ask := func(after, token string) (got answer) {
		reply, err := readWithToken(t.Context(), node, "/spring/shop/base,eu?after="+after, token)
		if err == nil && reply.StatusCode == http.StatusOK {
			err = json.Unmarshal(reply.body, &got)
		}
		if err != nil {
			t.Error(err)
			return got
		}
		got.Status = reply.StatusCode
		return got
	}
	hold := func(after string) <-chan answer {
		answered := make(chan answer, 1)
		go func() { answered <- ask(after, token) }()
		harness.Eventually(t, "the read to be held", func() error {
			if open := must(admin.Cluster(t.Context()))(t).Nodes[0].Watchers; open != 1 {
				return fmt.Errorf("%d watches", open)
			}
			return nil
		})
		return answered
	}
	equal(t, "a word for a version", ask("latest", token).Status, http.StatusBadRequest)
	equal(t, "a wrong token", ask("0", "wrong").Status, http.StatusUnauthorized)
	first := ask("0", token)
	equal(t, "from 0", first.Status, http.StatusOK)

	held := hold(first.Version)
	must(admin.Put(t.Context(), "shop/dev.yml", "unrelated: 1"))(t)
	created := fmt.Sprint(must(admin.Put(t.Context(), "application/eu.yml", "a: 1"))(t).Version)
	equal(t, "when a source appears", <-held, answer{http.StatusOK, created})

	held = hold(created)
	deleted := fmt.Sprint(must(admin.Delete(t.Context(), "application/eu.yml"))(t).Version)
	equal(t, "when it goes", <-held, answer{http.StatusOK, deleted})

	held = hold(deleted + "0")
	must(admin.Set(t.Context(), "shop/base.yml", "shop.port", "2"))(t)
	node.Stop()
	equal(t, "ahead of the node, until it stops", <-held, answer{Status: http.StatusNotModified})
}

func TestDuicsRoutesAnswerAsDescribed(t *testing.T) {
	t.Parallel()
	description := must(openapi3.NewLoader().LoadFromFile("../transport/duic/openapi.yaml"))(t)
	must(0, description.Validate(t.Context()))(t)
	node, token := startShop(t)
	check := func(route, path string, status int) {
		item := description.Paths.Value(route)
		reply := must(readWithToken(t.Context(), node, path, token))(t)
		equal(t, path, reply.StatusCode, status)
		request := &openapi3filter.RequestValidationInput{Request: reply.Request, Route: &routers.Route{Spec: description, PathItem: item, Operation: item.Get}}
		response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: reply.StatusCode, Header: reply.Header}
		if err := openapi3filter.ValidateResponse(t.Context(), response.SetBodyBytes(reply.body)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	for route := range description.Paths.Map() {
		fill := func(profiles, key string) string {
			return strings.NewReplacer("{name}", "shop", "{profiles}", profiles, "{key}", key).Replace(route)
		}
		check(route, fill("base,prod", "shop.port"), http.StatusOK)
		if strings.Contains(route, "{key}") {
			check(route, fill("base,prod", "shop.hosts"), http.StatusOK)
		}
		if strings.Contains(route, "{profiles}") {
			check(route, fill("unknown", "shop"), http.StatusBadRequest)
		}
	}
}
