package spring

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// java compiles one class, and returns the command that runs it.
func java(t *testing.T, source, classPathFile string, arguments ...string) *exec.Cmd {
	t.Helper()
	libraries, err := os.ReadFile("../clients/target/" + classPathFile)
	if _, missing := exec.LookPath("javac"); err != nil || missing != nil {
		t.Skip("needs a JDK, and Spring's libraries: run tests/clients/fetch.sh")
	}
	classes := t.TempDir()
	classPath := classes + string(os.PathListSeparator) + string(libraries)
	if output, err := exec.Command("javac", "-proc:none", "-parameters", "-cp", classPath, "-d", classes, source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return exec.CommandContext(t.Context(), "java", append([]string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8",
		"-Djdk.net.hosts.file=" + os.DevNull, "-Djava.io.tmpdir=" + t.TempDir(), "-cp", classPath,
	}, arguments...)...)
}

func launch(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it
}

// startConfigServer serves the files of a folder, and returns its URL.
func startConfigServer(t *testing.T, dir string) string {
	t.Helper()
	address := harness.FreeAddress()
	_, port, _ := strings.Cut(address, ":")
	server := java(t, "../../benchmarks/load/spring/server/ConfigServer.java", "server-classpath", "ConfigServer",
		"--server.address=127.0.0.1", "--server.port="+port, "--logging.level.root=off", "--spring.profiles.active=native",
		"--spring.cloud.config.server.native.search-locations=file:"+dir+"/", "--spring.cloud.config.server.native.add-label-locations=false")
	launch(t, server)
	harness.Eventually(t, "the Config Server to start", func() error {
		_, _, err := get("http://"+address+"/ready/default", "")
		return err
	})
	return "http://" + address
}

func get(url, token string) (status int, body string, err error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("X-Config-Token", token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close()
	raw, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(raw), err
}

// probe is a JVM that starts one Spring Boot application after another.
type probe struct {
	input  io.Writer
	output *bufio.Scanner
}

func startProbe(t *testing.T) probe {
	t.Helper()
	command := java(t, "Probe.java", "classpath", "Probe")
	input, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	launch(t, command)
	return probe{input, bufio.NewScanner(output)}
}

// boot returns every property that an application ends up with, its profiles, and what it binds; or else its failure.
func (p probe) boot(t *testing.T, url, token, application, profiles string, more ...string) (found map[string]string) {
	t.Helper()
	arguments := append([]string{
		"--spring.main.web-application-type=none", "--spring.main.banner-mode=off", "--logging.level.root=off",
		"--spring.main.register-shutdown-hook=false", "--logging.register-shutdown-hook=false",
		"--spring.config.import=configserver:" + url, "--spring.cloud.config.token=" + token, "--spring.application.name=" + application,
	}, more...)
	if profiles != "" {
		arguments = append(arguments, "--spring.profiles.active="+profiles)
	}
	fmt.Fprintln(p.input, strings.Join(arguments, " "))
	for p.output.Scan() {
		if result, is := strings.CutPrefix(p.output.Text(), "RESULT "); is {
			if err := json.Unmarshal([]byte(result), &found); err != nil {
				t.Fatal(err)
			}
			return found
		}
	}
	t.Fatalf("the application has gone: %v", p.output.Err())
	return nil
}
