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
}

// Current is the running program's.
func Current() Release {
	info, _ := debug.ReadBuildInfo()
	return Of(cmp.Or(info, &debug.BuildInfo{}))
}

// Of also serves a program of someone else's that links Keelson in, whose own commit is not Keelson's.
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
	return Release{cmp.Or(version, "unknown"), cmp.Or(commit, "unknown")}
}
