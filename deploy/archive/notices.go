package main

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const preface = `Keelson's programs include the software below, and Go's standard library, whose licence is that of golang.org/x/sys.
"go mod download MODULE@VERSION" fetches the source of a Go module.
`

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]es?|copying|notice)([-.](md|txt|mit|apache|bsd).*)?$`)

// thirdPartyNotices quotes the licence of all that the programs link, as most of those licences require.
func thirdPartyNotices(builds []*buildinfo.BuildInfo) ([]byte, error) {
	linked := map[string]bool{}
	for _, build := range builds {
		for _, module := range build.Deps {
			linked[module.Path] = true
		}
	}
	list := exec.Command("go", append([]string{"list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"},
		slices.Sorted(maps.Keys(linked))...)...)
	list.Stderr = os.Stderr
	folders, err := list.Output()
	if err != nil {
		return nil, err
	}
	notices := bytes.NewBufferString(preface)
	// The console's build lists its own libraries.
	for line := range strings.Lines(string(folders) + "The web console\ttransport/console/dist") {
		title, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if err := quoteLicences(notices, title, dir); err != nil {
			return nil, err
		}
	}
	return notices.Bytes(), nil
}

func quoteLicences(notices *bytes.Buffer, title, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries,
		func(entry os.DirEntry) bool { return entry.IsDir() || !licenceName.MatchString(entry.Name()) })
	if len(entries) == 0 {
		return fmt.Errorf("%s has no licence file in %s, so it cannot be shipped", title, dir)
	}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(notices, "\n======== %s: %s\n\n%s", title, entry.Name(), text)
	}
	return nil
}
