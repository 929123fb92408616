package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/leveldb"
)

type finder struct{}

func (finder) Names() []string { return []string{"leveldb", "sqlite"} }

func (finder) Find(name string) (core.Provider, error) {
	switch name {
	case "leveldb", "sqlite":
		return core.Provider{Name: name + " program"}, nil
	case "broken":
		return core.Provider{}, errInjected
	}
	return core.Provider{}, core.Errorf(core.ErrNotFound, "it is not in the plugin folder")
}

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{"leveldb": "leveldb", "plugin:leveldb": "leveldb program", "sqlite": "sqlite program"} {
		equal(t, must(core.Lookup(name, finder{})).Name, want)
	}
	wantErr(t, failure(core.Lookup("broken", finder{})), errInjected)
	wantErr(t, failure(core.Open(ctx, "plugin:leveldb", core.Options{Dir: t.TempDir()})), core.ErrNotFound)

	core.RegisterAbsent("left-out", "Build it with its tag")
	err := failure(core.Lookup("left-out", finder{}))
	wantErr(t, err, core.ErrNotFound)
	for _, part := range []string{"plugin folder", "leveldb, ristretto", "plugin:sqlite", "Build it with its tag"} {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
}

func TestRegisteringANameTwicePanics(t *testing.T) {
	t.Parallel()
	defer func() { equal(t, fmt.Sprint(recover()), "core: engine registered twice: leveldb") }()
	core.Register(leveldb.Provider)
}
