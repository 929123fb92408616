package main

import (
	"strings"
	"testing"
)

func TestVerdict(t *testing.T) {
	const (
		start   = `{"Action":"start","Package":"p"}`
		passed  = `{"Action":"pass","Package":"p","Test":"TestA"}`
		skipped = `{"Action":"output","Package":"p","Test":"TestB","Output":"needs libfoo\n"}{"Action":"skip","Package":"p","Test":"TestB"}`
		failed  = `{"Action":"output","Package":"p","Test":"TestC","Output":"got 2\n"}{"Action":"fail","Package":"p","Test":"TestC"}`
		oracle  = `{"Action":"skip","Package":"github.com/keelson-config/keelson/tests","Test":"TestOracle"}`
		hung    = `{"Action":"output","Package":"p","Test":"TestD","Output":"timed out\n"}`
		ok      = `{"Action":"pass","Package":"p"}`
		notOK   = `{"Action":"fail","Package":"p"}`
	)
	for name, c := range map[string]struct {
		events, mention, skips string
		want                   bool
	}{
		"passes":            {start + passed + ok, "1 passed, 0 failed, 0 skipped", "fail", true},
		"names a skip":      {start + passed + skipped + ok, "needs libfoo", "", true},
		"counts a skip":     {start + passed + skipped + ok, "0.0s\n1 passed, 0 failed, 1 skipped", "count", true},
		"fails on a skip":   {start + passed + skipped + ok, "1 skipped", "fail", false},
		"lets Oracle skip":  {start + passed + oracle + ok, "1 skipped", "fail", true},
		"shows a failure":   {start + passed + failed + notOK, "got 2", "", false},
		"shows a time-out":  {start + passed + hung + notOK, "timed out", "", false},
		"a run cut short":   {start + passed, "1 failed", "", false},
		"a run of no tests": {"", "0 passed", "", false},
	} {
		var out strings.Builder
		if got := report(strings.NewReader(c.events), &out, c.skips); got != c.want || !strings.Contains(out.String(), c.mention) {
			t.Errorf("%s: passed = %v, with:\n%s", name, got, &out)
		}
	}
}
