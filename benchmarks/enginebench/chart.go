package enginebench

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"slices"
)

// The chart's measurements, in pixels.
const (
	margin     = 24
	columns    = 4
	barWidth   = 130
	valueWidth = 80
	lineHeight = 16
	// letterWidth is generous for the font, whose true widths only the viewer knows.
	letterWidth = 7
)

var palette = []string{"#2563a8", "#d9730d", "#2f8f5b", "#8fb8e6", "#f2b880", "#93d1ae", "#7a4fa3", "#777777"}

// chart is a grid of panels, one for each comparison and each on a scale of its own.
type chart struct {
	body      bytes.Buffer
	nameWidth int
}

// Chart draws the figures as an SVG image.
func (r *Report) Chart() []byte {
	var c chart
	for _, result := range r.Engines {
		c.nameWidth = max(c.nameWidth, letterWidth*len(result.label()))
	}
	panelWidth := c.nameWidth + barWidth + valueWidth
	c.text(margin, margin+12, `font-size="20" font-weight="bold"`, "Keelson's storage engines compared")
	c.text(margin, margin+32, `fill="#555"`, r.conditions()+". Each panel has its own linear scale.")
	y := margin + 40
	for _, level := range levels {
		speeds, sizes := r.comparisons(level)
		for i, group := range [][]comparison{speeds, sizes} {
			if len(group) == 0 {
				continue
			}
			y += 2 * lineHeight
			subtitles := []string{": rows a second (longer is better)", ": size (shorter is better)"}
			c.text(margin, y, `font-size="15" font-weight="bold"`, levelTitles[level]+subtitles[i])
			for panels := range slices.Chunk(group, columns) {
				for column, compared := range panels {
					c.panel(margin+column*panelWidth, y+lineHeight*3/2, compared)
				}
				y += (len(panels[0].cells) + 2) * lineHeight
			}
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, 2*margin+columns*panelWidth, y+margin, &c.body)
}

func (c *chart) panel(x, y int, compared comparison) {
	c.text(x, y, `font-weight="bold"`, compared.dataSet+": "+compared.subject)
	longest := slices.MaxFunc(compared.cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) }).value
	for i, figure := range compared.cells {
		y += lineHeight
		length := 0
		if figure.value > 0 {
			length = max(1, int(barWidth*figure.value/longest))
		}
		c.text(x, y, `fill="#555"`, figure.engine)
		fmt.Fprintf(&c.body, `<rect x="%d" y="%d" width="%d" height="12" fill="%s"/>`+"\n",
			x+c.nameWidth, y-10, length, palette[i%len(palette)])
		c.text(x+c.nameWidth+length+4, y, `fill="#222"`, cmp.Or(figure.text, notApplicable))
	}
}

func (c *chart) text(x, y int, attributes, content string) {
	fmt.Fprintf(&c.body, `<text x="%d" y="%d" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
}
