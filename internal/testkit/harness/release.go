package harness

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// PreviousRelease is the commit of the release that must be able to run in one cluster with this source.
const PreviousRelease = "9c1274a"

// commitBuilds holds a func() error for each commit, which builds it once.
var commitBuilds sync.Map

// BinaryAt builds keelson as it was at a commit, and returns its path. The plugins for LevelDB and Ristretto stand
// beside it. It has neither RocksDB nor the race detector. The test is skipped if Git does not have the commit.
func BinaryAt(t testing.TB, commit string) string {
	t.Helper()
	clone, dir := cloneWith(t, commit), filepath.Join(binDir, "commits", commit)
	once, _ := commitBuilds.LoadOrStore(commit, sync.OnceValue(func() error { return buildCommit(clone, commit, dir) }))
	if err := once.(func() error)(); err != nil {
		t.Fatalf("cannot build %s: %v", commit, err)
	}
	return filepath.Join(dir, "keelson")
}

// SourceAt returns a temporary folder with the files of a commit. The test is skipped if Git does not have it.
func SourceAt(t testing.TB, commit string) string {
	t.Helper()
	dir := t.TempDir()
	if err := exportCommit(cloneWith(t, commit), commit, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func cloneWith(t testing.TB, commit string) string {
	t.Helper()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		t.Fatalf("cannot find the module's folder: %v", err)
	}
	clone := strings.TrimSpace(string(root))
	if said, err := exec.Command("git", "-C", clone, "cat-file",
		"-e", commit+"^{commit}").CombinedOutput(); err != nil {
		t.Skipf("needs a Git clone with the commit %s; in a shallow one, run git fetch --unshallow (%v: %s)",
			commit, err, bytes.TrimSpace(said))
	}
	return clone
}

func exportCommit(clone, commit, dir string) error {
	archive, err := exec.Command("git", "-C", clone, "archive", "--format=zip", "-0", commit).Output()
	if err != nil {
		return fmt.Errorf("git archive: %w", err)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

func buildCommit(clone, commit, dir string) error {
	source := filepath.Join(dir, "source")
	if err := exportCommit(clone, commit, source); err != nil {
		return err
	}
	// These are the flags of make build, so Go's cache serves both. With -trimpath, it does so from any folder.
	command := exec.Command("go", "build", "-trimpath",
		"-buildvcs=false", "-tags", "nomsgpack grpcnotrace", "-ldflags=-w",
		"-o", dir+"/", "./cmd/keelson", "./cmd/keelson-engine-leveldb", "./cmd/keelson-engine-ristretto")
	command.Dir, command.Env = source, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
