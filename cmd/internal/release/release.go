// Package release tells which Keelson a program was built from. Start with [Current].
package release

import (
	"cmp"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/module"
)

const modulePath = "github.com/keelson-config/keelson"

// Release is what the Go toolchain recorded. A part that it did not record is "unknown".
type Release struct {
	// Version is a tag or, between tags, Go's pseudo-version. It ends in +dirty if files were changed.
	Version string `json:"version"`
	Commit  string `json:"commit"`
	// Program is the module and version of someone else's program that links Keelson in.
	Program string `json:"program,omitempty"`
}

// Current returns the release of the running program.
func Current() Release {
	info, _ := debug.ReadBuildInfo()
	return Of(cmp.Or(info, &debug.BuildInfo{}))
}

// Of finds Keelson's release in a program's build information. If Keelson is only
// a dependency, the recorded VCS revision belongs to the other program, and is not used.
func Of(info *debug.BuildInfo) Release {
	var version, commit string
	for _, linked := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if linked.Path == modulePath {
			version = strings.TrimPrefix(cmp.Or(linked.Replace, linked).Version, "(devel)")
		}
	}
	commit, _ = module.PseudoVersionRev(version) // A tag has none.
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" && info.Main.Path == modulePath {
			commit = setting.Value
		}
	}
	found := Release{Version: cmp.Or(version, "unknown"), Commit: cmp.Or(commit, "unknown")}
	if info.Main.Path != modulePath {
		found.Program = strings.TrimSpace(info.Main.Path + " " + info.Main.Version)
	}
	return found
}
