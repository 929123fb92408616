package release_test

import (
	"runtime/debug"
	"testing"

	"github.com/keelson-config/keelson/cmd/internal/release"
)

func TestEachWayOfBuilding(t *testing.T) {
	t.Parallel()
	const path, pseudo, commit = "github.com/keelson-config/keelson", "v0.0.0-20270102030405-0123456789ab", "0123456789abcdef0123456789abcdef01234567"
	stamped := []debug.BuildSetting{{Key: "vcs.revision", Value: commit}}
	outsider := debug.Module{Path: "example.com/mine", Version: "v9.0.0"}
	for name, c := range map[string]struct {
		info debug.BuildInfo
		want release.Release
	}{
		"a tagged clone":   {debug.BuildInfo{Main: debug.Module{Path: path, Version: "v1.2.0"}, Settings: stamped}, release.Release{Version: "v1.2.0", Commit: commit}},
		"go install":       {debug.BuildInfo{Main: debug.Module{Path: path, Version: pseudo}}, release.Release{Version: pseudo, Commit: commit[:12]}},
		"go run":           {debug.BuildInfo{Main: debug.Module{Path: path, Version: "(devel)"}}, release.Release{Version: "unknown", Commit: "unknown"}},
		"an outsider's":    {debug.BuildInfo{Main: outsider, Deps: []*debug.Module{{Path: path, Version: "v1.2.0"}}, Settings: stamped}, release.Release{Version: "v1.2.0", Commit: "unknown", Program: "example.com/mine v9.0.0"}},
		"a replaced clone": {debug.BuildInfo{Main: outsider, Deps: []*debug.Module{{Path: path, Version: pseudo, Replace: &debug.Module{Path: "../keelson", Version: "(devel)"}}}}, release.Release{Version: "unknown", Commit: "unknown", Program: "example.com/mine v9.0.0"}},
	} {
		if got := release.Of(&c.info); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
