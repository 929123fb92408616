package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Patch replaces a text that stands exactly once in a file of the module.
type Patch struct{ File, Old, New string }

// PatchedBinary builds keelson with patches, and leaves the source alone.
// The plugin programs do not stand beside it.
func PatchedBinary(t testing.TB, patches ...Patch) string {
	t.Helper()
	run := func(args ...string) string {
		output, err := exec.Command("go", args...).CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
		return strings.TrimSpace(string(output))
	}
	root, scratch, replaced := run("list", "-m", "-f", "{{.Dir}}",
		module), &Node{t: t, Dir: t.TempDir()}, map[string]string{}
	for _, patch := range patches {
		path := filepath.Join(root, patch.File)
		source, err := os.ReadFile(cmp.Or(replaced[path], path))
		if err != nil {
			t.Fatal(err)
		}
		if count := strings.Count(string(source), patch.Old); count != 1 {
			t.Fatalf("%s has %q %d times, not once; fit the patch to the source", patch.File, patch.Old, count)
		}
		replaced[path] = scratch.WriteFile(patch.File, strings.Replace(string(source), patch.Old, patch.New, 1))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced}) // strings always encode
	program := filepath.Join(scratch.Dir, "keelson")
	run("build", "-tags", buildSetting("-tags"), "-race="+cmp.Or(buildSetting("-race"), "false"), "-ldflags=-w",
		"-overlay", scratch.WriteFile("overlay.json", string(overlay)), "-o", program, module+"/cmd/keelson")
	return program
}
