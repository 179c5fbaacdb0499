package main

import (
	"fmt"
	"html"
	"os"
	"slices"
	"strings"
)

// series is one bar of each module in the chart.
type series struct {
	label, colour string
	flags         []string
	pick          func(sizes) float64
}

var chartSeries = []series{
	{"code, wopt -Oz", "#1f6fb2", []string{"-Oz"}, func(s sizes) float64 { return s.code }},
	{"file after brotli, wopt -Oz --compressed", "#e08a1e", []string{"-Oz", "--compressed"}, func(s sizes) float64 { return s.brotli }},
}

// chartSuite draws the sizes of wopt's output over wasm-opt's, and prints no table.
func chartSuite(b *bench, modules []*module) (*table, error) {
	bars := map[*module][]float64{}
	for _, m := range modules {
		for _, s := range chartSeries {
			ours, theirs, err := b.compareSizes(m, s.flags)
			if err != nil {
				return nil, err
			}
			bars[m] = append(bars[m], s.pick(ours)/s.pick(theirs))
		}
	}
	return nil, os.WriteFile(b.chart, []byte(drawChart(modules, bars)), 0o666)
}

// The chart's layout, in pixels. Bars start at zero, so that their lengths compare truly.
const (
	chartLeft  = 130
	chartTop   = 76
	chartUnit  = 520 // the length of a ratio of one
	barHeight  = 9
	lineHeight = 24
)

func drawChart(modules []*module, bars map[*module][]float64) string {
	var body strings.Builder
	label := func(x, y int, attributes, words string) {
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(words))
	}
	box := func(x, y, width int, colour string) {
		fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x, y, width, barHeight, colour)
	}
	const title = "Size over wasm-opt -Oz's (shorter is better)"
	label(12, 24, `font-size="15" font-weight="bold"`, title)
	for i, s := range chartSeries {
		box(12+170*i, 38, 14, s.colour)
		label(32+170*i, 47, "", s.label)
	}
	y, longest := chartTop, 1.0
	for _, g := range groups {
		members := keep(modules, func(m *module) bool { return m.group() == g.group })
		if len(members) == 0 {
			continue
		}
		label(12, y+10, `font-weight="bold"`, g.title)
		y += lineHeight * 3 / 4
		for _, m := range members {
			label(chartLeft-8, y+13, `text-anchor="end"`, m.name)
			for i, r := range bars[m] {
				width, top := int(r*chartUnit), y+i*(barHeight+1)
				box(chartLeft, top, width, chartSeries[i].colour)
				label(chartLeft+width-3, top+barHeight-1, `font-size="9" fill="#fff" text-anchor="end"`, fmt.Sprintf("%.2f", r))
			}
			y, longest = y+lineHeight, max(longest, slices.Max(bars[m]))
		}
	}
	fmt.Fprintf(&body, "<path d=\"M%d %dV%d\" stroke=\"#222\" stroke-dasharray=\"4 3\"/>\n", chartLeft+chartUnit, chartTop, y)
	label(chartLeft+chartUnit, chartTop-6, `text-anchor="middle"`, "wasm-opt = 1")
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#222" role="img">
<title>%s</title>
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, chartLeft+int(longest*chartUnit)+50, y+12, title, &body)
}
