// Package console runs the console's tests, which stand beside its source, and reports each as a subtest.
package console

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

const source = "../../transport/console"

func TestMain(m *testing.M) { harness.Main(m) }

func TestTextHandling(t *testing.T) {
	needNode(t)
	eachFile(t, "tests/unit", func(t *testing.T, file string) { runFile(t, file) })
}

// Each file has a cluster of its own, and reaches it through a follower.
func TestInChromium(t *testing.T) {
	needNode(t)
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium")
	}
	eachFile(t, "tests/browser", func(t *testing.T, file string) {
		t.Parallel()
		cluster := harness.NewCluster(t, 3, "").Start()
		_, followers := cluster.Roles()
		processes := map[string]int{}
		for _, node := range cluster.Nodes {
			processes[node.HTTP] = node.PID()
		}
		encoded, _ := json.Marshal(processes) // a map of strings to numbers cannot fail
		runFile(t, file, "CHROMIUM="+chromium, "TEST_URL=http://"+followers[0].HTTP, "TEST_PASSWORD="+harness.Password, "TEST_PROCESSES="+string(encoded))
	})
}

func needNode(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("needs node")
	}
	if _, err := os.Stat(source + "/node_modules/playwright-core"); err != nil {
		t.Skip("needs transport/console/node_modules: run make console, which takes npm")
	}
	// Go's test cache knows only of what this process has looked at.
	for _, folder := range []string{"dist/assets", "src/text", "tests/support"} {
		if _, err := os.ReadDir(filepath.Join(source, folder)); err != nil {
			t.Fatal(err)
		}
	}
}

func eachFile(t *testing.T, folder string, run func(t *testing.T, file string)) {
	files, err := os.ReadDir(filepath.Join(source, folder))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(file.Name(), ".test.js"), func(t *testing.T) { run(t, filepath.Join(folder, file.Name())) })
	}
}

func runFile(t *testing.T, file string, env ...string) {
	var complaints bytes.Buffer
	node := exec.CommandContext(t.Context(), "node", "--test-reporter=./tests/support/reporter.js", file)
	node.Dir, node.Env, node.Stderr = source, append(os.Environ(), env...), &complaints
	output, exit := node.Output()
	reported := 0
	for verdicts := json.NewDecoder(bytes.NewReader(output)); verdicts.More(); reported++ {
		var verdict struct{ Name, Failure string }
		if err := verdicts.Decode(&verdict); err != nil {
			t.Fatalf("%v in:\n%s", err, output)
		}
		t.Run(verdict.Name, func(t *testing.T) {
			if verdict.Failure != "" {
				t.Error(verdict.Failure)
			}
		})
	}
	if exit != nil || reported == 0 {
		t.Errorf("node reported %d tests, and ended with %v\n%s", reported, exit, &complaints)
	}
}
