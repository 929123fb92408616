package enginetest

import (
	"errors"
	"maps"
	"strings"
)

func (t *checkRun) reopenAndExpectAll() {
	t.close()
	during("after Close and another Open", func() {
		t.open()
		t.expectAll()
	})
}

//nolint:staticcheck // Traits is a method's name.
var errNotVolatile = errors.New("Traits says Volatile, but data survived Close: drop Volatile")

// expectForgotten is for a volatile engine that has just opened.
func (t *checkRun) expectForgotten() {
	for bucket, keys := range t.model {
		if len(keys) > 0 && len(t.scan(bucket, "", "")) > 0 {
			panic(checkEnded{errNotVolatile})
		}
	}
	t.model.empty()
}

func checkReopen(t *checkRun) {
	traits := t.engine.Traits()
	t.write(put("a", "synced", "1"), put("a", "deleted", "2"), put("b", "empty", ""))
	t.sync()
	t.write(put("a", "unsynced", "3"), remove("a", "deleted"))
	t.reopenAndExpectAll()
	t.write(put("a", "synced", "replaced"), put("c", "new", "4"))
	t.reopenAndExpectAll()
	if now := t.engine.Traits(); now != traits {
		failf("Traits were %+v, and are %+v after reopening with the same settings", traits, now)
	}
}

func checkDestroy(t *checkRun) {
	t.write(put("a", "k", "v"), put("config_version", "k", "v"))
	t.sync()
	t.destroy()
	during("after Destroy and another Open", func() {
		t.open()
		t.expectAll()
		t.write(put("a", "new", "v"))
		t.expectAll()
	})
}

func checkSeparateCopies(t *checkRun) {
	t.write(put("a", "k", "first engine"), put("a", "only-first", "v"))
	err := runCheck(t.ctx, t.target, func(second *checkRun) {
		second.expectScan("a", "", "")
		second.write(put("a", "k", "second engine"))
		second.expectAll()
		t.expectAll()
	})
	if err != nil {
		failf("with a second engine open in another folder, %w", err)
	}
	during("after an engine in another folder was destroyed", t.expectAll)
}

func checkUnknownOption(t *checkRun) {
	const unknown = "no-such-option"
	t.destroy()
	t.target.Options = maps.Collect(maps.All(t.target.Options))
	t.target.Options[unknown] = "1"
	if err := t.tryOpen(); err == nil {
		failf("Open accepted the option %s", unknown)
	} else if !strings.Contains(err.Error(), unknown) {
		failf("Open refused the option %s without naming it: %w", unknown, err)
	}
}
