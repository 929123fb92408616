// Command archive is the last step of `make dist`. Run in the checkout as `archive PROGRAMS OUT`,
// it packs one platform's programs with the manual and the licences, and adds a line to OUT/SHA256SUMS.
package main

import (
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// companions stand in every archive at their paths in the checkout.
var companions = []string{
	"README.md", "CHANGELOG.md", "ARCHITECTURE.md", "LICENSE", "docs/*",
	"deploy/systemd/*", "deploy/kubernetes/*", "deploy/prometheus/*",
}

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: archive PROGRAMS OUT")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(programDir, outDir string) error {
	programs, _ := filepath.Glob(filepath.Join(programDir, "keelson*"))
	if len(programs) == 0 {
		return fmt.Errorf("%s has no programs", programDir)
	}
	var builds []*buildinfo.BuildInfo
	for _, program := range programs {
		build, err := buildinfo.ReadFile(program)
		if err != nil {
			return err
		}
		builds = append(builds, build)
	}
	files, err := gather(programs, builds)
	if err != nil {
		return err
	}
	settings := map[string]string{}
	for _, setting := range builds[0].Settings {
		settings[setting.Key] = setting.Value
	}
	// With the commit's time on every file, one commit always gives the same bytes.
	modified, err := time.Parse(time.RFC3339, settings["vcs.time"])
	if err != nil {
		return errors.New("the programs name no commit: run make dist in a Git clone")
	}
	folder := strings.Join([]string{"keelson", builds[0].Main.Version, settings["GOOS"], settings["GOARCH"]}, "-")
	name, pack := folder+".tar.gz", packTar
	if settings["GOOS"] == "windows" {
		name, pack = folder+".zip", packZip
	}
	return publish(outDir, name, func(out io.Writer) error { return pack(out, folder, files, modified) })
}

func gather(programs []string, builds []*buildinfo.BuildInfo) ([]file, error) {
	notices, err := thirdPartyNotices(builds)
	files := []file{{"THIRD-PARTY-NOTICES.txt", 0o644, notices}}
	add := func(name, path string, mode fs.FileMode) {
		content, failure := os.ReadFile(path)
		files, err = append(files, file{name, mode, content}), cmp.Or(err, failure)
	}
	for _, program := range programs {
		add(filepath.Base(program), program, 0o755)
	}
	for _, pattern := range companions {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			add(filepath.ToSlash(path), path, 0o644)
		}
	}
	return files, err
}

func publish(dir, name string, write func(io.Writer) error) error {
	out, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := errors.Join(write(io.MultiWriter(out, hash)), out.Close()); err != nil {
		return err
	}
	sums, err := os.OpenFile(filepath.Join(dir, "SHA256SUMS"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(sums, "%x  %s\n", hash.Sum(nil), name)
	fmt.Println(out.Name())
	return errors.Join(err, sums.Close())
}
