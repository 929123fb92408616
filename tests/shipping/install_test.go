package shipping

import (
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func requireVersion(t *testing.T, programs string) {
	t.Helper()
	var build struct {
		Version, Commit              string
		LinkedEngines, PluginEngines []string
	}
	if err := json.Unmarshal([]byte(must(output(shell(programs, "./keelson version --json")))(t)), &build); err != nil {
		t.Fatal(err)
	}
	commit := must(output(shell(programs, `git ls-remote "$URL" main`, "URL="+gitURL(t))))(t)[:12]
	if !strings.HasPrefix(build.Commit, commit) || !strings.HasSuffix(build.Version, commit) || !slices.Contains(build.LinkedEngines, "leveldb") || !slices.Contains(build.PluginEngines, "postgres") {
		t.Fatalf("the build of commit %s is %+v", commit, build)
	}
	mentions(t, must(output(shell(programs, "./keelson version")))(t), build.Version, build.Commit, "leveldb, ristretto", "postgres")
}

func TestMakeInstall(t *testing.T) {
	requireVersion(t, installed(t))
	requireClusterFrom(t, installed(t))
}

func TestMakeUninstallLeavesOthersPlugins(t *testing.T) {
	prefix := t.TempDir()
	must(output(shell(checkout, `cp -R "$PROGRAMS" "$PREFIX/bin" && touch "$PREFIX/bin/keelson-engine-mine" && make uninstall`, "PROGRAMS="+installed(t), "PREFIX="+prefix)))(t)
	if left := must(os.ReadDir(filepath.Join(prefix, "bin")))(t); len(left) != 1 || left[0].Name() != "keelson-engine-mine" {
		t.Fatalf("%v are left", left)
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	programs, modules := t.TempDir(), t.TempDir()
	// The test's commit stays out of the developer's module cache, which serves the dependencies.
	script := `export GOPROXY="file://$GOMODCACHE/cache/download,$(go env GOPROXY)" GOMODCACHE="$MODULES" GOSUMDB=off
		export CGO_ENABLED=0 GOFLAGS='-trimpath -modcacherw -tags=nomsgpack,grpcnotrace'
		` + commands(t, "docs/install.md", "from-a-git-url")
	must(output(shell(programs, script, "KEELSON_GIT_URL="+gitURL(t), "GOBIN="+programs, "MODULES="+modules, "GIT_CONFIG_GLOBAL="+filepath.Join(modules, "gitconfig"))))(t)
	requireVersion(t, programs)
	requireClusterFrom(t, programs)
}

func TestAnUnpackedArchive(t *testing.T) {
	need(t, "sha256sum", "coreutils")
	source, elsewhere, platform := clone(t), t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	must(output(shell(source, `make dist && mv dist/* "$ELSEWHERE"`, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "ELSEWHERE="+elsewhere)))(t)
	printed := must(output(shell(elsewhere, strings.ReplaceAll(commands(t, "docs/install.md", "archives"), "linux-amd64", platform))))(t)
	mentions(t, printed, platform+".tar.gz: OK")

	folder := must(filepath.Glob(filepath.Join(elsewhere, "keelson-*-"+platform)))(t)[0]
	requireVersion(t, folder)
	requireClusterFrom(t, folder)
	mentions(t, must(output(shell(folder, "cat THIRD-PARTY-NOTICES.txt")))(t), "github.com/hashicorp/raft v", "Mozilla Public License", "go-ora", "preact")
	must(output(shell(folder, "ls LICENSE docs/install.md deploy/systemd/keelson.service")))(t)
	if runtime.GOOS != "linux" {
		return
	}
	for _, program := range must(filepath.Glob(filepath.Join(folder, "keelson*")))(t) {
		file := must(elf.Open(program))(t)
		if libraries := must(file.ImportedLibraries())(t); len(libraries) > 0 {
			t.Errorf("%s needs %v", program, libraries)
		}
		file.Close()
	}
}
