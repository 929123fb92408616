// Command report turns `go test -json` into a line for each package, the output of
// what failed, the name and reason of what was skipped, and a count.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

// maySkip is the one test that needs what CI cannot install.
var maySkip = [2]string{"github.com/keelson-config/keelson/tests", "TestOracle"}

func main() {
	skips := flag.String("skips", "", "fail: count a skipped test as a failure; count: do not name skipped tests")
	flag.Parse()
	if !report(os.Stdin, os.Stdout, *skips) {
		os.Exit(1)
	}
}

// report returns whether the run passed. A run without tests does not.
func report(events io.Reader, out io.Writer, skips string) bool {
	counts := map[string]int{}
	output := map[[2]string]*strings.Builder{}
	var skipped strings.Builder
	unfinished := map[string]bool{}
	for decoder := json.NewDecoder(bufio.NewReader(events)); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			fmt.Fprintln(out, "cannot read the test events:", err)
			return false
		}
		key := [2]string{e.Package, e.Test}
		if output[key] == nil {
			output[key] = &strings.Builder{}
		}
		switch {
		case e.Action == "build-output":
			fmt.Fprint(out, e.Output)
		case e.Action == "start":
			unfinished[e.Package] = true
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			output[key].WriteString(e.Output)
		case e.Action != "pass" && e.Action != "fail" && e.Action != "skip":
		case e.Test != "":
			counts[e.Action]++
			switch e.Action {
			case "fail":
				fmt.Fprint(out, output[key])
			case "skip":
				if skips != "count" {
					fmt.Fprintf(&skipped, "SKIPPED in %s:\n%s", e.Package, output[key])
				}
				if key != maySkip {
					counts["forbidden skip"]++
				}
			}
			delete(output, key)
		case e.Action == "fail":
			// A panic or a time-out leaves its tests without a verdict.
			counts["broken"]++
			for other, text := range output {
				if other[0] == e.Package {
					fmt.Fprint(out, text)
				}
			}
			delete(unfinished, e.Package)
		default:
			delete(unfinished, e.Package)
			if e.Action == "pass" {
				fmt.Fprintf(out, "ok  \t%s\t%.1fs\n", e.Package, e.Elapsed)
			}
		}
	}
	failed := max(counts["fail"], counts["broken"]) + len(unfinished)
	fmt.Fprintf(out, "%s%d passed, %d failed, %d skipped\n", &skipped, counts["pass"], failed, counts["skip"])
	return failed == 0 && counts["pass"] > 0 && (skips != "fail" || counts["forbidden skip"] == 0)
}
