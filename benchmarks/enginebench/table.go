package enginebench

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/keelson-config/keelson/core"
)

var levelTitles = map[string]string{atEngine: "At the engine", atManager: "Through the manager"}

const notApplicable = "n/a"

func (r *Report) conditions() string {
	return fmt.Sprintf("Seed %d, scale %v, %s, %d cores", r.Seed, r.Scale, r.System, r.Cores)
}

// writeForms warns of a comparison between linked engines and plugins.
func (r *Report) writeForms(w io.Writer) {
	var linked, programs, missing []string
	for _, result := range r.Engines {
		if result.Plugin {
			programs = append(programs, result.label())
		} else {
			linked = append(linked, result.label())
		}
	}
	if len(linked) == 0 || len(programs) == 0 {
		return
	}
	fmt.Fprintf(w, "Linked in: %s. Plugins, whose every call crosses to another process: %s.\n",
		strings.Join(linked, ", "), strings.Join(programs, ", "))
	for _, name := range linked {
		if !slices.Contains(programs, core.PluginPrefix+name) {
			missing = append(missing, core.PluginPrefix+name)
		}
	}
	if len(missing) > 0 {
		fmt.Fprintf(w, "For a fair comparison, measure %s too.\n", strings.Join(missing, " and "))
	}
}

// WriteTable prints the figures for a terminal.
func (r *Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, r.conditions())
	r.writeForms(table)
	for _, level := range levels {
		speeds, sizes := r.comparisons(level)
		if len(speeds) == 0 {
			continue
		}
		fmt.Fprintf(table, "\n%s\n\nDATA\tWORKLOAD\tENGINE\tROWS/S\tP50\tP99\n", levelTitles[level])
		for _, compared := range speeds {
			label := compared.dataSet + "\t" + compared.subject
			for _, c := range compared.cells {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", label, c.engine,
					cmp.Or(c.text, notApplicable), cmp.Or(c.p50, "-"), cmp.Or(c.p99, "-"))
				label = "\t"
			}
		}
		fmt.Fprint(table, "\nDATA\tSIZE")
		for _, c := range speeds[0].cells {
			fmt.Fprint(table, "\t", c.engine)
		}
		for _, compared := range sizes {
			fmt.Fprintf(table, "\n%s\t%s", compared.dataSet, compared.subject)
			for _, c := range compared.cells {
				fmt.Fprint(table, "\t", cmp.Or(c.text, notApplicable))
			}
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}
