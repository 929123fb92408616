package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-analyze/charts"

	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// bars is one chart. Each series has a value for each label.
type bars struct {
	file, title    string
	labels, legend []string
	series         [][]float64
	// cutAt is the length of a bar whose value is in its label, if there may be one.
	cutAt float64
}

// writeCharts draws the goals against etcd, and the rows of each workload that share a unit.
func (r *report) writeCharts(dir string) error {
	err := os.MkdirAll(dir, 0o755)
	for _, chart := range append(r.rowCharts(), r.goalChart()) {
		if err == nil && len(chart.labels) > 0 {
			image, drawErr := chart.draw()
			err = errors.Join(drawErr, os.WriteFile(filepath.Join(dir, chart.file+".svg"), image, 0o644))
		}
	}
	return err
}

// longestBar keeps one ratio far above the rest from flattening them.
const longestBar = 6

// goalChart turns times and sizes over, so that every longer bar is better.
func (r *report) goalChart() bars {
	chart := bars{file: "etcd", title: "Keelson, in times as good as etcd: longer is better, and 1 is a tie",
		legend: []string{"Measured", "Target"}, cutAt: longestBar, series: make([][]float64, 2)}
	for _, v := range r.Verdicts {
		if v.Basis != workload.Etcd || v.System != r.Rows[0].System {
			continue
		}
		measured, target := v.Ratio, v.AtLeast
		if v.AtMost > 0 {
			measured, target = share(1, v.Ratio), 1/v.AtMost
		}
		label := fmt.Sprintf("%s (%s)", v.Case, v.Unit)
		if measured > longestBar {
			label, measured = fmt.Sprintf("%s: %.0f times", label, measured), longestBar
		}
		chart.labels = append(chart.labels, label)
		chart.series[0], chart.series[1] = append(chart.series[0], measured), append(chart.series[1], target)
	}
	return chart
}

var notInFileNames = regexp.MustCompile(`[^a-z]+`)

func (r *report) rowCharts() (all []bars) {
	for _, one := range r.Rows {
		kind, _, _ := strings.Cut(one.Case, " ")
		title := kind + ", in " + one.Unit + ": shorter is better"
		if strings.HasSuffix(one.Unit, "/s") {
			title = kind + ", in " + one.Unit + ": longer is better"
		}
		i := slices.IndexFunc(all, func(chart bars) bool { return chart.title == title })
		if i < 0 {
			file := notInFileNames.ReplaceAllString(strings.ToLower(kind+" "+one.Unit), "-")
			i, all = len(all), append(all, bars{file: file, title: title, series: make([][]float64, 1)})
		}
		all[i].labels, all[i].series[0] = append(all[i].labels,
			one.Case+", "+one.System), append(all[i].series[0], one.Median)
	}
	return slices.DeleteFunc(all, func(chart bars) bool { return len(chart.labels) < 2 })
}

func (b bars) caption(length float64) string {
	if length == b.cutAt && length > 0 {
		return "cut to fit"
	}
	return number(length)
}

func (b bars) draw() ([]byte, error) {
	// The library draws from the bottom up.
	slices.Reverse(b.labels)
	for i, label := range b.labels {
		// The viewer's font may be wider than the one that the library measures.
		b.labels[i] += strings.Repeat(" ", len(label)/3)
	}
	var list charts.BarSeriesList
	var longest float64
	for _, values := range b.series {
		slices.Reverse(values)
		longest = max(longest, slices.Max(values))
		list = append(list,
			charts.BarSeries{Values: values, Label: charts.SeriesLabel{Show: new(true), ValueFormatter: b.caption}})
	}
	options := charts.NewBarChartOptionWithSeries(list)
	options.Horizontal, options.SeriesLabelPosition = true, charts.PositionRight
	options.Theme = options.Theme.WithSeriesColors([]charts.Color{
		charts.ParseColor("#2563a8"), charts.ParseColor("#bbbbbb"),
	})
	options.Title = charts.TitleOption{Text: b.title}
	options.Legend = charts.LegendOption{SeriesNames: b.legend, Offset: charts.OffsetRight}
	options.CategoryAxis = charts.CategoryAxisOption{Labels: b.labels, LabelCount: len(b.labels)}
	options.ValueAxis = []charts.ValueAxisOption{{Show: new(false), Min: new(0.0), Max: new(1.2 * max(longest, 0.01))}}
	painter := charts.NewPainter(charts.PainterOptions{
		OutputFormat: charts.ChartOutputSVG, Width: 1040, Height: 80 + len(b.labels)*(14+16*len(b.series)),
	})
	if err := painter.BarChart(options); err != nil {
		return nil, fmt.Errorf("drawing %s: %w", b.title, err)
	}
	return painter.Bytes()
}
